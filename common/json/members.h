/* Copies the members of a parsed object into one that is being written. */
#pragma once

#include "common/json/writer.h"

/* Writes a key and its value, as json_put_value does. */
void json_put_member(struct json_writer *writer, const struct json *key);

/* Writes all but the one named `left_out`, which may be NULL. What is no object has none. */
void json_put_members(struct json_writer *writer, const struct json *object, const char *left_out);
