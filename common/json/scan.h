/* The lexical pieces that the JSON reader, the decoder and the writer share. */
#pragma once

#include "common/vector.h"

/* The first quote, backslash or control byte from `at` on, or `end`. */
static inline const char *json_scan_plain_scalar(const char *at, const char *end)
{
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
    return at;
}

/* The same by vector instructions. Tests hold it to the function above. */
static inline const char *json_scan_plain(const char *at, const char *end)
{
    for (; (size_t)(end - at) >= VECTOR_SIZE; at += VECTOR_SIZE) {
        vector_bytes bytes = vector_load(at);
        size_t first =
            vector_first((vector_flags)((bytes == '"') | (bytes == '\\') | (bytes < ' ')));
        if (first < VECTOR_SIZE)
            return at + first;
    }
    return json_scan_plain_scalar(at, end);
}

/* Reads the escape at `at`, joining a surrogate pair. Returns its size, or 0 if it is invalid. */
size_t json_scan_escape(const char *at, const char *end, uint32_t *point);

/* The end of the number at `at`, or NULL if it is invalid. */
const char *json_scan_number(const char *at, const char *end);

static inline bool json_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/* The value of a hexadecimal digit, or -1. */
int json_hex_digit(char digit);
