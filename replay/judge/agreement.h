/* How well a judge's scores agree with labels. It does no I/O. */
#pragma once

#include "common/json/writer.h"
#include "replay/judge/judge.h"
#include "replay/stats/interval.h"

#define EXAMPLES_MIN ((size_t)5)
#define AGREEMENT_MIN 0.85
#define BIAS_MAX 0.10

/* In place of a score, where the judge's reply gave none. It counts as the worst possible. */
#define SCORE_NONE (-1.0)

struct agreement {
    size_t count;
    size_t unusable;
    double agreement; /* 1 less the mean absolute error. */
    double bias;      /* The mean of score less label: above 0, the judge is lenient. */
    double kappa;     /* Cohen's, on the side of 0.5 that each falls. */
    struct interval interval;
    bool agrees;
    bool is_unbiased;
};

/* What the judge's examples lack to measure it, for the caller to free; or NULL. */
char *agreement_obstacle(const struct judge *judge);

/* A score less its label. */
double agreement_error(double score, double label);

/* `scores` has one for each of the judge's examples, which have no obstacle. */
struct agreement agreement_measure(const struct judge *judge, const double *scores);

void agreement_put_members(struct json_writer *writer, const struct agreement *agreement);
