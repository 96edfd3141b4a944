#include "common/json/relax.h"

#include "common/json/scan.h"
#include "common/utf8.h"

static uint32_t unit_at(struct span bytes, size_t at, bool big_endian)
{
    const unsigned char *pair = (const unsigned char *)bytes.data + at;
    return (uint32_t)(pair[!big_endian] << 8 | pair[big_endian]);
}

/* A lone surrogate stays invalid, so that the reader reports where it is. */
static void append_utf16(struct span bytes, bool big_endian, struct buffer *out)
{
    for (size_t at = 0; at + 2 <= bytes.size; at += 2) {
        uint32_t point = unit_at(bytes, at, big_endian);
        uint32_t low = at + 4 <= bytes.size ? unit_at(bytes, at + 2, big_endian) : 0;
        if ((point & 0xFC00) == 0xD800 && (low & 0xFC00) == 0xDC00) {
            point = utf16_join(point, low);
            at += 2;
        }
        utf8_append(out, point);
    }
}

static bool is_little_endian(struct span bytes)
{
    return span_starts_with(bytes, "\xFF\xFE") || bytes.data[1] == '\0';
}

bool relax_is_utf16(struct span bytes)
{
    return bytes.size >= 2 && bytes.size % 2 == 0
        && (is_little_endian(bytes) || span_starts_with(bytes, "\xFE\xFF")
            || bytes.data[0] == '\0');
}

void relax_encoding(struct span bytes, struct buffer *out)
{
    if (relax_is_utf16(bytes))
        append_utf16(bytes, !is_little_endian(bytes), out);
    else
        buffer_append(out, bytes);
    if (span_starts_with(buffer_span(out), UTF8_MARK))
        buffer_consume(out, strlen(UTF8_MARK));
}

void relax_text(struct span bytes, struct buffer *out)
{
    relax_encoding(bytes, out);
    struct span rest = buffer_span(out);
    for (char *at; (at = memchr(rest.data, '\r', rest.size));) {
        rest = span_skip(rest, (size_t)(at + 1 - rest.data));
        *at = span_starts_with(rest, "\n") ? '\r' : '\n';
    }
}

/* A string ends with its line, so that one torn line of JSON Lines does not spoil the next. */
static size_t string_size(struct span rest)
{
    size_t size = 1;
    while (size < rest.size && rest.data[size] != '"' && rest.data[size] != '\n')
        size +=
            rest.data[size] == '\\' && !span_starts_with(span_skip(rest, size + 1), "\n") ? 2 : 1;
    return size_min(size + 1, rest.size);
}

/* 0 where no whole comment starts here. A stray byte-order mark counts as one. */
static size_t comment_size(struct span rest)
{
    size_t size = 0;
    if (span_starts_with(rest, "//")) {
        while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r')
            size++;
    } else if (span_starts_with(rest, "/*")) {
        const char *end = memmem(rest.data + 2, rest.size - 2, "*/", 2);
        size = end ? (size_t)(end - rest.data) + 2 : 0;
    } else if (span_starts_with(rest, UTF8_MARK)) {
        size = strlen(UTF8_MARK);
    }
    return size;
}

/* Writes one space for each character, so that columns hold. Returns how many it wrote. */
static size_t blank(struct span comment, char *out)
{
    size_t size = 0;
    for (size_t i = 0; i < comment.size; i++)
        if (!utf8_is_continuation(comment.data[i]))
            out[size++] = (char)(json_is_space(comment.data[i]) ? comment.data[i] : ' ');
    return size;
}

void relax_syntax(struct buffer *text)
{
    struct span rest = buffer_span(text);
    char *comma = NULL; /* After a value, with nothing but white space since. */
    char last = '[';
    for (text->size = 0; rest.size > 0;) {
        char *out = text->data + text->size;
        char byte = rest.data[0];
        size_t size = comment_size(rest);
        if (size > 0) {
            text->size += blank(span_head(rest, size), out);
        } else {
            /* A slash that starts no comment is a flaw. What follows it is left for the reader. */
            size = byte == '"' ? string_size(rest) : byte == '/' ? rest.size : 1;
            memmove(out, rest.data, size);
            text->size += size;
            if (comma && (byte == ']' || byte == '}'))
                *comma = ' ';
            if (!json_is_space(byte)) {
                comma = byte == ',' && !span_has(span_of("[{,:"), last) ? out : NULL;
                last = byte;
            }
        }
        rest = span_skip(rest, size);
    }
}
