/* Two things that many commands ask of a span. */
#pragma once

#include "common/span.h"
#include "common/utf8.h"

/* What follows a path's last slash. */
static inline struct span span_base_name(struct span path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return span_skip(path, slash ? (size_t)(slash - path.data) + 1 : 0);
}

static inline size_t span_count_characters(struct span utf8)
{
    size_t count = 0;
    for (size_t i = 0; i < utf8.size; i++)
        count += !utf8_is_continuation(utf8.data[i]);
    return count;
}
