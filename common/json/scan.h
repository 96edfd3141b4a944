/* The lexical pieces that the JSON reader, the decoder and the writer share. */
#pragma once

#include "common/json/value.h"
#include "common/vector.h"

#define JSON_UNIT_SIZE (sizeof("\\uXXXX") - 1)

/* A string cannot hold a quote, a backslash or a control byte as it is. */
static inline bool json_is_stop(char byte)
{
    return byte == '"' || byte == '\\' || (unsigned char)byte < ' ';
}

static inline vector_flags json_stops(vector_bytes bytes)
{
    return (vector_flags)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
}

/* The first quote, backslash or control byte from `at` on, or `end`. */
static inline const char *json_scan_plain_scalar(const char *at, const char *end)
{
    while (at < end && !json_is_stop(*at))
        at++;
    return at;
}

/* The same by vector instructions. Tests hold it to the function above. */
static inline const char *json_scan_plain(const char *at, const char *end)
{
    for (; (size_t)(end - at) >= VECTOR_SIZE; at += VECTOR_SIZE) {
        vector_flags stops = json_stops(vector_load(at));
        if (vector_any(stops))
            return at + vector_first(stops);
    }
    return json_scan_plain_scalar(at, end);
}

/* Reads the escape at `at`, joining a surrogate pair. Returns its size, or 0 if it is invalid. */
size_t json_scan_escape(const char *at, const char *end, uint32_t *point);

/*
 * Passes over a string's text and escapes, one at a time. Returns where they stop: at the closing
 * quote, at a flaw, or at `end`. `lone_surrogate` is only ever set.
 */
const char *json_scan_string(const char *at, const char *end, bool *lone_surrogate);

/*
 * Decodes each valid escape and copies all else. `out` has room for as many bytes as `source`.
 * Returns how many it filled.
 */
size_t json_unescape(struct span source, char *out);

/* The end of one or more digits, or NULL. */
static inline const char *json_scan_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

/* The end of the number at `at`, or NULL if it is invalid. */
static inline const char *json_scan_number(const char *at, const char *end)
{
    if (at < end && *at == '-')
        at++;
    const char *whole = at;
    at = json_scan_digits(at, end);
    if (!at || (*whole == '0' && at - whole > 1))
        return NULL;
    if (at < end && *at == '.')
        at = json_scan_digits(at + 1, end);
    if (at && at < end && (*at == 'e' || *at == 'E')) {
        bool has_sign = end - at > 1 && (at[1] == '+' || at[1] == '-');
        at = json_scan_digits(at + 1 + has_sign, end);
    }
    return at;
}

static inline bool json_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/* Where an object's next key is, if it has one. */
static inline const struct json *json_key_after(const struct json *key)
{
    /* A branch, which is predicted, lets the search run ahead of the loads. */
    const struct json *value = json_value_of(key);
    return value->type < JSON_ARRAY ? value + 1 : value + value->extent;
}

#define JSON_SIBLING_MAX ((size_t)64)

/* Writes the key under which bytes that are no UTF-8 stand in place of `name`, and returns it. */
const char *json_base64_sibling(const char *name, char room[JSON_SIBLING_MAX]);

/* The value of a hexadecimal digit, or -1. */
int json_hex_digit(char digit);
