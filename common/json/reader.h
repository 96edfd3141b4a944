/*
 * The JSON reader: one strict pass, without recursion, that fills a reusable tape of tokens over
 * the caller's bytes. It refuses duplicate keys, and keeps the exact text of every value.
 */
#pragma once

#include "common/json/value.h"

#define JSON_DEPTH_MAX ((size_t)512)
#define JSON_VALUES_MAX ((size_t)16 * 1024 * 1024)

enum json_flaw {
    JSON_SOUND,
    JSON_ENDS_EARLY,
    JSON_BAD_UTF8,
    JSON_BAD_VALUE,
    JSON_BAD_NUMBER,
    JSON_BAD_ESCAPE,
    JSON_CONTROL_IN_STRING,
    JSON_NO_KEY,
    JSON_NO_COLON,
    JSON_NO_COMMA,
    JSON_TRAILING_DATA,
    JSON_DUPLICATE_KEY, /* Reported only for a text that has no other flaw. */
    JSON_TOO_DEEP,
    JSON_TOO_MANY_VALUES,
    JSON_TOO_LARGE,
};

/* A zeroed reader is ready for use. */
struct json_reader {
    /* Options. */
    bool allow_duplicates; /* Only to show what was refused, never to judge it. */
    bool wrapped;          /* Leaves room for a record around two texts at the limits. */

    /* What the last parse found. */
    enum json_flaw flaw;
    size_t flaw_offset;
    size_t depth;
    bool lone_surrogate;
    bool carriage_return; /* As white space, where some readers of lines would end one. */

    struct json *tape;
    size_t capacity;
};

/* Returns the root, valid while the bytes are and until the next parse; or NULL with a flaw. */
const struct json *json_parse(struct json_reader *reader, struct span text);

void json_reader_free(struct json_reader *reader);

const char *json_flaw_cause(enum json_flaw flaw);
const char *json_flaw_remedy(enum json_flaw flaw);
