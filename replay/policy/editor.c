#include "replay/policy/editor.h"

#include "common/json/relax.h"
#include "common/json/scan.h"
#include "common/memory.h"
#include "common/utf8.h"
#include "replay/order.h"

#define BYTE_ORDER_MARK 0xFEFF

struct edit {
    struct span old; /* In the text. */
    struct buffer text;
    size_t order;
};

static const struct encoding {
    bool has_mark;
    bool is_wide;
    bool is_big_endian;
} encodings[] = {
    { false, false, false }, { true, false, false }, { true, true, false },
    { true, true, true },    { false, true, false }, { false, true, true },
};

static void append_point(struct buffer *out, struct encoding encoding, uint32_t point)
{
    if (!encoding.is_wide) {
        utf8_append(out, point);
    } else if (point > 0xFFFF) {
        append_point(out, encoding, 0xD800 | (point - 0x10000) >> 10);
        append_point(out, encoding, 0xDC00 | (point & 0x3FF));
    } else {
        buffer_append_byte(out, (char)(encoding.is_big_endian ? point >> 8 : point));
        buffer_append_byte(out, (char)(encoding.is_big_endian ? point : point >> 8));
    }
}

static void encode(struct span text, struct encoding encoding, struct buffer *out)
{
    if (encoding.has_mark)
        append_point(out, encoding, BYTE_ORDER_MARK);
    uint32_t point;
    for (size_t size; encoding.is_wide && (size = utf8_decode(text, &point));
         text = span_skip(text, size))
        append_point(out, encoding, point);
    buffer_append(out, text);
}

bool editor_parse(struct editor *editor, const char *name, struct span bytes,
                  struct defects *defects)
{
    *editor = (struct editor){ 0 };
    relax_encoding(bytes, &editor->text);
    if (!config_parse(&editor->config, name, bytes, defects))
        return false;
    for (; editor->encoding < COUNT(encodings); editor->encoding++) {
        AUTO(buffer_free) struct buffer again = { 0 };
        encode(buffer_span(&editor->text), encodings[editor->encoding], &again);
        if (span_equals(buffer_span(&again), bytes))
            return true;
    }
    return config_defect(&editor->config, NULL, "Save it as UTF-8.", "its encoding is damaged");
}

void editor_free(struct editor *editor)
{
    config_free(&editor->config);
    buffer_free(&editor->text);
    for (size_t i = 0; i < editor->edit_count; i++)
        buffer_free(&editor->edits[i].text);
    free(editor->edits);
    *editor = (struct editor){ 0 };
}

/* The strict copy has one space for each character of a comment. */
static const char *in_text(struct editor *editor, const char *place)
{
    const struct buffer *strict = &editor->config.text, *text = &editor->text;
    size_t wanted = (size_t)(place - strict->data);
    if (strict->size == text->size)
        return text->data + wanted;
    if (wanted < editor->strict_offset)
        editor->strict_offset = editor->text_offset = 0;
    while (editor->strict_offset < wanted) {
        editor->strict_offset++;
        bool is_inside = editor->strict_offset < strict->size
            && utf8_is_continuation(strict->data[editor->strict_offset]);
        do
            editor->text_offset++;
        while (!is_inside && editor->text_offset < text->size
               && utf8_is_continuation(text->data[editor->text_offset]));
    }
    return text->data + editor->text_offset;
}

static struct span text_between(struct editor *editor, const char *from, const char *to)
{
    const char *start = in_text(editor, from);
    return (struct span){ start, (size_t)(in_text(editor, to) - start) };
}

static struct buffer *add_edit(struct editor *editor, const char *from, const char *to)
{
    struct edit edit = { text_between(editor, from, to), { 0 }, editor->edit_count };
    *ARRAY_PUSH(editor->edits, editor->edit_count) = edit;
    return &editor->edits[edit.order].text;
}

void editor_insert(struct editor *editor, const char *place, struct span text)
{
    buffer_append(add_edit(editor, place, place), text);
}

void editor_replace(struct editor *editor, const struct json *token, struct span text)
{
    buffer_append(add_edit(editor, token->data, token->data + token->size), text);
}

static const char *end_of(const struct json *container, const struct json *item)
{
    const struct json *value = json_is(container, JSON_OBJECT) ? json_value_of(item) : item;
    return value->data + value->size;
}

