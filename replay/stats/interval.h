/* Confidence intervals, all at 95%. */
#pragma once

#include "common/base.h"

struct interval {
    double low;
    double high;
};

/* Wilson's score interval for a share. With a count of 0 nothing is known: it is 0 to 1. */
struct interval wilson_interval(size_t successes, size_t count);
