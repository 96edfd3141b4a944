/* Lays JSON out for a file that people edit, with two spaces for each level. */
#pragma once

#include "common/json/value.h"

void layout_start_line(struct buffer *out, size_t depth);

/* A container stays on one line if it fits there. Its source is compact, so spaces are added. */
void layout_append(struct buffer *out, const struct json *value, size_t depth);
