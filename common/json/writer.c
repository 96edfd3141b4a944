#include "common/json/writer.h"

#include "common/json/scan.h"
#include "common/utf8.h"

#include <sodium.h>
#include <stdio.h>

static void append_escape(struct buffer *out, unsigned char byte)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't',
    };
    if (letters[byte]) {
        buffer_append_byte(out, '\\');
        buffer_append_byte(out, letters[byte]);
    } else {
        buffer_format(out, "\\u%04x", byte);
    }
}

static void append_valid(struct buffer *out, struct span text)
{
    while (text.size > 0) {
        size_t plain = (size_t)(json_scan_plain(text.data, text.data + text.size) - text.data);
        buffer_append(out, span_head(text, plain));
        if (plain < text.size)
            append_escape(out, (unsigned char)text.data[plain]);
        text = span_skip(text, plain + 1);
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

void json_put_key(struct json_writer *writer, struct span key)
{
    json_put_text(writer, NULL, key);
    buffer_append_byte(writer->out, ':');
    writer->after_value = false;
}

static void begin_value(struct json_writer *writer, const char *key)
{
    if (writer->after_value)
        buffer_append_byte(writer->out, ',');
    writer->after_value = true;
    if (key) {
        append_quoted(writer->out, span_of(key));
        buffer_append_byte(writer->out, ':');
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

void json_put_integer(struct json_writer *writer, const char *key, int64_t value)
{
    char digits[20];
    size_t start = sizeof(digits);
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + rest % 10);
    } while ((rest /= 10) > 0);
    if (value < 0)
        digits[--start] = '-';
    json_put_source(writer, key, (struct span){ digits + start, sizeof(digits) - start });
}

void json_put_decimal(struct json_writer *writer, const char *key, double value, int digits)
{
    begin_value(writer, key);
    buffer_format(writer->out, "%.*f", digits, value);
}

void json_put_text(struct json_writer *writer, const char *key, struct span text)
{
    begin_value(writer, key);
    append_quoted(writer->out, text);
}

void json_put_string(struct json_writer *writer, const char *key, const char *string)
{
    if (string)
        json_put_text(writer, key, span_of(string));
    else
        json_put_null(writer, key);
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
    char sibling[64];
    snprintf(sibling, sizeof(sibling), "%sBase64", key);
    json_put_base64(writer, sibling, bytes);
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
