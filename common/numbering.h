/* A number for each name, found in logarithmic time whoever chose the names. */
#pragma once

#include "common/span.h"

/* A zeroed one is empty. It keeps its own copy of each name. */
struct numbering {
    void *tree;
};

/* 0 for a name that it lacks. */
size_t numbering_get(const struct numbering *numbering, struct span name);

/* Where the name's number is kept, until numbering_free. A new name starts at 0. */
size_t *numbering_place(struct numbering *numbering, struct span name);

void numbering_free(struct numbering *numbering);
