/* Finds readings of a clock in an answer. They may agree in two trials and yet not be constants. */
#pragma once

#include "common/pattern.h"

/* Set `wall` to when the answers were given. With 0, any date may be that day's. */
struct clocks {
    int64_t wall;
    struct pattern *pattern;

    /* What the last search found. */
    struct span *found;
    size_t count;
};

/* Looks for times of day, and for dates, weekdays and epoch counts within a day of `wall`. */
void clocks_find(struct clocks *clocks, struct span text);

void clocks_free(struct clocks *clocks);
