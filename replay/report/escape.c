#include "replay/report/escape.h"

#include "common/text.h"

#include <ctype.h>

/* XML 1.0 cannot hold these two, even as references. */
static size_t append_noncharacter(struct buffer *out, struct span text)
{
    if (!span_starts_with(text, "\xEF\xBF\xBE") && !span_starts_with(text, "\xEF\xBF\xBF"))
        return 0;
    buffer_append_string(out, text.data[2] == '\xBE' ? "\\u{fffe}" : "\\u{ffff}");
    return 3;
}

void escape_markup(struct buffer *out, struct span text)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
    };
    AUTO(buffer_free) struct buffer safe = { 0 };
    text_append_safe_lines(&safe, text);
    for (struct span rest = buffer_span(&safe); rest.size > 0;) {
        unsigned char byte = (unsigned char)rest.data[0];
        size_t spelled = append_noncharacter(out, rest);
        if (byte < COUNT(entities) && entities[byte])
            buffer_append_string(out, entities[byte]);
        else if (!spelled)
            buffer_append_byte(out, rest.data[0]);
        rest = span_skip(rest, spelled ? spelled : 1);
    }
}

/* The size of the \x1b or \u{202e} that a C string starts with, or 0. */
static size_t spelling_size(const char *text)
{
    static const char digits[] = "0123456789abcdef";
    if (strncmp(text, "\\x", 2) == 0)
        return strspn(text + 2, digits) >= 2 ? 4 : 0;
    size_t size = strncmp(text, "\\u{", 3) == 0 ? 3 + strspn(text + 3, digits) : 0;
    return size > 3 && text[size] == '}' ? size + 1 : 0;
}

void escape_html_marked(struct buffer *out, struct span text)
{
    AUTO(buffer_free) struct buffer escaped = { 0 };
    escape_markup(&escaped, text);
    for (const char *at = buffer_string(&escaped); *at;) {
        size_t size = spelling_size(at);
        if (size > 0)
            buffer_format(out, "<mark>%.*s</mark>", (int)size, at);
        else
            buffer_append_byte(out, *at);
        at += size ? size : 1;
    }
}

void escape_script_json(struct buffer *out, struct span json)
{
    for (const char *bracket; (bracket = memchr(json.data, '<', json.size));) {
        size_t size = (size_t)(bracket - json.data);
        buffer_append(out, span_head(json, size));
        buffer_append_string(out, "\\u003c");
        json = span_skip(json, size + 1);
    }
    buffer_append(out, json);
}

void escape_markdown(struct buffer *out, struct span text)
{
    AUTO(buffer_free) struct buffer safe = { 0 };
    text_append_safe(&safe, text);
    for (size_t i = 0; i < safe.size; i++) {
        if (span_has(span_of("\\`*_[]<>&|~#@!$"), safe.data[i]))
            buffer_append_byte(out, '\\');
        buffer_append_byte(out, safe.data[i]);
    }
}

/* A fence is longer than any run of backticks that it holds. */
static void append_fence(struct buffer *out, struct span text, size_t least)
{
    for (size_t i = 0, run = 0; i < text.size; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        least = run < least ? least : run + 1;
    }
    memset(buffer_reserve(out, least), '`', least);
    out->size += least;
}

static void append_block(struct buffer *out, struct span text)
{
    append_fence(out, text, 3);
    buffer_append_string(out, "\n  ");
    for (struct span line, rest = text; span_split(&rest, '\n', &line);) {
        text_append_safe_lines(out, line);
        buffer_append_string(out, "\n  ");
    }
    append_fence(out, text, 3);
}

void escape_markdown_code(struct buffer *out, struct span text)
{
    if (span_ends_with(text, "\n")) {
        append_block(out, text);
        return;
    }
    const char *padding = text.size == 0 || span_has(text, '`') ? " " : "";
    append_fence(out, text, 1);
    buffer_append_string(out, padding);
    text_append_safe(out, text);
    buffer_append_string(out, padding);
    append_fence(out, text, 1);
}

void escape_uri_path(struct buffer *out, struct span path)
{
    for (size_t i = 0; i < path.size; i++) {
        unsigned char byte = (unsigned char)path.data[i];
        if (isalnum(byte) || span_has(span_of(i > 0 ? "-._~/" : "-._~"), path.data[i]))
            buffer_append_byte(out, path.data[i]);
        else
            buffer_format(out, "%%%02X", byte);
    }
}
