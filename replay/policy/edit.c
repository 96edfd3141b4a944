#include "replay/policy/edit.h"

#include "common/json/reader.h"
#include "common/json/relax.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/utf8.h"

/* Tokens lie in a strict copy of the text, which has one space for each character of a comment. */
struct editor {
    struct span text; /* Of both, what has not been passed yet. */
    struct span strict;
    struct buffer *out;
    const char *line_end;
};

static bool starts_inside_character(struct span text)
{
    return text.size > 0 && utf8_is_continuation(text.data[0]);
}

/* Goes to a place in the strict copy, and gives the text that it has passed. */
static struct span pass_until(struct editor *editor, const char *place)
{
    struct span before = editor->text;
    while (editor->strict.data < place) {
        editor->strict = span_skip(editor->strict, 1);
        do
            editor->text = span_skip(editor->text, 1);
        while (starts_inside_character(editor->text) && !starts_inside_character(editor->strict));
    }
    return span_head(before, before.size - editor->text.size);
}

static void copy_until(struct editor *editor, const char *place)
{
    buffer_append(editor->out, pass_until(editor, place));
}

static void remove_token(struct editor *editor, const struct json *token)
{
    copy_until(editor, token->data);
    pass_until(editor, token->data + token->size);
}

/* Right after the last item, and so before any comma or comment that follows it. */
static bool go_to_end(struct editor *editor, const struct json *container)
{
    const struct json *last = NULL;
    JSON_EACH (item, container)
        last = json_is(container, JSON_OBJECT) ? json_value_of(item) : item;
    copy_until(editor, last ? last->data + last->size : container->data + 1);
    return last;
}

static void write_entry(struct editor *editor, const struct pin_entry *pin)
{
    buffer_append_string(editor->out, "{ \"name\": ");
    json_put_string(&(struct json_writer){ .out = editor->out }, NULL, pin->name);
    buffer_format(editor->out, ", \"pin\": \"%s\" }", digest_format(&pin->digest).named);
}

static void pin_in_place(struct editor *editor, const struct json *entry,
                         const struct pin_entry *pin)
{
    const struct json *old = json_member(entry, "pin");
    if (json_is(entry, JSON_STRING)) {
        remove_token(editor, entry);
        write_entry(editor, pin);
        return;
    }
    if (old)
        remove_token(editor, old);
    else
        go_to_end(editor, entry);
    buffer_format(editor->out, "%s\"%s\"",
                  old ? "" : ", \"pin\": ", digest_format(&pin->digest).named);
}

static void edit_list(struct editor *editor, const struct json *tools,
                      const struct pin_entries *pins)
{
    AUTO_FREE bool *done = memory_new(pins->count, sizeof(*done));
    JSON_EACH (entry, tools) {
        const struct json *name = json_is(entry, JSON_STRING) ? entry : json_member(entry, "name");
        for (size_t i = 0; i < pins->count; i++) {
            if (json_text_is(name, pins->items[i].name)) {
                pin_in_place(editor, entry, &pins->items[i]);
                done[i] = true;
                break;
            }
        }
    }
    bool needs_comma = tools && go_to_end(editor, tools);
    for (size_t i = 0; i < pins->count; i++) {
        if (done[i])
            continue;
        buffer_format(editor->out, "%s%s    ", needs_comma ? "," : "", editor->line_end);
        write_entry(editor, &pins->items[i]);
        needs_comma = true;
    }
}

void policy_edit_pins(struct span text, const struct pin_entries *pins, struct buffer *out)
{
    AUTO(buffer_free) struct buffer strict = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    buffer_append(&strict, text);
    relax_syntax(&strict);
    const struct json *root = json_parse(&reader, buffer_span(&strict));
    const struct json *tools = json_member(root, "tools");
    struct editor editor = { text, buffer_span(&strict), out,
                             span_contains(text, span_of("\r\n")) ? "\r\n" : "\n" };
    if (tools) {
        edit_list(&editor, tools, pins);
    } else if (root) {
        const char *comma = go_to_end(&editor, root) ? "," : "";
        buffer_format(out, "%s%s  \"tools\": [", comma, editor.line_end);
        edit_list(&editor, NULL, pins);
        buffer_format(out, "%s  ]", editor.line_end);
    }
    buffer_append(out, editor.text);
}
