#include "replay/stats/trend.h"

#include "common/memory.h"
#include "replay/order.h"

#include <math.h>
#include <string.h>

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return ORDER(a, b);
}

/* Leaves them sorted. */
static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof(double), compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double variance_term(size_t count)
{
    double n = (double)count;
    return n * (n - 1) * (2 * n + 5) / 18;
}

static double variance_of(const double *sorted, size_t count)
{
    double variance = variance_term(count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_values(&sorted[start], &sorted[end]) == 0)
            end++;
        variance -= variance_term(end - start);
    }
    return variance;
}

/* The normal approximation, corrected for continuity. */
static double chance_of_at_least(double statistic, double variance)
{
    return variance > 0 ? erfc((statistic - 1) / sqrt(2 * variance)) / 2 : 1;
}

static double least_squares_slope(const double *values, size_t count)
{
    double n = (double)count;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ((double)i - (n - 1) / 2) * (values[i] - values[0]);
    return sum / (n * (n * n - 1) / 12);
}

struct trend trend_of(const double *values, size_t count)
{
    AUTO_FREE double *slopes = memory_new(count * (count - 1) / 2, sizeof(double));
    size_t pairs = 0;
    double statistic = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++) {
            slopes[pairs++] = (values[j] - values[i]) / (double)(j - i);
            statistic += compare_values(&values[j], &values[i]);
        }

    AUTO_FREE double *sorted = memory_new(count, sizeof(double));
    memcpy(sorted, values, count * sizeof(double));
    struct trend trend = { .slope = median_of(slopes, pairs), .median = median_of(sorted, count) };

    /* A rate over a few trials takes few values, so most pairs tie even while it falls. */
    if (!islessgreater(trend.slope, 0))
        trend.slope = least_squares_slope(values, count);
    double variance = variance_of(sorted, count);
    trend.p_falling = chance_of_at_least(-statistic, variance);
    trend.p_rising = chance_of_at_least(statistic, variance);
    return trend;
}
