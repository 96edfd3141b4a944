/* Bytes that grow. A zeroed buffer is empty and ready for use. */
#pragma once

#include "common/span.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);

/* Most scratch buffers are never used. */
static inline void buffer_free(struct buffer *buffer)
{
    if (!buffer->data)
        return;
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}

/* Returns room for `more` bytes at the end. The caller adds what it wrote to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (!buffer->data || buffer->capacity - buffer->size < more)
        buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, struct span bytes)
{
    if (bytes.size == 0)
        return;
    memcpy(buffer_reserve(buffer, bytes.size), bytes.data, bytes.size);
    buffer->size += bytes.size;
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

static inline void buffer_append_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, span_of(string));
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){ buffer->data ? buffer->data : "", buffer->size };
}

PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);

/* The contents as a C string, valid until the next change. */
const char *buffer_string(struct buffer *buffer);

/* Removes the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Empties the buffer for reuse, and gives back the memory that one huge use left behind. */
void buffer_clear(struct buffer *buffer);
