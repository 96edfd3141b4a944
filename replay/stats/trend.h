/* Whether a series moves one way, by methods that a few wild values cannot sway. */
#pragma once

#include "common/base.h"

struct trend {
    double slope;     /* For each step: Theil and Sen's, or by least squares where theirs is 0. */
    double median;    /* Of the values. */
    double p_falling; /* Mann and Kendall's test, one-sided, with ties allowed for. */
    double p_rising;
};

/* Takes two values or more, at equal steps. Its work grows with the square of their number. */
struct trend trend_of(const double *values, size_t count);
