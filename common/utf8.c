#include "common/utf8.h"

#include "common/vector.h"

/* A byte's validity depends on at most this many bytes before it. */
#define LOOK_BACK ((size_t)3)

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
    char *room = buffer_reserve(out, 4);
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

/* Marks each of the sixteen bytes at `block` that cannot follow the three bytes before it. */
static inline vector_flags block_flaws(const char *block)
{
    vector_bytes byte = vector_load(block);
    vector_bytes back3 = vector_load(block - 3);
    if (!vector_any((vector_flags)((byte | back3) >= 0x80)))
        return (vector_flags){ 0 };

    vector_bytes back1 = vector_load(block - 1);
    vector_bytes back2 = vector_load(block - 2);
    return (vector_flags)(
        /* A continuation byte stands exactly where a lead byte calls for one. */
        (((back1 >= 0xC0) | (back2 >= 0xE0) | (back3 >= 0xF0)) ^ ((byte & 0xC0) == 0x80))
        /* Bytes that lead nothing. */
        | ((byte & 0xFE) == 0xC0)
        | (byte > 0xF4)
        /* Overlong forms. */
        | ((back1 == 0xE0) & (byte < 0xA0))
        | ((back1 == 0xF0) & (byte < 0x90))
        /* Surrogates, and points past U+10FFFF. */
        | ((back1 == 0xED) & (byte > 0x9F)) | ((back1 == 0xF4) & (byte > 0x8F)));
}

/* The same for a block that overhangs the text, as if NULs lay around it. */
static vector_flags edge_flaws(struct span text, size_t offset)
{
    char padded[LOOK_BACK + VECTOR_SIZE] = "";
    size_t before = size_min(offset, LOOK_BACK);
    struct span part = span_head(span_skip(text, offset - before), before + VECTOR_SIZE);
    memcpy(padded + LOOK_BACK - before, part.data, part.size);
    return block_flaws(padded + LOOK_BACK);
}

bool utf8_is_valid(struct span text)
{
    if (text.size == 0)
        return true;
    vector_flags flaws = edge_flaws(text, 0);
    size_t offset = VECTOR_SIZE;
    for (; offset + VECTOR_SIZE <= text.size; offset += VECTOR_SIZE)
        flaws |= block_flaws(text.data + offset);
    if (offset <= text.size)
        flaws |= edge_flaws(text, offset);
    return !vector_any(flaws);
}

size_t utf8_whole_size(struct span text)
{
    for (size_t back = 1; back <= size_min(LOOK_BACK, text.size); back++) {
        char byte = text.data[text.size - back];
        if (!utf8_is_continuation(byte))
            return sequence_size(byte) > back ? text.size - back : text.size;
    }
    return text.size;
}
