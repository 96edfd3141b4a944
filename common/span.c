#include "common/span.h"

#include "common/memory.h"

bool span_has(struct span span, char byte)
{
    return span.size > 0 && memchr(span.data, byte, span.size);
}

bool span_contains(struct span span, struct span part)
{
    return part.size == 0 || (span.size > 0 && memmem(span.data, span.size, part.data, part.size));
}

int span_compare(struct span a, struct span b)
{
    size_t shared = size_min(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

struct span span_trim(struct span span)
{
    while (span.size > 0 && is_blank(span.data[0]))
        span = span_skip(span, 1);
    while (span.size > 0 && is_blank(span.data[span.size - 1]))
        span.size--;
    return span;
}

bool span_split(struct span *rest, char separator, struct span *part)
{
    if (rest->size == 0)
        return false;
    const char *end = memchr(rest->data, separator, rest->size);
    *part = end ? span_head(*rest, (size_t)(end - rest->data)) : *rest;
    *rest = span_skip(*rest, part->size + 1);
    return true;
}

bool span_matches(struct span span, const char *pattern)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return span_is(span, pattern);

    struct span piece = { pattern, (size_t)(star - pattern) };
    if (!span_equals(span_head(span, piece.size), piece))
        return false;
    span = span_skip(span, piece.size);

    /* Taking each middle piece at its first occurrence is always right, so nothing backtracks. */
    for (pattern = star + 1; (star = strchr(pattern, '*')); pattern = star + 1) {
        size_t size = (size_t)(star - pattern);
        if (size == 0)
            continue;
        const char *found = span.size ? memmem(span.data, span.size, pattern, size) : NULL;
        if (!found)
            return false;
        span = span_skip(span, (size_t)(found - span.data) + size);
    }
    return span_ends_with(span, pattern);
}

bool span_to_count(struct span span, int64_t *count)
{
    /* Below this, one more digit cannot wrap around. */
    const uint64_t safe = UINT64_C(1000000000000000000);
    uint64_t total = 0;
    for (size_t i = 0; i < span.size; i++) {
        unsigned digit = (unsigned char)span.data[i] - (unsigned)'0';
        if (digit > 9 || total >= safe)
            return false;
        total = 10 * total + digit;
    }
    if (total > INT64_MAX)
        return false;
    *count = (int64_t)total;
    return span.size > 0;
}

char *span_copy(struct span span)
{
    char *copy = memory_new(span.size + 1, 1);
    if (span.size)
        memcpy(copy, span.data, span.size);
    return copy;
}
