/* Turns a file as people save it into strict JSON, with every line and column left in place. */
#pragma once

#include "common/buffer.h"

/* Appends the bytes as UTF-8 without a byte-order mark. UTF-16 is recognised and converted. */
void relax_encoding(struct span bytes, struct buffer *out);

/* Overwrites comments and trailing commas with spaces. */
void relax_syntax(struct buffer *text);
