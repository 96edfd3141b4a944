#include "replay/mutate/alter.h"

#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "replay/calls/masked.h"
#include "replay/order.h"

#include <inttypes.h>
#include <math.h>

struct edit {
    struct span cut;
    struct buffer text;
};

/* Edits of one text. They do not overlap. */
struct edits {
    struct edit *items;
    size_t count;
};

const char *alteration_name(enum alteration kind)
{
    static const char *const names[ALTER_NONE + 1] = {
        "drop-field",   "flip-boolean",  "shift-number",     "blank-string",
        "drop-record",  "repeat-record", "reorder-records",  "error-to-success",
        "answer-alike", "retype",        "success-to-error", "none",
    };
    return names[kind];
}

enum alteration alteration_of_value(const struct json *value)
{
    if (json_is(value, JSON_STRING))
        return json_text_is(value, "") ? ALTER_NONE : ALTER_BLANK_STRING;
    if (json_is(value, JSON_NUMBER))
        return ALTER_SHIFT_NUMBER;
    return json_is(value, JSON_BOOLEAN) ? ALTER_FLIP_BOOLEAN : ALTER_NONE;
}

static void append_shifted(const struct json *number, struct buffer *out)
{
    int64_t whole;
    if (json_to_integer(number, &whole) && whole < INT64_MAX) {
        buffer_format(out, "%" PRId64, whole + 1);
        return;
    }
    AUTO_FREE char *text = span_copy(json_source(number));
    double value = strtod(text, NULL);
    if (!isfinite(value))
        buffer_append_byte(out, '0');
    else /* Adding one to a large number would be lost in the rounding. */
        buffer_format(out, "%.15g", fabs(value) < 1e14 ? value + 1 : value / 2);
}

void alteration_append_value(enum alteration kind, const struct json *value, struct buffer *out)
{
    if (kind == ALTER_SHIFT_NUMBER)
        append_shifted(value, out);
    else if (kind == ALTER_FLIP_BOOLEAN)
        buffer_append_string(out, json_is_true(value) ? "false" : "true");
    else if (kind == ALTER_BLANK_STRING)
        buffer_append_string(out, "\"\"");
    else
        buffer_append_string(out, value->type >= JSON_ARRAY ? "0" : "[]");
}

static struct buffer *replace(struct edits *edits, const char *start, const char *end)
{
    struct edit *edit = ARRAY_PUSH(edits->items, edits->count);
    *edit = (struct edit){ .cut = { start, (size_t)(end - start) } };
    return &edit->text;
}

static const char *end_of(const struct json *value)
{
    return value->data + value->size;
}

static struct buffer *replace_value(struct edits *edits, const struct json *value)
{
    return replace(edits, value->data, end_of(value));
}

static int compare_edits(const void *left, const void *right)
{
    const char *a = ((const struct edit *)left)->cut.data;
    const char *b = ((const struct edit *)right)->cut.data;
    return ORDER(a, b);
}

/* Uses the edits up. */
static void apply(struct edits *edits, struct span text, struct buffer *out)
{
    if (edits->count > 1)
        qsort(edits->items, edits->count, sizeof(struct edit), compare_edits);
    for (size_t i = 0; i < edits->count; i++) {
        struct edit *edit = &edits->items[i];
        size_t kept = (size_t)(edit->cut.data - text.data);
        buffer_append(out, span_head(text, kept));
        buffer_append(out, buffer_span(&edit->text));
        text = span_skip(text, kept + edit->cut.size);
        buffer_free(&edit->text);
    }
    buffer_append(out, text);
    free(edits->items);
}

static bool changes_container(enum alteration kind)
{
    return kind == ALTER_DROP_FIELD || (kind >= ALTER_DROP_RECORD && kind <= ALTER_REORDER_RECORDS);
}

static struct span parent_of(struct span pointer)
{
    while (pointer.size > 0 && pointer.data[--pointer.size] != '/')
        continue;
    return pointer;
}

struct span alteration_reach(enum alteration kind, struct span pointer)
{
    return changes_container(kind) && kind != ALTER_DROP_FIELD ? parent_of(pointer) : pointer;
}

/* An item is an element, or a member's key. */
static void edit_item(struct edits *edits, const struct json *container, const struct json *value,
                      enum alteration kind)
{
    const struct json *item = value - json_is(container, JSON_OBJECT);
    const struct json *next = json_next(container, item);
    if (kind == ALTER_REPEAT_RECORD) {
        struct buffer *text = replace(edits, end_of(value), end_of(value));
        buffer_append_byte(text, ',');
        buffer_append(text, json_source(value));
    } else if (kind == ALTER_REORDER_RECORDS) {
        if (next) {
            buffer_append(replace_value(edits, value), json_source(next));
            buffer_append(replace_value(edits, next), json_source(value));
        }
    } else if (next) {
        replace(edits, item->data, next->data);
    } else {
        const char *start = item->data;
        while (item != json_first(container) && *start != ',')
            start--;
        replace(edits, start, end_of(value));
    }
}

