/* Resolves a path one link at a time, so that the caller can ask who could have made each. */
#pragma once

#include "common/list.h"

struct trail {
    char *real;        /* NULL if the path leads nowhere; errno says why. */
    struct list links; /* Each link that was crossed, in order, named without any other. */
};

/* The path is absolute. */
struct trail trail_follow(const char *path);
void trail_free(struct trail *trail);

/* What a link says, for the caller to free; or NULL. */
char *trail_read_link(const char *path);
