#include "replay/gaps/amend.h"

#include "common/memory.h"
#include "replay/layout.h"
#include "replay/policy/editor.h"

static const struct json *last_of(const struct json *container)
{
    const struct json *last = NULL;
    JSON_EACH (item, container)
        last = item;
    return last;
}

static bool starts_line(const char *bracket)
{
    while (bracket[-1] == ' ' || bracket[-1] == '\t')
        bracket--;
    return bracket[-1] == '\n' || bracket[-1] == '\r';
}

/* The text that goes right before a list's closing bracket, with the file's own line ends. */
static void append_items(struct buffer *out, const struct editor *editor, const char *bracket,
                         const struct json *items)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    JSON_EACH (item, items) {
        buffer_append_string(&text, text.size > 0 ? "," : "");
        layout_start_line(&text, 2);
        layout_append(&text, item, 2);
    }
    layout_start_line(&text, 1);
    bool has_crlf = span_contains(buffer_span(&editor->text), span_of("\r\n"));
    for (size_t i = starts_line(bracket) ? strlen("\n  ") : 0; i < text.size; i++) {
        buffer_append_string(out, has_crlf && text.data[i] == '\n' ? "\r" : "");
        buffer_append_byte(out, text.data[i]);
    }
}

/* Takes the edited text if it is sound. */
static bool take_edits(struct editor *editor, struct buffer *file)
{
    AUTO(defects_free) struct defects ignored = { 0 };
    AUTO(config_free) struct config config = { 0 };
    AUTO(buffer_free) struct buffer edited = { 0 };
    editor_write(editor, &edited);
    if (!config_parse(&config, "", buffer_span(&edited), &ignored))
        return false;
    buffer_clear(file);
    buffer_append(file, buffer_span(&edited));
    return true;
}

static void provide_list(struct buffer *file, const char *key)
{
    AUTO(defects_free) struct defects ignored = { 0 };
    AUTO(editor_free) struct editor editor = { 0 };
    AUTO_FREE char *member = string_format("\"%s\": []", key);
    if (!editor_parse(&editor, "", buffer_span(file), &ignored))
        return;
    const struct json *root = editor.config.root;
    if (json_member(root, key) || !json_first(root))
        return;
    editor_add_after(&editor, root, last_of(root), span_of(member));
    take_edits(&editor, file);
}

static bool extend_list(struct buffer *file, const char *key, const struct json *items,
                        const char *comma)
{
    AUTO(defects_free) struct defects ignored = { 0 };
    AUTO(editor_free) struct editor editor = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    if (!editor_parse(&editor, "", buffer_span(file), &ignored))
        return false;
    const struct json *list = json_member(editor.config.root, key), *last = last_of(list);
    if (!json_is(list, JSON_ARRAY))
        return false;
    const char *bracket = list->data + list->size - 1;
    if (last)
        editor_insert(&editor, last->data + last->size, span_of(comma));
    append_items(&text, &editor, bracket, items);
    editor_insert(&editor, bracket, buffer_span(&text));
    return take_edits(&editor, file);
}

bool amend_list(struct buffer *file, const char *key, const struct json *items)
{
    if (!json_first(items))
        return true;
    provide_list(file, key);

    /* The tokens do not show whether the list has a trailing comma already. */
    return extend_list(file, key, items, ",") || extend_list(file, key, items, "");
}