static void edit_place(struct edits *edits, const struct json *root, enum alteration kind,
                       struct span pointer)
{
    const struct json *value = json_at(root, pointer);
    if (!value)
        return;
    if (!changes_container(kind)) {
        alteration_append_value(kind, value, replace_value(edits, value));
        return;
    }
    if (value != root)
        edit_item(edits, json_at(root, parent_of(pointer)), value, kind);
}

static void replace_text(struct edits *edits, const struct json *string, struct span text)
{
    json_put_text(&(struct json_writer){ .out = replace_value(edits, string) }, NULL, text);
}

/* Appends a text block's new text. `parsed` is NULL where the old one is no JSON. */
static void append_altered(const struct json *parsed, struct span text, enum alteration kind,
                           struct span pointer, struct buffer *out)
{
    struct edits edits = { 0 };
    if (!parsed) {
        buffer_append_string(out, kind == ALTER_RETYPE ? "[]" : "");
        return;
    }
    edit_place(&edits, parsed, kind, pointer);
    apply(&edits, text, out);
}

static void edit_twin(struct edits *edits, const struct json *content, const struct twin *twin,
                      enum alteration kind, struct span pointer)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct span own = buffer_span(&twin->pointer);
    bool is_own = span_equals(pointer, own);
    if (is_own && changes_container(kind) && kind != ALTER_DROP_FIELD) {
        edit_item(edits, content, json_element(content, twin->block), kind);
    } else if (is_own ? kind == ALTER_DROP_FIELD : pointer_within(own, pointer)) {
        replace_text(edits, twin->string, span_of(""));
    } else if (pointer_within(pointer, own)) {
        append_altered(twin->parsed, buffer_span(&twin->text), kind, span_skip(pointer, own.size),
                       &text);
        replace_text(edits, twin->string, buffer_span(&text));
    }
}

/* A body that is joined from several blocks goes back as one. */
static void edit_joined(struct edits *edits, const struct json *content, const struct json *body,
                        enum alteration kind, struct span pointer)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    append_altered(json_is(body, JSON_STRING) ? NULL : body, json_source(body), kind, pointer,
                   &text);
    struct json_writer writer = { .out = replace_value(edits, content) };
    json_open_array(&writer, NULL);
    json_open_object(&writer, NULL);
    json_put_string(&writer, "type", "text");
    json_put_text(&writer, "text", buffer_span(&text));
    json_close_object(&writer);
    json_close_array(&writer);
}

static void edit_outcome(struct edits *edits, const struct json *reply, bool is_error)
{
    const struct json *result = json_member(reply, "result");
    const struct json *flag = json_member(result, "isError");
    if (!json_is(result, JSON_OBJECT) || json_member(reply, "error"))
        buffer_format(replace_value(edits, reply),
                      "{\"jsonrpc\":\"2.0\",\"id\":null,\"result\":{\"content\":[]%s}}",
                      is_error ? ",\"isError\":true" : "");
    else if (flag)
        buffer_append_string(replace_value(edits, flag), is_error ? "true" : "false");
    else if (is_error)
        buffer_format(replace(edits, result->data + 1, result->data + 1), "\"isError\":true%s",
                      json_first(result) ? "," : "");
}

void alter_reply(const struct json *reply, const struct json *body, const struct twins *twins,
                 enum alteration kind, struct span pointer, struct buffer *out)
{
    struct edits edits = { 0 };
    const struct json *content = json_member(json_member(reply, "result"), "content");
    const struct json *structure = reply_structure(reply);
    if (kind == ALTER_ERROR_TO_SUCCESS || kind == ALTER_SUCCESS_TO_ERROR) {
        edit_outcome(&edits, reply, kind == ALTER_SUCCESS_TO_ERROR);
    } else if (structure || twins->count > 0) {
        edit_place(&edits, structure, kind, pointer);
        for (size_t i = 0; i < twins->count; i++)
            edit_twin(&edits, content, &twins->items[i], kind, pointer);
    } else if (twins->blocks > 0) {
        edit_joined(&edits, content, body, kind, pointer);
    } else {
        edit_place(&edits, json_member(reply, "error"), kind, pointer);
    }
    apply(&edits, json_source(reply), out);
}
