/* A parsed value copied with its tokens, so that it need not be parsed again. */
#pragma once

#include "common/json/value.h"

/* The bytes that a copy takes, which are a whole number of tokens. */
static inline size_t json_copy_size(const struct json *value)
{
    return (value->extent + (value->size + sizeof(*value) - 1) / sizeof(*value)) * sizeof(*value);
}

/* `room` has that many bytes, is aligned for a pointer, and must not move afterwards. */
static inline const struct json *json_copy(const struct json *restrict value, void *restrict room)
{
    struct json *tokens = room;
    const char *text = memcpy(tokens + value->extent, value->data, value->size);
    for (size_t i = 0; i < value->extent; i++) {
        tokens[i] = value[i];
        tokens[i].data = text + (value[i].data - value->data);
    }
    return tokens;
}
