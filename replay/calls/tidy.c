#include "replay/calls/tidy.h"

#include "common/json/reader.h"

static bool has_only_short_escapes(const struct json *string)
{
    const char *end = string->data + string->size;
    for (const char *at = string->data; (at = memchr(at, '\\', (size_t)(end - at))); at += 2)
        if (at[1] != 'n' && at[1] != '"' && at[1] != '\\' && at[1] != 't' && at[1] != 'r')
            return false;
    return true;
}

/* White space shows in the size: a comma or a colon precedes all but a container's first token. */
bool value_is_tidy(const struct json *value)
{
    size_t size = value->extent - 1U;
    size_t containers = 0;
    for (const struct json *token = value; token < value + value->extent; token++) {
        if (json_is(token, JSON_ARRAY) || json_is(token, JSON_OBJECT)) {
            size += token->extent > 1 ? 1 : 2;
            containers++;
        } else if (!token->escaped || has_only_short_escapes(token)) {
            size += token->size;
        } else {
            return false;
        }
    }
    return size == value->size && containers <= JSON_DEPTH_MAX && value->extent <= JSON_VALUES_MAX;
}
