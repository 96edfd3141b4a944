/* json_member in line, for code that runs for every record of a trace. */
#pragma once

#include "common/json/value.h"

/* With a constant name, a key is passed over in a few instructions. */
__attribute__((always_inline)) static inline const struct json *json_peek(const struct json *object,
                                                                          const char *name)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    const struct json *end = object + object->extent;
    for (const struct json *key = object + 1; key < end; key += 1 + json_value_of(key)->extent)
        if (key->escaped ? json_escaped_equals(key, span_of(name))
                         : span_is(json_between_quotes(key), name))
            return json_value_of(key);
    return NULL;
}
