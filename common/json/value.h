/*
 * A parsed JSON value: one token on the reader's tape, pointing into the caller's bytes.
 * Every function that looks into a value accepts NULL, so look-ups can be chained.
 */
#pragma once

#include "common/buffer.h"

enum json_type {
    JSON_ABSENT,
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

/* A container is followed on the tape by its contents; an object's are key, value, key, value. */
struct json {
    const char *data; /* The value's own text, quotes and brackets included. */
    uint32_t size;
    uint32_t extent : 28; /* Tokens that it covers, itself included. */
    uint32_t type : 3;
    uint32_t escaped : 1; /* A string that has a backslash. */
};

static inline enum json_type json_type_of(const struct json *value)
{
    return value ? (enum json_type)value->type : JSON_ABSENT;
}

static inline bool json_is(const struct json *value, enum json_type type)
{
    return value && value->type == type;
}

static inline struct span json_source(const struct json *value)
{
    return value ? (struct span){ value->data, value->size } : span_of("");
}

static inline bool json_is_true(const struct json *value)
{
    return json_is(value, JSON_BOOLEAN) && value->data[0] == 't';
}

static inline const struct json *json_value_of(const struct json *key)
{
    return key + 1;
}

static inline const struct json *json_first(const struct json *container)
{
    return container && container->extent > 1 ? container + 1 : NULL;
}

static inline const struct json *json_next(const struct json *container, const struct json *item)
{
    if (container->type == JSON_OBJECT)
        item = json_value_of(item);
    item += item->extent;
    return item < container + container->extent ? item : NULL;
}

/* Visits an array's elements, or an object's keys. */
#define JSON_EACH(item, container)                                                                 \
    for (const struct json *item##_in = (container), *(item) = json_first(item##_in); (item);      \
         (item) = json_next(item##_in, item))

/* Such as "a string", for messages. */
const char *json_type_name(enum json_type type);

size_t json_count(const struct json *container);
const struct json *json_element(const struct json *array, size_t index);
const struct json *json_member_named(const struct json *object, struct span name);

static inline const struct json *json_member(const struct json *object, const char *name)
{
    return json_member_named(object, span_of(name));
}

/*
 * Sets each of `values` to the member with that place in `names`, or to NULL, in one pass. It is
 * quickest when the names are in the object's order.
 */
void json_pick(const struct json *object, const struct span *names, size_t count,
               const struct json **values);

/* A string's source without its quotes, which is its text unless it is `escaped`. */
static inline struct span json_between_quotes(const struct json *string)
{
    return (struct span){ string->data + 1, string->size - 2 };
}

/* Strings are compared as decoded, and by length. */
int json_text_compare(const struct json *a, const struct json *b);
bool json_escaped_equals(const struct json *string, struct span text);

static inline bool json_text_equals(const struct json *string, struct span text)
{
    if (!json_is(string, JSON_STRING))
        return false;
    return string->escaped ? json_escaped_equals(string, text)
                           : span_equals(text, json_between_quotes(string));
}

static inline bool json_text_is(const struct json *string, const char *text)
{
    return json_text_equals(string, span_of(text));
}

/* Appends a string's decoded text, and nothing for another type. */
void json_decode(const struct json *string, struct buffer *out);

/* A string's decoded text. It lies in the source if it can, and otherwise replaces `scratch`. */
struct span json_text(const struct json *string, struct buffer *scratch);

/* A string's text, for the caller to free; NULL for another type. */
char *json_copy_text(const struct json *string);

/* Reads bytes stored by json_put_bytes, under `name` or its base64 sibling, in the same way. */
bool json_member_bytes(const struct json *object, const char *name, struct buffer *scratch,
                       struct span *bytes);

/* Same value, whatever the spelling: key order, escapes, and 1 against 1.0. */
bool json_same(const struct json *a, const struct json *b);

/* Fills `keys`, which has room for json_count(object), in the order of their decoded bytes. */
void json_sort_keys(const struct json *object, const struct json **keys);
