/* A view of bytes that someone else owns. Untrusted text travels as a span: it may hold NULs. */
#pragma once

#include "common/base.h"

#include <string.h>

struct span {
    const char *data;
    size_t size;
};

/* Initialises a span in a static table. */
#define SPAN(literal)                                                                              \
    {                                                                                              \
        "" literal, sizeof(literal) - 1                                                            \
    }

static inline struct span span_of(const char *string)
{
    return (struct span){ string, strlen(string) };
}

static inline bool span_equals(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *string)
{
    return span_equals(span, span_of(string));
}

/* The first `size` bytes, or all of them if there are fewer. */
static inline struct span span_head(struct span span, size_t size)
{
    return (struct span){ span.data, size_min(size, span.size) };
}

/* What is left after the first `size` bytes. */
static inline struct span span_skip(struct span span, size_t size)
{
    size = size_min(size, span.size);
    return size ? (struct span){ span.data + size, span.size - size } : span;
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t size = strlen(prefix);
    return span.size >= size && span_is((struct span){ span.data, size }, prefix);
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span.size >= size && span_is(span_skip(span, span.size - size), suffix);
}

bool span_has(struct span span, char byte);
bool span_contains(struct span span, struct span part);
int span_compare(struct span a, struct span b);

/* Without the spaces, tabs and line ends around it. */
struct span span_trim(struct span span);

/* Takes the text before the next separator off `rest`. False once nothing is left. */
bool span_split(struct span *rest, char separator, struct span *part);

/* Matches the whole span against a pattern in which `*` stands for any run of bytes. */
bool span_matches(struct span span, const char *pattern);

/* Reads decimal digits and nothing else. False on overflow. */
bool span_to_count(struct span span, int64_t *count);

/* A C string for the caller to free. */
char *span_copy(struct span span);
