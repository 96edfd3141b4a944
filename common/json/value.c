#include "common/json/value.h"

#include "common/json/number.h"
#include "common/json/scan.h"
#include "common/memory.h"
#include "common/utf8.h"

#include <sodium.h>

/* Up to this many keys are sorted by insertion, on the stack. */
#define FEW_KEYS ((size_t)8)

const char *json_type_name(enum json_type type)
{
    static const char *const names[] = {
        [JSON_ABSENT] = "nothing",   [JSON_NULL] = "null",       [JSON_BOOLEAN] = "true or false",
        [JSON_NUMBER] = "a number",  [JSON_STRING] = "a string", [JSON_ARRAY] = "a list",
        [JSON_OBJECT] = "an object",
    };
    return names[type];
}

size_t json_count(const struct json *container)
{
    size_t count = 0;
    JSON_EACH (item, container)
        count++;
    return count;
}

const struct json *json_element(const struct json *array, size_t index)
{
    if (!json_is(array, JSON_ARRAY))
        return NULL;
    JSON_EACH (element, array)
        if (index-- == 0)
            return element;
    return NULL;
}

/* Whether the first and the last `width` bytes agree. A constant width needs no call. */
static inline bool same_ends(const char *a, const char *b, size_t size, size_t width)
{
    return memcmp(a, b, width) == 0 && memcmp(a + size - width, b + size - width, width) == 0;
}

static inline bool key_is(const struct json *key, struct span name)
{
    if (__builtin_expect(key->escaped, false))
        return json_escaped_equals(key, name);
    struct span text = json_between_quotes(key);
    if (text.size != name.size)
        return false;
    if (text.size < 2 || text.size > 16)
        return span_equals(text, name);
    if (text.size < 4)
        return same_ends(text.data, name.data, text.size, 2);
    return text.size < 8 ? same_ends(text.data, name.data, text.size, 4)
                         : same_ends(text.data, name.data, text.size, 8);
}

const struct json *json_member_named(const struct json *object, struct span name)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    const struct json *end = object + object->extent;
    for (const struct json *key = object + 1; key < end; key = json_key_after(key))
        if (key_is(key, name))
            return json_value_of(key);
    return NULL;
}

void json_pick(const struct json *object, const struct span *names, size_t count,
               const struct json **values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NULL;
    if (!json_is(object, JSON_OBJECT))
        return;
    const struct json *end = object + object->extent;
    size_t next = 0;
    for (const struct json *key = object + 1; key < end; key = json_key_after(key)) {
        for (size_t tried = 0; tried < count; tried++) {
            size_t i = next < count ? next : 0;
            next = i + 1;
            if (key_is(key, names[i])) {
                values[i] = values[i] ? values[i] : json_value_of(key);
                break;
            }
        }
    }
}

/* Takes the next run of decoded bytes off `rest`. An escape is decoded into `room`. */
static struct span next_run(struct span *rest, char room[4])
{
    const char *end = rest->data + rest->size;
    struct span run = span_head(*rest, (size_t)(json_scan_plain(rest->data, end) - rest->data));
    size_t used = run.size;
    if (used == 0 && rest->size > 0) {
        uint32_t point = 0;
        used = json_scan_escape(rest->data, end, &point);
        run = (struct span){ room, utf8_encode(point, room) };
    }
    *rest = span_skip(*rest, used);
    return run;
}

bool json_escaped_equals(const struct json *string, struct span text)
{
    struct span rest = json_between_quotes(string);
    while (rest.size > 0) {
        char room[4];
        struct span run = next_run(&rest, room);
        if (!span_equals(run, span_head(text, run.size)))
            return false;
        text = span_skip(text, run.size);
    }
    return text.size == 0;
}

/* Yields a string's decoded bytes one at a time, so that a comparison stops at the first change. */
struct cursor {
    struct span rest;
    struct span decoded;
    char room[4];
};

static int cursor_next(struct cursor *cursor)
{
    if (cursor->decoded.size == 0 && cursor->rest.size == 0)
        return -1;
    if (cursor->decoded.size == 0 && cursor->rest.data[0] == '\\')
        cursor->decoded = next_run(&cursor->rest, cursor->room);
    struct span *from = cursor->decoded.size > 0 ? &cursor->decoded : &cursor->rest;
    int byte = (unsigned char)from->data[0];
    *from = span_skip(*from, 1);
    return byte;
}

