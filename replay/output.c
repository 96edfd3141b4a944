#include "replay/output.h"

#include "common/memory.h"
#include "common/text.h"
#include "common/utf8.h"

#include <stdarg.h>
#include <stdio.h>

/* The longest name of a tool that MCP recommends. */
#define COLUMN_BRIEF ((size_t)128)

#define PIECE_SIZE (64 * KIB)

static bool wants_colour(void)
{
    static _Atomic enum {
        UNKNOWN,
        YES,
        NO
    } wanted;
    if (wanted == UNKNOWN) {
        const char *refusal = getenv("NO_COLOR");
        const char *terminal = getenv("TERM");
        bool refused = (refusal && *refusal) || (terminal && strcmp(terminal, "dumb") == 0);
        wanted = !refused && isatty(STDOUT_FILENO) ? YES : NO;
    }
    return wanted == YES;
}

void output_append_toned(struct buffer *out, enum tone tone, const char *words)
{
    static const int codes[] = {
        [TONE_GOOD] = 32, [TONE_DOUBT] = 33, [TONE_BAD] = 31, [TONE_FAINT] = 2, [TONE_STRONG] = 1,
    };
    if (tone != TONE_PLAIN && wants_colour())
        buffer_format(out, "\033[%dm%s\033[0m", codes[tone], words);
    else
        buffer_append_string(out, words);
}

void output_append_spaces(struct buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), ' ', count);
    out->size += count;
}

void output_append_value(struct buffer *out, const struct json *value, size_t limit)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    bool is_text = json_is(value, JSON_STRING);
    text_append_brief(out, is_text ? json_text(value, &scratch) : json_source(value), limit);
}

void output_append_column(struct buffer *out, const struct json *value, size_t width)
{
    size_t start = out->size;
    output_append_value(out, value, COLUMN_BRIEF);
    output_append_spaces(out, width - size_min(width, out->size - start) + 2);
}

void output_append_command(struct buffer *out, const struct json *words, size_t limit)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t start = out->size;
    JSON_EACH (item, json_is(words, JSON_ARRAY) ? words : NULL) {
        if (out->size > start)
            buffer_append_byte(out, ' ');
        struct span word = json_text(item, &scratch);
        size_t room = limit - size_min(limit, out->size - start);
        if (word.size > room || room == 0) {
            text_append_safe(out, span_head(word, utf8_whole_size(span_head(word, room))));
            buffer_append_string(out, "…");
            return;
        }
        text_append_shell_word(out, word);
    }
}

void output_append_indented(struct buffer *out, const char *indent, struct span text)
{
    for (struct span line; span_split(&text, '\n', &line);) {
        buffer_append_string(out, indent);
        text_append_safe_lines(out, line);
        buffer_append_byte(out, '\n');
    }
}

/* JSON escapes exactly what text for people spells out, so the two cannot drift apart. */
static bool is_spelled_out(struct span character, struct buffer *scratch)
{
    scratch->size = 0;
    text_append_safe(scratch, character);
    return !span_equals(buffer_span(scratch), character);
}

static void append_escape(struct buffer *out, uint32_t point)
{
    if (point > 0xFFFF)
        buffer_format(out, "\\u%04x\\u%04x", 0xD7C0 + (point >> 10), 0xDC00 | (point & 0x3FF));
    else
        buffer_format(out, "\\u%04x", point);
}

void output_escape_json(struct buffer *out, struct span json)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    for (;;) {
        size_t plain = 0;
        while (plain < json.size && (unsigned char)json.data[plain] < 0x7F)
            plain++;
        buffer_append(out, span_head(json, plain));
        json = span_skip(json, plain);
        if (json.size == 0)
            return;

        uint32_t point;
        struct span character = span_head(json, utf8_decode(json, &point));
        if (character.size == 0)
            append_escape(out, UTF8_REPLACEMENT);
        else if (is_spelled_out(character, &scratch))
            append_escape(out, point);
        else
            buffer_append(out, character);
        json = span_skip(json, character.size ? character.size : 1);
    }
}

void output_text(struct buffer *text)
{
    if (text->size > 0)
        fwrite(text->data, 1, text->size, stdout);
    buffer_clear(text);
}

void output_json_part(struct json_writer *writer)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    for (struct span rest = buffer_span(writer->out); rest.size > 0;) {
        struct span piece = span_head(rest, PIECE_SIZE);
        piece.size = piece.size < rest.size ? utf8_whole_size(piece) : piece.size;
        output_escape_json(&text, piece);
        output_text(&text);
        rest = span_skip(rest, piece.size);
    }
    buffer_clear(writer->out);
}

void output_json(struct json_writer *writer)
{
    json_end_line(writer);
    output_json_part(writer);
}

void output_warn(const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list values;
    va_start(values, format);
    if (vasprintf(&text, format, values) < 0)
        memory_fail();
    va_end(values);

    AUTO(buffer_free) struct buffer safe = { 0 };
    text_append_safe(&safe, span_of(text));
    fprintf(stderr, "bellglass: %s\n", buffer_string(&safe));
}
