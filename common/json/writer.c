#include "common/json/writer.h"

#include "common/json/scan.h"
#include "common/utf8.h"

#include <math.h>
#include <sodium.h>

/* Text is escaped in pieces, so that the room set aside for the worst case stays small. */
#define PIECE_SIZE (4 * KIB)

/* Below this size, one look at each byte beats a check of UTF-8 and a search for escapes. */
#define WORD_MAX ((size_t)32)

static char *write_escape(char *to, unsigned char byte)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't',
    };
    *to++ = '\\';
    if (letters[byte]) {
        *to++ = letters[byte];
        return to;
    }
    const char unit[] = { 'u', '0', '0', (char)('0' + byte / 16), "0123456789abcdef"[byte % 16] };
    return mempcpy(to, unit, sizeof(unit));
}

static char *write_escaped(char *to, struct span text)
{
    const char *at = text.data, *end = at + text.size;
    while ((size_t)(end - at) >= VECTOR_SIZE) {
        vector_bytes bytes = vector_load(at);
        vector_store(to, bytes);
        if (!vector_any(json_stops(bytes))) {
            at += VECTOR_SIZE;
            to += VECTOR_SIZE;
            continue;
        }
        size_t plain = vector_first(json_stops(bytes));
        to = write_escape(to + plain, (unsigned char)at[plain]);
        at += plain + 1;
    }
    for (; at < end; at++) {
        if (json_is_stop(*at))
            to = write_escape(to, (unsigned char)*at);
        else
            *to++ = *at;
    }
    return to;
}

/* Takes what was written, in room that buffer_reserve gave, into the buffer. */
static void keep_up_to(struct buffer *out, const char *end)
{
    out->size = (size_t)(end - out->data);
}

static void append_valid(struct buffer *out, struct span text)
{
    for (; text.size > 0; text = span_skip(text, PIECE_SIZE)) {
        struct span piece = span_head(text, PIECE_SIZE);
        keep_up_to(out, write_escaped(buffer_reserve(out, JSON_UNIT_SIZE * piece.size), piece));
    }
}

/* A lone surrogate, as json_decode leaves it, is one bad character and not three. */
static size_t invalid_size(struct span text)
{
    bool surrogate = text.size >= 3 && span_starts_with(text, "\xED")
        && ((unsigned char)text.data[1] & 0xE0) == 0xA0 && utf8_is_continuation(text.data[2]);
    return surrogate ? 3 : 1;
}

static void append_quoted(struct buffer *out, struct span text)
{
    bool all_valid = utf8_is_valid(text);
    buffer_append_byte(out, '"');
    while (text.size > 0) {
        size_t valid = all_valid ? text.size : utf8_valid_prefix(text);
        append_valid(out, span_head(text, valid));
        text = span_skip(text, valid);
        if (text.size > 0)
            utf8_append(out, UTF8_REPLACEMENT);
        text = span_skip(text, invalid_size(text));
    }
    buffer_append_byte(out, '"');
}

/* Most keys and values are short words that need no escape. False, and nothing, for any other. */
static inline bool append_word(struct buffer *out, const char *word)
{
    static const bool ends_word[256] = {
        [0 ... ' ' - 1] = true, ['"'] = true, ['\\'] = true, [0x80 ... 0xFF] = true
    };
    char *to = buffer_reserve(out, WORD_MAX + 2);
    size_t size = 0;
    for (; size < WORD_MAX && !ends_word[(unsigned char)word[size]]; size++)
        to[1 + size] = word[size];
    if (word[size] != '\0')
        return false;
    to[0] = to[1 + size] = '"';
    out->size += size + 2;
    return true;
}

static inline void append_string(struct buffer *out, const char *string)
{
    if (!append_word(out, string))
        append_quoted(out, span_of(string));
}

void json_put_key(struct json_writer *writer, struct span key)
{
    json_put_text(writer, NULL, key);
    buffer_append_byte(writer->out, ':');
    writer->after_value = false;
}

static void begin_value(struct json_writer *writer, const char *key)
{
    struct buffer *out = writer->out;
    if (writer->after_value)
        buffer_append_byte(out, ',');
    writer->after_value = true;
    if (key) {
        append_string(out, key);
        buffer_append_byte(out, ':');
    }
}

static void open_container(struct json_writer *writer, const char *key, char bracket)
{
    begin_value(writer, key);
    buffer_append_byte(writer->out, bracket);
    writer->after_value = false;
}

static void close_container(struct json_writer *writer, char bracket)
{
    buffer_append_byte(writer->out, bracket);
    writer->after_value = true;
}

void json_open_object(struct json_writer *writer, const char *key)
{
    open_container(writer, key, '{');
}

void json_close_object(struct json_writer *writer)
{
    close_container(writer, '}');
}

void json_open_array(struct json_writer *writer, const char *key)
{
    open_container(writer, key, '[');
}

void json_close_array(struct json_writer *writer)
{
    close_container(writer, ']');
}

