/* Ids in a recorded answer. One recording cannot show that they vary, but their shape can. */
#pragma once

#include "common/json/value.h"

/* Whether a value looks made up by a server. `key` names it as a member, and may be NULL. */
bool init_is_id(const struct json *key, const struct json *value);

/* Appends the value as another run might give it: with other ids, but for those in `given`. */
void init_change_ids(const struct json *value, struct span given, struct buffer *out);

/* Appends the pointer to an id within `value` that is the same as `wanted`, if there is one. */
bool init_find_id(const struct json *value, const struct json *wanted, struct buffer *pointer);