/* A comma, and then the item's line end and indent if it starts a line, or else a space. */
static void append_separator(struct editor *editor, const struct json *item, struct buffer *out)
{
    const char *end = in_text(editor, item->data), *start = end;
    while (start[-1] == ' ' || start[-1] == '\t')
        start--;
    bool starts_line = start[-1] == '\n' || start[-1] == '\r';
    if (starts_line)
        start -= start[-1] == '\n' && start[-2] == '\r' ? 2 : 1;
    buffer_append_byte(out, ',');
    buffer_append(out, starts_line ? (struct span){ start, (size_t)(end - start) } : span_of(" "));
}

void editor_prepend(struct editor *editor, const struct json *container, const struct list *items)
{
    const struct json *first = json_first(container);
    const char *place = first ? first->data : container->data + 1;
    struct buffer *text = add_edit(editor, place, place);
    for (size_t i = 0; i < items->count; i++) {
        buffer_append_string(text, items->items[i]);
        if (first)
            append_separator(editor, first, text);
        else if (i + 1 < items->count)
            buffer_append_string(text, ", ");
    }
}

void editor_add_after(struct editor *editor, const struct json *container, const struct json *item,
                      struct span text)
{
    struct buffer *added = add_edit(editor, end_of(container, item), end_of(container, item));
    append_separator(editor, item, added);
    buffer_append(added, text);
}

/* `gap` lies between tokens, so a slash in it starts a comment. */
static void keep_comments(struct span gap, struct buffer *out)
{
    while (gap.size > 0) {
        size_t size = 1;
        if (span_starts_with(gap, "/*")) {
            size =
                (size_t)((const char *)memmem(gap.data + 2, gap.size - 2, "*/", 2) - gap.data) + 2;
        } else if (span_starts_with(gap, "//")) {
            while (size < gap.size && gap.data[size - 1] != '\n' && gap.data[size - 1] != '\r')
                size++;
            while (size < gap.size && json_is_space(gap.data[size]))
                size++;
        }
        if (gap.data[0] == '/')
            buffer_append(out, span_head(gap, size));
        gap = span_skip(gap, size);
    }
}

static void remove_range(struct editor *editor, const struct json *first, const char *from,
                         const char *to)
{
    struct buffer *kept = add_edit(editor, from, to);
    const struct json *end = editor->config.root + editor->config.root->extent;
    for (const struct json *token = first; token < end && token->data < to; token++) {
        if (json_is(token, JSON_ARRAY) || json_is(token, JSON_OBJECT))
            continue;
        keep_comments(text_between(editor, from, token->data), kept);
        from = token->data + token->size;
    }
    keep_comments(text_between(editor, from, to), kept);
}

void editor_remove(struct editor *editor, const struct json *container, const struct json *first,
                   const struct json *last)
{
    const struct json *previous = NULL, *next = json_next(container, last);
    JSON_EACH (item, container)
        previous = item < first ? item : previous;
    const char *inside = container->data + 1, *close = container->data + container->size - 1;
    const char *end = end_of(container, last);
    if (previous)
        remove_range(editor, first, end_of(container, previous), end);
    else if (next)
        remove_range(editor, first, first->data, next->data);
    else if (first->data == inside
             && !span_starts_with(span_trim(text_between(editor, end, close)), ","))
        remove_range(editor, first, inside, end);
    else
        remove_range(editor, first, inside, close); /* It has been laid out afresh since. */
}

static int compare_edits(const void *a, const void *b)
{
    const struct edit *first = a, *second = b;
    return ORDER(first->old.data, second->old.data) ?: ORDER(first->order, second->order);
}

void editor_write(struct editor *editor, struct buffer *out)
{
    AUTO(buffer_free) struct buffer edited = { 0 };
    struct span rest = buffer_span(&editor->text);
    if (editor->edit_count > 1)
        qsort(editor->edits, editor->edit_count, sizeof(*editor->edits), compare_edits);
    for (size_t i = 0; i < editor->edit_count; i++) {
        const struct edit *edit = &editor->edits[i];
        size_t before = (size_t)(edit->old.data - rest.data);
        buffer_append(&edited, span_head(rest, before));
        buffer_append(&edited, buffer_span(&edit->text));
        rest = span_skip(rest, before + edit->old.size);
    }
    buffer_append(&edited, rest);
    encode(buffer_span(&edited), encodings[editor->encoding % COUNT(encodings)], out);
}
