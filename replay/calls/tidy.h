/* Values that are spelled as the JSON writer would spell them, and so need not be written again. */
#pragma once

#include "common/json/value.h"

/*
 * Whether json_put_value would give the value's own source, and json_parse would take that, if it
 * has no duplicate keys. It may say no of a large value that is so.
 */
bool value_is_tidy(const struct json *value);
