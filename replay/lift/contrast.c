#include "replay/lift/contrast.h"

#include "common/memory.h"

#include <math.h>

/* Rates are ratios of small counts, so two that differ by less are the same. */
#define ROUNDING 1e-9

static double rate(struct share share)
{
    return (double)share.successes / (double)share.count;
}

static struct share scale(struct share share, size_t count)
{
    return (struct share){ (size_t)lround(rate(share) * (double)count), count };
}

/* Holm's correction multiplies the smallest p-value by the number of variants. */
static bool would_show(struct share baseline, struct share variant, size_t variants)
{
    return baseline.count >= CONTRAST_ATTEMPTS_MIN
        && fisher_p(baseline, variant) * (double)variants < SIGNIFICANCE;
}

/* It ends: as the runs grow, a lift either shows or is hemmed in around zero. */
static void foresee(struct contrast *contrast, struct share baseline, struct share variant,
                    size_t variants)
{
    for (size_t runs = size_min(baseline.count, variant.count) + 1;; runs += 1 + runs / 32) {
        struct share first = scale(baseline, runs), second = scale(variant, runs);
        struct interval interval = newcombe_interval(first, second);
        contrast->runs_to_settle = runs;
        if (would_show(first, second, variants))
            return;
        contrast->settles_as_negligible = fmax(-interval.low, interval.high) <= CONTRAST_NEGLIGIBLE;
        if (contrast->settles_as_negligible)
            return;
    }
}

void contrasts_declare(struct share baseline, const struct share *variants, size_t count,
                       struct contrast *contrasts)
{
    AUTO_FREE double *p = memory_new(count, sizeof(*p));
    for (size_t i = 0; i < count; i++)
        p[i] = fisher_p(baseline, variants[i]);
    holm(p, count);
    for (size_t i = 0; i < count; i++) {
        struct contrast *contrast = &contrasts[i];
        size_t counted = size_min(baseline.count, variants[i].count);
        *contrast = (struct contrast){ .has_lift = counted > 0,
                                       .interval = newcombe_interval(baseline, variants[i]),
                                       .p = p[i] };
        if (!contrast->has_lift)
            continue;
        contrast->lift = rate(variants[i]) - rate(baseline);
        if (counted >= CONTRAST_ATTEMPTS_MIN && p[i] < SIGNIFICANCE)
            contrast->effect = contrast->lift > 0 ? LIFT_HELPED : LIFT_HARMED;
    }
}

void contrasts_make(struct share baseline, const struct share *variants, size_t count,
                    struct contrast *contrasts)
{
    contrasts_declare(baseline, variants, count, contrasts);
    for (size_t i = 0; i < count; i++)
        if (contrasts[i].has_lift && contrasts[i].effect == LIFT_UNKNOWN)
            foresee(&contrasts[i], baseline, variants[i], count);
}

size_t contrast_fewest_runs(size_t variants)
{
    size_t runs = CONTRAST_ATTEMPTS_MIN;
    while (!would_show((struct share){ 0, runs }, (struct share){ runs, runs }, variants))
        runs++;
    return runs;
}

bool contrast_meets(const struct contrast *contrast, double min_lift)
{
    return contrast->has_lift && contrast->lift >= min_lift - ROUNDING
        && (min_lift <= 0 || contrast->effect == LIFT_HELPED);
}

const char *lift_effect_wording(enum lift_effect effect)
{
    static const char *const words[] = { "can't tell yet", "helped", "made it worse" };
    return words[effect];
}
