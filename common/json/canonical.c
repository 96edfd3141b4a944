#include "common/json/canonical.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "common/utf8.h"

#include <math.h>
#include <stdio.h>

#define DOUBLE_DIGITS_MAX 17

/* Where ECMAScript stops writing a number out in full. */
#define POINT_MAX 21
#define POINT_MIN (-5)

struct member {
    const struct json *key;
    struct buffer order;
};

/* A lone surrogate, as json_decode leaves it. */
static bool is_surrogate(struct span text)
{
    return text.size >= 3 && text.data[0] == '\xED' && ((unsigned char)text.data[1] & 0xE0) == 0xA0;
}

static size_t next_point(struct span text, uint32_t *point)
{
    if (!is_surrogate(text))
        return utf8_decode(text, point);
    *point = 0xD000 | ((uint32_t)text.data[1] & 0x3F) << 6 | ((uint32_t)text.data[2] & 0x3F);
    return 3;
}

static void put_string(const struct json *string, struct buffer *out)
{
    static const char letters[128] = { ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                       ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't' };

    if (!string->escaped) {
        buffer_append(out, json_source(string));
        return;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_text(string, &scratch);
    buffer_append_byte(out, '"');
    uint32_t point;
    for (size_t size; text.size > 0 && (size = next_point(text, &point));
         text = span_skip(text, size)) {
        if (point < COUNT(letters) && letters[point])
            buffer_format(out, "\\%c", letters[point]);
        else if (point < ' ' || is_surrogate(text))
            buffer_format(out, "\\u%04x", point);
        else
            buffer_append(out, span_head(text, size));
    }
    buffer_append_byte(out, '"');
}

/* The fewest digits that read back as the same double. Returns the place of the decimal point. */
static int shortest_digits(double number, char digits[DOUBLE_DIGITS_MAX + 1])
{
    char text[32];
    for (int count = 1; count <= DOUBLE_DIGITS_MAX; count++) {
        snprintf(text, sizeof(text), "%.*e", count - 1, number);
        if (strtod(text, NULL) == number)
            break;
        /* Just above a power of two, doubles lie further apart, so the next digit up may do. */
        char *last = strchr(text, 'e') - 1;
        if (*last < '9' && (++*last, strtod(text, NULL) == number))
            break;
    }
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at != '.')
            *digits++ = *at;
    *digits = '\0';
    return (int)strtol(at + 1, NULL, 10) + 1;
}

static void put_number(const struct json *value, struct buffer *out)
{
    static const char zeros[] = "000000000000000000000";

    AUTO_FREE char *written = span_copy(json_source(value));
    double number = strtod(written, NULL);
    if (number == 0 || !isfinite(number)) {
        buffer_append_string(out, number == 0 ? "0" : written);
        return;
    }
    buffer_append_string(out, number < 0 ? "-" : "");
    char digits[DOUBLE_DIGITS_MAX + 1];
    int point = shortest_digits(number < 0 ? -number : number, digits);
    int count = (int)strlen(digits);
    if (point > POINT_MAX || point < POINT_MIN)
        buffer_format(out, "%c%s%se%+d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    else if (point <= 0)
        buffer_format(out, "0.%.*s%s", -point, zeros, digits);
    else if (point >= count)
        buffer_format(out, "%s%.*s", digits, point - count, zeros);
    else
        buffer_format(out, "%.*s.%s", point, digits, digits + point);
}

/* Keys are ordered by their UTF-16 units, which big-endian bytes compare like. */
static void spell_in_utf16(const struct json *key, struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_text(key, &scratch);
    uint32_t point;
    for (size_t size; text.size > 0 && (size = next_point(text, &point));
         text = span_skip(text, size)) {
        uint32_t units[] = { 0xD7C0 + (point >> 10),
                             point > 0xFFFF ? 0xDC00 | (point & 0x3FF) : point };
        for (size_t i = point <= 0xFFFF; i < COUNT(units); i++)
            buffer_append(out,
                          (struct span){ (char[]){ (char)(units[i] >> 8), (char)units[i] }, 2 });
    }
}

static int compare_members(const void *a, const void *b)
{
    return span_compare(buffer_span(&((const struct member *)a)->order),
                        buffer_span(&((const struct member *)b)->order));
}

static void put_object(const struct json *object, struct buffer *out)
{
    size_t count = 0;
    AUTO_FREE struct member *members = memory_new(json_count(object), sizeof(*members));
    JSON_EACH (key, object) {
        members[count].key = key;
        spell_in_utf16(key, &members[count++].order);
    }
    qsort(members, count, sizeof(*members), compare_members);
    buffer_append_byte(out, '{');
    for (size_t i = 0; i < count; i++) {
        buffer_free(&members[i].order);
        buffer_append_string(out, i > 0 ? "," : "");
        put_string(members[i].key, out);
        buffer_append_byte(out, ':');
        json_canonical(json_value_of(members[i].key), out);
    }
    buffer_append_byte(out, '}');
}

/* Plain digits that a double holds are canonical as they stand. */
static bool is_exact_count(const struct json *number)
{
    int64_t count;
    return span_to_count(json_source(number), &count) && count <= JSON_SAFE_INTEGER;
}

void json_canonical(const struct json *value, struct buffer *out)
{
    if (json_is(value, JSON_OBJECT)) {
        put_object(value, out);
    } else if (json_is(value, JSON_ARRAY)) {
        buffer_append_byte(out, '[');
        JSON_EACH (item, value) {
            buffer_append_string(out, item == json_first(value) ? "" : ",");
            json_canonical(item, out);
        }
        buffer_append_byte(out, ']');
    } else if (json_is(value, JSON_STRING)) {
        put_string(value, out);
    } else if (json_is(value, JSON_NUMBER) && !is_exact_count(value)) {
        put_number(value, out);
    } else {
        buffer_append(out, json_source(value));
    }
}

struct digest json_canonical_digest(const struct json *value)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    json_canonical(value, &text);
    return digest_of(buffer_span(&text));
}
