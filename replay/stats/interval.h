/* Confidence intervals, all at 95%. */
#pragma once

#include "common/json/writer.h"

struct interval {
    double low;
    double high;
};

/* Wilson's score interval for a share. With a count of 0 nothing is known: it is 0 to 1. */
struct interval wilson_interval(size_t successes, size_t count);

/* As a list of its two ends. */
void interval_put(struct json_writer *writer, const char *key, struct interval interval,
                  int decimals);
