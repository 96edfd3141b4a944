/* A result in the terminal. */
#include "replay/member.h"
#include "replay/output.h"
#include "replay/select/result.h"
#include "replay/select/view.h"
#include "replay/spans.h"

#define COLUMNS_MAX ((size_t)12)
#define NAME_BRIEF ((size_t)64)
#define PROMPT_BRIEF ((size_t)100)
#define DETAIL_BRIEF ((size_t)300)

static void append_member(struct buffer *out, const char *before, const struct json *object,
                          const char *key, size_t limit)
{
    buffer_append_string(out, before);
    output_append_value(out, json_member(object, key), limit);
}

/* In characters, as it is shown. */
static size_t width_of(const struct json *text)
{
    AUTO(buffer_free) struct buffer shown = { 0 };
    output_append_value(&shown, text, NAME_BRIEF);
    return span_count_characters(buffer_span(&shown));
}

static const struct json *cell_of(const struct json *row, size_t column)
{
    return json_element(json_member(row, "cells"), column - 1);
}

static const struct json *text_of(const struct json *row, size_t column)
{
    if (json_is(row, JSON_ARRAY))
        return json_element(row, column);
    return column ? json_member(cell_of(row, column), "text") : json_member(row, "name");
}

/* A row, or the heads. Names stand to the left, and figures to the right. */
static void append_row(struct buffer *out, const struct json *row, const size_t *widths,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO(buffer_free) struct buffer text = { 0 };
        int gap = (int)(widths[i] - width_of(text_of(row, i)));
        enum tone tone = json_is(row, JSON_ARRAY) ? TONE_FAINT : TONE_PLAIN;
        if (i > 0 && json_is_true(json_member(cell_of(row, i), "poor")))
            tone = TONE_DOUBT;
        output_append_value(&text, text_of(row, i), NAME_BRIEF);
        buffer_format(out, "%*s", i ? gap + 2 : 0, "");
        output_append_toned(out, tone, buffer_string(&text));
        buffer_format(out, "%*s", i ? 0 : gap, "");
    }
    buffer_append_byte(out, '\n');
}

static void append_table(struct buffer *out, const struct json *table)
{
    const struct json *heads = json_member(table, "heads");
    size_t widths[COLUMNS_MAX] = { 0 };
    size_t count = size_min(json_count(heads), COLUMNS_MAX);
    for (size_t i = 0; i < count; i++) {
        widths[i] = width_of(text_of(heads, i));
        JSON_EACH (row, json_member(table, "rows"))
            if (width_of(text_of(row, i)) > widths[i])
                widths[i] = width_of(text_of(row, i));
    }
    append_row(out, heads, widths, count);
    JSON_EACH (row, json_member(table, "rows"))
        append_row(out, row, widths, count);
}

static void append_notes(struct buffer *out, const struct json *notes)
{
    JSON_EACH (note, notes) {
        const struct json *names = json_member(note, "names");
        AUTO_FREE char *text = json_copy_text(json_member(note, "text"));
        output_append_toned(out, TONE_DOUBT, text);
        JSON_EACH (name, names) {
            buffer_append_string(out, name == json_first(names) ? " (" : ", ");
            output_append_value(out, name, NAME_BRIEF);
        }
        if (json_first(names))
            buffer_append_string(out, view_number(note, "more") > 0 ? ", …)" : ")");
        if (member_of_type(note, "detail", JSON_STRING))
            append_member(out, "\n  ", note, "detail", DETAIL_BRIEF);
        buffer_append_byte(out, '\n');
    }
}

static void append_cases(struct buffer *out, const struct json *item)
{
    append_member(out, ": ", item, "cases", NAME_BRIEF);
    append_member(out, " case", item, "s", NAME_BRIEF);
    buffer_append_byte(out, '\n');
}

static void append_mistakes(struct buffer *out, const struct json *model)
{
    if (json_is_true(json_member(model, "hasConfused")))
        buffer_append_string(out, "\nMost confused (expected → chosen)\n");
    JSON_EACH (pair, json_member(model, "confused")) {
        append_member(out, "  ", pair, "expected", NAME_BRIEF);
        append_member(out, " → ", pair, "chosen", NAME_BRIEF);
        append_cases(out, pair);
        JSON_EACH (example, member_list(pair, "examples")) {
            append_member(out, "    ", example, "id", NAME_BRIEF);
            append_member(out, "  ", example, "prompt", PROMPT_BRIEF);
            if (json_member(example, "called"))
                append_member(out, " → ", example, "called", NAME_BRIEF);
            buffer_append_byte(out, '\n');
        }
    }
    if (json_is_true(json_member(model, "hasInvented")))
        buffer_append_string(out, "\nInvented arguments\n");
    JSON_EACH (invention, json_member(model, "invented")) {
        append_member(out, "  ", invention, "name", NAME_BRIEF);
        append_member(out, " in ", invention, "tool", NAME_BRIEF);
        append_cases(out, invention);
    }
    if (view_number(model, "moreInvented") > 0)
        buffer_format(out, "  And %.0f more, which --all shows.\n",
                      view_number(model, "moreInvented"));
}

static void append_model(struct buffer *out, const struct json *model)
{
    AUTO(buffer_free) struct buffer name = { 0 };
    append_member(&name, "", model, "name", NAME_BRIEF);
    buffer_append_byte(out, '\n');
    output_append_toned(out, TONE_STRONG, buffer_string(&name));
    append_member(out, ": the right choice in ", model, "right", NAME_BRIEF);
    append_member(out, " of ", model, "cases", NAME_BRIEF);
    buffer_append_string(out, " cases");
    if (json_is_true(json_member(model, "repeated"))) {
        append_member(out, ", from ", model, "answers", NAME_BRIEF);
        buffer_append_string(out, " answers");
    }
    buffer_append_byte(out, '\n');
    append_notes(out, json_member(model, "notes"));
    if (json_first(json_member(json_member(model, "tools"), "rows"))) {
        buffer_append_byte(out, '\n');
        append_table(out, json_member(model, "tools"));
    }
    if (view_number(model, "moreTools") > 0)
        buffer_format(out, "And %.0f more tools that fared no worse, which --all shows.\n",
                      view_number(model, "moreTools"));
    append_mistakes(out, model);
}

void select_result_append(struct buffer *out, const struct json *result, size_t tools_max)
{
    AUTO(document_free) struct document view = { 0 };
    struct json_writer writer = document_begin(&view);
    json_open_object(&writer, NULL);
    view_put(&writer, result, tools_max, NULL);
    json_close_object(&writer);
    document_parse(&view);
    append_table(out, json_member(view.root, "overview"));
    append_notes(out, json_member(view.root, "untested"));
    JSON_EACH (model, json_member(view.root, "models"))
        append_model(out, model);
}
