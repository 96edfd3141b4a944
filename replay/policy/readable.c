#include "replay/policy/readable.h"

#include "common/memory.h"
#include "common/text.h"
#include "replay/output.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static void indent(struct buffer *out, size_t depth)
{
    buffer_format(out, "%*s", (int)(2 * depth), "");
}

void readable_comment(struct readable *file, const char *format, ...)
{
    char text[8 * KIB];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    indent(&file->waiting, file->depth);
    buffer_append_string(&file->waiting, text[0] ? "// " : "//");
    text_append_brief(&file->waiting, span_of(text), sizeof(text) / 2);
    buffer_append_byte(&file->waiting, '\n');
}

static void start_line(struct readable *file, size_t depth)
{
    if (file->text.size > 0)
        buffer_append_byte(&file->text, '\n');
    buffer_append(&file->text, buffer_span(&file->waiting));
    file->waiting.size = 0;
    indent(&file->text, depth);
}

static void start_item(struct readable *file, const char *key)
{
    if (file->after_value)
        buffer_append_byte(&file->text, ',');
    start_line(file, file->depth);
    if (key)
        buffer_format(&file->text, "\"%s\": ", key);
    file->after_value = true;
}

void readable_open(struct readable *file, const char *key, char bracket)
{
    start_item(file, key);
    buffer_append_byte(&file->text, bracket);
    file->depth++;
    file->after_value = false;
}

void readable_close(struct readable *file, char bracket)
{
    file->depth--;
    if (file->after_value || file->waiting.size > 0)
        start_line(file, file->depth);
    buffer_format(&file->text, file->depth > 0 ? "%c" : "%c\n", bracket);
    file->after_value = true;
}

void readable_source(struct readable *file, const char *key, struct span json)
{
    start_item(file, key);
    output_escape_json(&file->text, json);
}

char *readable_quote(const char *string)
{
    AUTO(buffer_free) struct buffer json = { 0 };
    AUTO(buffer_free) struct buffer safe = { 0 };
    json_put_string(&(struct json_writer){ .out = &json }, NULL, string);
    output_escape_json(&safe, buffer_span(&json));
    return span_copy(buffer_span(&safe));
}

void readable_string(struct readable *file, const char *key, const char *string)
{
    AUTO_FREE char *json = readable_quote(string);
    readable_source(file, key, span_of(json));
}

void readable_integer(struct readable *file, const char *key, int64_t number)
{
    AUTO_FREE char *json = string_format("%" PRId64, number);
    readable_source(file, key, span_of(json));
}

void readable_list(struct readable *file, const char *key, const struct list *list)
{
    if (list->count == 0)
        return;
    readable_open(file, key, '[');
    for (size_t i = 0; i < list->count; i++)
        readable_string(file, NULL, list->items[i]);
    readable_close(file, ']');
}

void readable_free(struct readable *file)
{
    buffer_free(&file->text);
    buffer_free(&file->waiting);
}
