#include "replay/policy/pinned.h"

#include "common/memory.h"
#include "replay/policy/editor.h"
#include "replay/policy/readable.h"

/* Right after the last item, and so before any comma or comment that follows it. */
static const char *end_of_items(const struct json *container)
{
    const struct json *last = NULL;
    JSON_EACH (item, container)
        last = json_is(container, JSON_OBJECT) ? json_value_of(item) : item;
    return last ? last->data + last->size : container->data + 1;
}

void policy_append_pinned(struct buffer *out, const struct pin_entry *pin)
{
    AUTO_FREE char *name = readable_quote(pin->name);
    buffer_format(out, "{ \"name\": %s, \"pin\": \"%s\" }", name,
                  digest_format(&pin->digest).named);
}

static void pin_in_place(struct editor *editor, const struct json *entry,
                         const struct pin_entry *pin)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    const struct json *old = json_is(entry, JSON_STRING) ? entry : json_member(entry, "pin");
    if (old == entry)
        policy_append_pinned(&text, pin);
    else
        buffer_format(&text, "%s\"%s\"",
                      old ? "" : ", \"pin\": ", digest_format(&pin->digest).named);
    if (old)
        editor_replace(editor, old, buffer_span(&text));
    else
        editor_insert(editor, end_of_items(entry), buffer_span(&text));
}

/* Appends to `added` an entry for each tool that the list does not name. */
static void edit_list(struct editor *editor, const struct json *tools,
                      const struct pin_entries *pins, const char *line_end, struct buffer *added)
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
    bool needs_comma = json_first(tools);
    for (size_t i = 0; i < pins->count; i++) {
        if (done[i])
            continue;
        buffer_format(added, "%s%s    ", needs_comma ? "," : "", line_end);
        policy_append_pinned(added, &pins->items[i]);
        needs_comma = true;
    }
}

void policy_edit_pins(struct span text, const struct pin_entries *pins, struct buffer *out)
{
    AUTO(defects_free) struct defects ignored = { 0 };
    AUTO(editor_free) struct editor editor = { 0 };
    AUTO(buffer_free) struct buffer added = { 0 };
    if (editor_parse(&editor, "", text, &ignored)) {
        const struct json *root = editor.config.root, *tools = json_member(root, "tools");
        const char *line_end = span_contains(text, span_of("\r\n")) ? "\r\n" : "\n";
        if (!tools)
            buffer_format(&added, "%s%s  \"tools\": [", json_first(root) ? "," : "", line_end);
        edit_list(&editor, tools, pins, line_end, &added);
        if (!tools)
            buffer_format(&added, "%s  ]", line_end);
        editor_insert(&editor, end_of_items(tools ? tools : root), buffer_span(&added));
    }
    editor_write(&editor, out);
}
