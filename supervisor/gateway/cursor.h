/* Reads a binary message from front to back. Past its end, every read gives nothing. */
#pragma once

#include "common/span.h"

struct cursor {
    struct span rest;
    bool overrun; /* Some read asked for more than there was. */
};

static inline struct span cursor_bytes(struct cursor *cursor, size_t size)
{
    cursor->overrun |= size > cursor->rest.size;
    struct span bytes = span_head(cursor->rest, cursor->overrun ? 0 : size);
    cursor->rest = span_skip(cursor->rest, cursor->overrun ? SIZE_MAX : size);
    return bytes;
}

/* An unsigned number of `width` bytes, the most significant first. */
static inline size_t cursor_number(struct cursor *cursor, size_t width)
{
    struct span bytes = cursor_bytes(cursor, width);
    size_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

/* The bytes that follow a length of `width` bytes. */
static inline struct span cursor_counted(struct cursor *cursor, size_t width)
{
    return cursor_bytes(cursor, cursor_number(cursor, width));
}
