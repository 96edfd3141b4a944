#include "common/utf8.h"

#include "common/sweep/sweep.h"
#include "common/vector.h"

#define SEQUENCE_MAX ((size_t)4)

/* Up to this size, a look for any byte past ASCII costs less than starting a sweep. */
#define SHORT_TEXT ((size_t)512)

static size_t sequence_size(char lead)
{
    unsigned char byte = (unsigned char)lead;
    if (byte < 0x80)
        return 1;
    if (byte < 0xC2 || byte > 0xF4)
        return 0;
    return 2 + (size_t)(byte >= 0xE0) + (size_t)(byte >= 0xF0);
}

size_t utf8_decode(struct span text, uint32_t *point)
{
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    static const unsigned char lead_bits[] = { 0, 0x7F, 0x1F, 0x0F, 0x07 };

    size_t size = text.size ? sequence_size(text.data[0]) : 0;
    if (size == 0 || size > text.size)
        return 0;
    uint32_t value = (unsigned char)text.data[0] & lead_bits[size];
    for (size_t i = 1; i < size; i++) {
        if (!utf8_is_continuation(text.data[i]))
            return 0;
        value = value << 6 | ((unsigned char)text.data[i] & 0x3F);
    }
    if (value < smallest[size] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *point = value;
    return size;
}

size_t utf8_encode(uint32_t point, char *out)
{
    static const unsigned char lead[] = { 0, 0, 0xC0, 0xE0, 0xF0 };

    size_t size = 1 + (size_t)(point >= 0x80) + (size_t)(point >= 0x800) + (size_t)(point > 0xFFFF);
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3F));
    out[0] = (char)(lead[size] | point);
    return size;
}

void utf8_append(struct buffer *out, uint32_t point)
{
    char *room = buffer_reserve(out, SEQUENCE_MAX);
    out->size += utf8_encode(point, room);
}

size_t utf8_valid_prefix(struct span text)
{
    size_t valid = 0;
    uint32_t point;
    for (size_t size; (size = utf8_decode(span_skip(text, valid), &point));)
        valid += size;
    return valid;
}

static bool is_ascii(struct span text)
{
    if (text.size < VECTOR_SIZE) {
        char seen = 0;
        for (size_t i = 0; i < text.size; i++)
            seen = (char)(seen | text.data[i]);
        return (unsigned char)seen < 0x80;
    }
    vector_bytes seen = vector_load(text.data + text.size - VECTOR_SIZE);
    for (size_t at = 0; at + VECTOR_SIZE < text.size; at += VECTOR_SIZE)
        seen |= vector_load(text.data + at);
    return !vector_any((vector_flags)seen < 0);
}

bool utf8_is_valid(struct span text)
{
    return (text.size <= SHORT_TEXT && is_ascii(text)) || sweeps()->is_utf8(text);
}

size_t utf8_whole_size(struct span text)
{
    for (size_t back = 1; back <= size_min(SEQUENCE_MAX - 1, text.size); back++) {
        char byte = text.data[text.size - back];
        if (!utf8_is_continuation(byte))
            return sequence_size(byte) > back ? text.size - back : text.size;
    }
    return text.size;
}