int json_text_compare(const struct json *a, const struct json *b)
{
    if (!a->escaped && !b->escaped)
        return span_compare(json_between_quotes(a), json_between_quotes(b));
    struct cursor left = { .rest = json_between_quotes(a) };
    struct cursor right = { .rest = json_between_quotes(b) };
    for (;;) {
        int byte = cursor_next(&left);
        int order = byte - cursor_next(&right);
        if (order != 0 || byte < 0)
            return order;
    }
}

void json_decode(const struct json *string, struct buffer *out)
{
    if (!json_is(string, JSON_STRING))
        return;
    struct span source = json_between_quotes(string);
    char *room = buffer_reserve(out, source.size);
    out->size += json_unescape(source, room);
}

struct span json_text(const struct json *string, struct buffer *scratch)
{
    if (json_is(string, JSON_STRING) && !string->escaped)
        return json_between_quotes(string);
    buffer_clear(scratch);
    json_decode(string, scratch);
    return buffer_span(scratch);
}

char *json_copy_text(const struct json *string)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return json_is(string, JSON_STRING) ? span_copy(json_text(string, &scratch)) : NULL;
}

bool json_member_bytes(const struct json *object, const char *name, struct buffer *scratch,
                       struct span *bytes)
{
    const struct json *plain = json_member(object, name);
    if (json_is(plain, JSON_STRING)) {
        *bytes = json_text(plain, scratch);
        return true;
    }

    char sibling[JSON_SIBLING_MAX];
    const struct json *encoded = json_member(object, json_base64_sibling(name, sibling));
    if (!json_is(encoded, JSON_STRING))
        return false;
    AUTO(buffer_free) struct buffer unescaped = { 0 };
    struct span text = json_text(encoded, &unescaped);
    buffer_clear(scratch);
    unsigned char *room = (unsigned char *)buffer_reserve(scratch, text.size);
    int status = sodium_base642bin(room, text.size, text.data, text.size, NULL, &scratch->size,
                                   NULL, sodium_base64_VARIANT_ORIGINAL);
    *bytes = buffer_span(scratch);
    return status == 0;
}

static bool same_elements(const struct json *a, const struct json *b)
{
    const struct json *other = json_first(b);
    JSON_EACH (element, a) {
        if (!other || !json_same(element, other))
            return false;
        other = json_next(b, other);
    }
    return !other;
}

static int compare_keys(const void *a, const void *b)
{
    return json_text_compare(*(const struct json *const *)a, *(const struct json *const *)b);
}

void json_sort_keys(const struct json *object, const struct json **keys)
{
    size_t count = 0;
    JSON_EACH (key, object)
        keys[count++] = key;
    if (count > FEW_KEYS) {
        qsort(keys, count, sizeof(const struct json *), compare_keys);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const struct json *key = keys[i];
        size_t place = i;
        for (; place > 0 && json_text_compare(keys[place - 1], key) > 0; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

static bool same_members(const struct json *a, const struct json *b)
{
    size_t count = json_count(a);
    if (count != json_count(b))
        return false;
    const struct json *few[2 * FEW_KEYS] = { 0 };
    AUTO_FREE const struct json **many =
        count > FEW_KEYS ? memory_new(2 * count, sizeof(const struct json *)) : NULL;
    const struct json **keys = many ? many : few;
    json_sort_keys(a, keys);
    json_sort_keys(b, keys + count);
    for (size_t i = 0; i < count; i++)
        if (json_text_compare(keys[i], keys[count + i]) != 0
            || !json_same(json_value_of(keys[i]), json_value_of(keys[count + i])))
            return false;
    return true;
}

/* Recursion is as deep as the reader allows, and no deeper. */
bool json_same(const struct json *a, const struct json *b)
{
    if (!a || !b || a->type != b->type || a->extent != b->extent)
        return false;
    if (span_equals(json_source(a), json_source(b)))
        return true;
    switch (json_type_of(a)) {
    case JSON_NUMBER:
        return json_number_compare(a, b) == 0;
    case JSON_STRING:
        return json_text_compare(a, b) == 0;
    case JSON_ARRAY:
        return same_elements(a, b);
    case JSON_OBJECT:
        return same_members(a, b);
    default:
        return false;
    }
}
