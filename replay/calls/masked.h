/* What a `message` record's `masked` list says of its `msg`. Marker text is never consulted. */
#pragma once

#include "common/json/writer.h"

/* Whether a JSON Pointer is `outer`, or leads on from there. */
bool pointer_within(struct span inner, struct span outer);

/* Reads one entry of the list. False unless it is a place in `msg`. */
bool masked_place(const struct json *entry, struct buffer *scratch, struct span *pointer);

/* Whether the value at the pointer, or one around it, was masked. `list` may be NULL. */
bool masked_covers(const struct json *list, struct span pointer);

/* The same, or whether anything inside that value was. */
bool masked_touches(const struct json *list, struct span pointer);

/* Appends the list as it reads for the value at `part` alone, or nothing if none of it applies. */
void masked_move(const struct json *list, struct span part, struct buffer *out);
