#include "replay/stats/exact.h"

#include "common/memory.h"
#include "replay/order.h"

#include <math.h>

static double log_choose(size_t n, size_t k)
{
    return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

double mcnemar_p(struct pairs pairs)
{
    size_t n = pairs.first_only + pairs.second_only;
    double tail = 0;
    for (size_t k = 0; k <= size_min(pairs.first_only, pairs.second_only); k++)
        tail += exp(log_choose(n, k) - (double)n * M_LN2);
    return fmin(1, 2 * tail);
}

/* The chance that the first side has `k` of all the successes, with the margins fixed. */
static double table_chance(struct share first, struct share second, size_t k)
{
    size_t successes = first.successes + second.successes;
    return exp(log_choose(first.count, k) + log_choose(second.count, successes - k)
               - log_choose(first.count + second.count, successes));
}

double fisher_p(struct share first, struct share second)
{
    /* Tables that are equally likely must not be told apart by rounding. */
    double limit = table_chance(first, second, first.successes) * (1 + 1e-7);
    size_t successes = first.successes + second.successes;
    double p = 0;
    for (size_t k = successes - size_min(successes, second.count);
         k <= size_min(successes, first.count); k++) {
        double chance = table_chance(first, second, k);
        p += chance <= limit ? chance : 0;
    }
    return fmin(1, p);
}

static double rate(struct share share)
{
    return share.count ? (double)share.successes / (double)share.count : 0;
}

static double reach(double a, double b, double correlation)
{
    return sqrt(fmax(0, a * a - 2 * correlation * a * b + b * b));
}

static struct interval difference(struct share first, struct share second, double correlation)
{
    struct interval a = wilson_interval(first.successes, first.count);
    struct interval b = wilson_interval(second.successes, second.count);
    double gain = rate(second) - rate(first);
    if (first.count == 0 || second.count == 0)
        return (struct interval){ -1, 1 };
    return (struct interval){
        gain - reach(rate(second) - b.low, a.high - rate(first), correlation),
        gain + reach(b.high - rate(second), rate(first) - a.low, correlation),
    };
}

struct interval newcombe_interval(struct share first, struct share second)
{
    return difference(first, second, 0);
}

/* His method 10, in which a positive correlation is corrected for continuity. */
struct interval newcombe_paired_interval(struct pairs pairs)
{
    size_t count = pairs.both + pairs.first_only + pairs.second_only + pairs.neither;
    struct share first = { pairs.both + pairs.first_only, count };
    struct share second = { pairs.both + pairs.second_only, count };
    double spread = sqrt((double)first.successes * (double)(count - first.successes)
                         * (double)second.successes * (double)(count - second.successes));
    double agreement = (double)pairs.both * (double)pairs.neither
        - (double)pairs.first_only * (double)pairs.second_only;
    if (agreement > 0)
        agreement = fmax(0, agreement - (double)count / 2);
    return difference(first, second, spread > 0 ? agreement / spread : 0);
}

static int compare_places(const void *left, const void *right)
{
    double a = **(double *const *)left;
    double b = **(double *const *)right;
    return ORDER(a, b);
}

/* The addresses of the values, from the least value up. The caller frees them. */
static double **rank(double *p, size_t count)
{
    double **places = memory_new(count + 1, sizeof(double *));
    for (size_t i = 0; i < count; i++)
        places[i] = &p[i];
    qsort(places, count, sizeof(double *), compare_places);
    return places;
}

void benjamini_hochberg(double *p, size_t count)
{
    AUTO_FREE double **places = rank(p, count);
    double least = 1;
    for (size_t i = count; i > 0; i--)
        *places[i - 1] = least = fmin(least, *places[i - 1] * (double)count / (double)i);
}

void holm(double *p, size_t count)
{
    AUTO_FREE double **places = rank(p, count);
    double most = 0;
    for (size_t i = 0; i < count; i++)
        *places[i] = most = fmin(1, fmax(most, *places[i] * (double)(count - i)));
}
