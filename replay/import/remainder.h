/* Which parts of an entry have found a place in a record, so that all the others can be kept. */
#pragma once

#include "common/json/writer.h"

struct remainder {
    const struct json *root;
    bool *taken; /* By a value's place on the tape. */
};

void remainder_start(struct remainder *remainder, const struct json *root);

/* Returns the value. It may be NULL, or lie in another document. */
const struct json *remainder_take(struct remainder *remainder, const struct json *value);

/* Whether anything but nulls and empty containers is left of a value. */
bool remainder_has(const struct remainder *remainder, const struct json *value);

/* Writes what is left of a value, in its own shape. */
void remainder_put(const struct remainder *remainder, struct json_writer *writer, const char *key,
                   const struct json *value);

void remainder_free(struct remainder *remainder);
