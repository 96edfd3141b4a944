/* Members of JSON that may have any shape, such as a stranger's trace or score. */
#pragma once

#include "common/json/number.h"
#include "common/json/value.h"

/* NULL unless it has that type. */
static inline const struct json *member_of_type(const struct json *object, const char *name,
                                                enum json_type type)
{
    const struct json *value = json_member(object, name);
    return json_is(value, type) ? value : NULL;
}

static inline const struct json *member_list(const struct json *object, const char *name)
{
    return member_of_type(object, name, JSON_ARRAY);
}

/* 0 unless it is a number. */
static inline double member_number(const struct json *object, const char *name)
{
    return json_to_double(json_member(object, name));
}
