/* A server's tools, from a confined start in which none of them can be called. */
#pragma once

#include "common/cli/command.h"

/* A zeroed one is empty. */
struct listing {
    const struct json *tools; /* A list of the definitions whose names are plain. */
    size_t unusable;          /* How many others there were. */

    struct buffer text;
    struct json_reader reader;
};

bool listing_take(struct listing *listing, const struct invocation *invocation, struct error *err);
void listing_free(struct listing *listing);
