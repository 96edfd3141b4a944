/* The file and line that an item is shown at, since code scanning takes no result without one. */
#pragma once

#include "replay/report/report.h"

struct blame {
    char *file; /* Relative: to the current folder where it lies below that. */
    int64_t line;
};

struct blame blame_find(const struct report *report, const struct item *item);
void blame_free(struct blame *blame);