void json_put_source(struct json_writer *writer, const char *key, struct span source)
{
    begin_value(writer, key);
    buffer_append(writer->out, source);
}

void json_put_null(struct json_writer *writer, const char *key)
{
    json_put_source(writer, key, span_of("null"));
}

void json_put_boolean(struct json_writer *writer, const char *key, bool value)
{
    json_put_source(writer, key, span_of(value ? "true" : "false"));
}

/* Writes the magnitude with a point before its last `decimals` digits, which are at most 19. */
static inline void append_number(struct buffer *out, bool negative, uint64_t magnitude,
                                 int decimals)
{
    /* Digits come last first. They are then moved as one piece, whose size is a constant. */
    enum {
        ROOM = 24
    };
    char digits[2 * ROOM];
    char *start = digits + ROOM;
    for (int place = 1; place <= decimals; place++, magnitude /= 10)
        *--start = (char)('0' + magnitude % 10);
    if (decimals > 0)
        *--start = '.';
    do {
        *--start = (char)('0' + magnitude % 10);
    } while ((magnitude /= 10) > 0);
    if (negative)
        *--start = '-';
    memcpy(buffer_reserve(out, ROOM), start, ROOM);
    out->size += (size_t)(digits + ROOM - start);
}

void json_put_integer(struct json_writer *writer, const char *key, int64_t value)
{
    begin_value(writer, key);
    append_number(writer->out, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

void json_put_decimal(struct json_writer *writer, const char *key, double value, int digits)
{
    static const double powers[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };

    begin_value(writer, key);
    /* The product is off by under 0.0001, so only one that is nearly a tie needs exact digits. */
    double scaled = (size_t)digits < COUNT(powers) ? fabs(value) * powers[digits] : INFINITY;
    uint64_t whole = scaled < 1e12 ? (uint64_t)scaled : 0;
    double fraction = scaled - (double)whole;
    if (fraction < 1 && fabs(fraction - 0.5) > 0.001)
        append_number(writer->out, signbit(value), whole + (fraction > 0.5), digits);
    else
        buffer_format(writer->out, "%.*f", digits, value);
}

void json_put_text(struct json_writer *writer, const char *key, struct span text)
{
    begin_value(writer, key);
    append_quoted(writer->out, text);
}

void json_put_string(struct json_writer *writer, const char *key, const char *string)
{
    begin_value(writer, key);
    if (string)
        append_string(writer->out, string);
    else
        buffer_append_string(writer->out, "null");
}

void json_put_list(struct json_writer *writer, const char *key, const struct list *list)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < list->count; i++)
        json_put_string(writer, NULL, list->items[i]);
    json_close_array(writer);
}

void json_put_base64(struct json_writer *writer, const char *key, struct span bytes)
{
    json_put_source(writer, key, span_of("\""));
    size_t size = sodium_base64_encoded_len(bytes.size, sodium_base64_VARIANT_ORIGINAL);
    sodium_bin2base64(buffer_reserve(writer->out, size), size, (const unsigned char *)bytes.data,
                      bytes.size, sodium_base64_VARIANT_ORIGINAL);
    writer->out->size += size - 1;
    buffer_append_byte(writer->out, '"');
}

void json_put_bytes(struct json_writer *writer, const char *key, struct span bytes)
{
    if (utf8_is_valid(bytes)) {
        json_put_text(writer, key, bytes);
        return;
    }
    char sibling[JSON_SIBLING_MAX];
    json_put_base64(writer, json_base64_sibling(key, sibling), bytes);
}

/* Recursion is as deep as the reader allows, and no deeper. */
static void put_value(struct json_writer *writer, const char *key, const struct json *value,
                      struct buffer *scratch)
{
    bool is_object = json_is(value, JSON_OBJECT);
    if (!value) {
        json_put_null(writer, key);
    } else if (is_object || json_is(value, JSON_ARRAY)) {
        open_container(writer, key, is_object ? '{' : '[');
        JSON_EACH (item, value) {
            if (is_object)
                json_put_key(writer, json_text(item, scratch));
            put_value(writer, NULL, is_object ? json_value_of(item) : item, scratch);
        }
        close_container(writer, is_object ? '}' : ']');
    } else if (value->escaped) {
        json_put_text(writer, key, json_text(value, scratch));
    } else {
        json_put_source(writer, key, json_source(value));
    }
}

void json_put_value(struct json_writer *writer, const char *key, const struct json *value)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    put_value(writer, key, value, &scratch);
}

void json_end_line(struct json_writer *writer)
{
    buffer_append_byte(writer->out, '\n');
    writer->after_value = false;
}

void json_put_pairs(struct json_writer *writer, const char *key, const struct list *pairs)
{
    json_open_object(writer, key);
    for (size_t i = 0; i < pairs->count; i++) {
        struct span pair = span_of(pairs->items[i]);
        size_t key_size = strcspn(pair.data, "=");
        json_put_key(writer, span_head(pair, key_size));
        json_put_text(writer, NULL, span_skip(pair, key_size + 1));
    }
    json_close_object(writer);
}
