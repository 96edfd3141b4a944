/* Finds fields in the soak's compact JSON, so that bellglass's reader is not its own witness. */
#pragma once

#include "common/span.h"

/* What follows the first `marker`. Its `data` is NULL if there is none. */
static inline struct span field_after(struct span text, const char *marker)
{
    const char *found = text.data ? memmem(text.data, text.size, marker, strlen(marker)) : NULL;
    return found ? span_skip(text, (size_t)(found - text.data) + strlen(marker))
                 : (struct span){ 0 };
}

/* What lies between the first `marker` and the next of the bytes in `ends`. */
static inline struct span field_until(struct span text, const char *marker, const char *ends)
{
    struct span rest = field_after(text, marker);
    size_t size = 0;
    while (size < rest.size && !strchr(ends, rest.data[size]))
        size++;
    return span_head(rest, size);
}

#define FIELD_TEXT(text, key) field_until(text, "\"" key "\":\"", "\"")
#define FIELD_SOURCE(text, key) field_until(text, "\"" key "\":", ",}")
#define FIELD_COUNT(text, key) field_count(FIELD_SOURCE(text, key))

/* -1 for anything but digits. */
static inline int64_t field_count(struct span digits)
{
    int64_t count;
    return span_to_count(digits, &count) ? count : -1;
}

/* Every field of a message that is read lies in its start, before any padding. */
static inline struct span field_region(struct span message)
{
    return span_head(message, 512);
}
