/* UTF-8: checking it, and moving between bytes and code points. */
#pragma once

#include "common/buffer.h"

#define UTF8_REPLACEMENT 0xFFFD

static inline bool utf8_is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static inline uint32_t utf16_join(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

/* Reads the first code point. Returns its size, or 0 where the bytes are not valid UTF-8. */
size_t utf8_decode(struct span text, uint32_t *point);

/* Writes at most four bytes and returns how many. A lone surrogate takes three, as in WTF-8. */
size_t utf8_encode(uint32_t point, char *out);

void utf8_append(struct buffer *out, uint32_t point);

/* The size of the longest valid prefix, one character at a time. */
size_t utf8_valid_prefix(struct span text);

/* Whether all of it is valid, by vector instructions. Tests hold it to the function above. */
bool utf8_is_valid(struct span text);

/* The size without a last character that more bytes could still complete. */
size_t utf8_whole_size(struct span text);
