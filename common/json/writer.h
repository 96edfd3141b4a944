/*
 * The JSON writer. It appends compact text to a buffer and places the commas. `key` names the
 * member inside an object, and is NULL inside an array or at the top.
 */
#pragma once

#include "common/json/value.h"
#include "common/list.h"

struct json_writer {
    struct buffer *out;
    bool after_value;
};

void json_open_object(struct json_writer *writer, const char *key);
void json_close_object(struct json_writer *writer);
void json_open_array(struct json_writer *writer, const char *key);
void json_close_array(struct json_writer *writer);

/* Writes a key that is not a C string. The value follows with a NULL key. */
void json_put_key(struct json_writer *writer, struct span key);

void json_put_null(struct json_writer *writer, const char *key);
void json_put_boolean(struct json_writer *writer, const char *key, bool value);
void json_put_integer(struct json_writer *writer, const char *key, int64_t value);

/* A finite number with this many digits after the point. */
void json_put_decimal(struct json_writer *writer, const char *key, double value, int digits);

/* Bytes that are not valid UTF-8 become U+FFFD. */
void json_put_text(struct json_writer *writer, const char *key, struct span text);

/* The same for a C string. NULL gives null. */
void json_put_string(struct json_writer *writer, const char *key, const char *string);

void json_put_list(struct json_writer *writer, const char *key, const struct list *list);

/* An object from KEY=VALUE items, whose keys differ. */
void json_put_pairs(struct json_writer *writer, const char *key, const struct list *pairs);

void json_put_base64(struct json_writer *writer, const char *key, struct span bytes);

/* Loses nothing: valid UTF-8 goes under `key`, anything else under `key` + "Base64". */
void json_put_bytes(struct json_writer *writer, const char *key, struct span bytes);

/* Text that is already valid JSON, byte for byte. */
void json_put_source(struct json_writer *writer, const char *key, struct span source);

/*
 * A parsed value, made fit for jq: no white space, with strings written afresh,
 * so that a lone surrogate becomes U+FFFD. NULL gives null.
 */
void json_put_value(struct json_writer *writer, const char *key, const struct json *value);

/* Ends a line of JSON Lines. */
void json_end_line(struct json_writer *writer);
