/* Turns a file as people save it into UTF-8 or strict JSON, with lines and columns in place. */
#pragma once

#include "common/buffer.h"

#define UTF8_MARK "\xEF\xBB\xBF"

/* By its byte-order mark, or by a first character of ASCII. */
bool relax_is_utf16(struct span bytes);

/* Appends the bytes as UTF-8 without a byte-order mark. UTF-16 is recognised and converted. */
void relax_encoding(struct span bytes, struct buffer *out);

/* The same for a file that is read by lines: a carriage return on its own becomes a line feed. */
void relax_text(struct span bytes, struct buffer *out);

/* Overwrites comments, trailing commas and the byte-order marks of joined files with spaces. */
void relax_syntax(struct buffer *text);
