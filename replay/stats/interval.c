#include "replay/stats/interval.h"

#include <math.h>

/* The standard normal distribution has 95% of its mass within this distance of 0. */
#define Z 1.959963984540054

struct interval wilson_interval(size_t successes, size_t count)
{
    if (count == 0)
        return (struct interval){ 0, 1 };
    double trials = (double)count;
    double hits = (double)size_min(successes, count);
    double centre = (hits + Z * Z / 2) / (trials + Z * Z);
    double reach = Z * sqrt(hits * (trials - hits) / trials + Z * Z / 4) / (trials + Z * Z);

    /* Rounding must not move an end that is exact. */
    return (struct interval){ successes == 0 ? 0 : centre - reach,
                              successes >= count ? 1 : centre + reach };
}

void interval_put(struct json_writer *writer, const char *key, struct interval interval,
                  int decimals)
{
    json_open_array(writer, key);
    json_put_decimal(writer, NULL, interval.low, decimals);
    json_put_decimal(writer, NULL, interval.high, decimals);
    json_close_array(writer);
}
