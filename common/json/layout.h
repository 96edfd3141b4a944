/* JSON for people to read and diff. */
#pragma once

#include "common/json/value.h"

/* Appends a value, indented, with each container on one line where it fits in 100 columns. */
void json_layout(const struct json *value, struct buffer *out);
