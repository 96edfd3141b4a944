/* Whether a variant did better than the baseline, from the counts alone. */
#pragma once

#include "replay/stats/exact.h"

/* The fewest counted attempts on each side for an effect to be declared. */
#define CONTRAST_ATTEMPTS_MIN ((size_t)4)

/* A lift that is surely within this of zero is too small to look for. */
#define CONTRAST_NEGLIGIBLE 0.1

enum lift_effect {
    LIFT_UNKNOWN,
    LIFT_HELPED,
    LIFT_HARMED,
};

struct contrast {
    bool has_lift; /* Both sides have a counted attempt. */
    double lift;
    struct interval interval;
    double p; /* After Holm's correction. */
    enum lift_effect effect;

    /* For LIFT_UNKNOWN with a lift: the runs that would settle it if the rates held. */
    size_t runs_to_settle;
    bool settles_as_negligible;
};

/* Fills in one contrast for each variant. */
void contrasts_make(struct share baseline, const struct share *variants, size_t count,
                    struct contrast *contrasts);

/* The same without the runs that would settle it, which take far longer to find. */
void contrasts_declare(struct share baseline, const struct share *variants, size_t count,
                       struct contrast *contrasts);

/* The fewest runs with which any outcome could be declared an effect. */
size_t contrast_fewest_runs(size_t variants);

/* The gate of --min-lift. A lift above zero must also be a declared one. */
bool contrast_meets(const struct contrast *contrast, double min_lift);

const char *lift_effect_wording(enum lift_effect effect);
