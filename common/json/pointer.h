/* JSON Pointer, RFC 6901. */
#pragma once

#include "common/json/value.h"

/* NULL where the pointer is malformed or leads nowhere. */
const struct json *json_at(const struct json *root, struct span pointer);
bool json_pointer_is_valid(struct span pointer);

/* Takes the first step off a valid pointer and replaces `step` with it, unescaped. */
bool json_pointer_step(struct span *pointer, struct buffer *step);

/* Appends one step, escaped. */
void json_pointer_append(struct buffer *pointer, struct span step);

/* Reads a step as an array index. */
bool json_pointer_index(struct span step, size_t *index);
