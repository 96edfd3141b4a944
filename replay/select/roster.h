/* Names, numbered in the order of their first mention. A zeroed roster is empty. */
#pragma once

#include "common/list.h"
#include "common/numbering.h"

#define ROSTER_ABSENT SIZE_MAX

struct roster {
    struct list names;        /* To show. One with a NUL in it ends there. */
    struct numbering numbers; /* From 1. */
};

/* The name's number, or ROSTER_ABSENT. */
size_t roster_find(const struct roster *roster, struct span name);

/* The name's number, which is the count before the call where the name is new. */
size_t roster_add(struct roster *roster, struct span name);

void roster_free(struct roster *roster);
