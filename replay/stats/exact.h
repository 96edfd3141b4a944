/* Exact tests for counts, all two-sided, and corrections for making several. */
#pragma once

#include "replay/stats/interval.h"

#define SIGNIFICANCE 0.05

struct share {
    size_t successes;
    size_t count;
};

/* Cases that were tried on two sides, by the sides that they succeeded on. */
struct pairs {
    size_t both;
    size_t first_only;
    size_t second_only;
    size_t neither;
};

double mcnemar_p(struct pairs pairs);
double fisher_p(struct share first, struct share second);

/* Newcombe's intervals for the second share less the first. */
struct interval newcombe_interval(struct share first, struct share second);
struct interval newcombe_paired_interval(struct pairs pairs);

/* These replace p-values by adjusted ones, which bound the share of false discoveries... */
void benjamini_hochberg(double *p, size_t count);

/* ...or the chance of any. */
void holm(double *p, size_t count);
