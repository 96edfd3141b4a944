/* Putting a fault into words. They quote the schema, and of the instance only its keys. */
#include "common/json/writer.h"
#include "common/schema/check.h"
#include "common/text.h"
#include "common/utf8.h"

#define STEP_SIZE ((size_t)64)
#define DETAIL_SIZE ((size_t)200)
#define ELLIPSIS "…"

static void store(char *out, size_t room, struct span text)
{
    bool cut = text.size >= room;
    if (cut)
        text.size = utf8_whole_size(span_head(text, room - sizeof(ELLIPSIS)));
    memcpy(out, text.data, text.size);
    out[text.size] = '\0';
    if (cut)
        memcpy(out + text.size, ELLIPSIS, sizeof(ELLIPSIS));
}

static void append_step(struct buffer *out, const struct json *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer step = { 0 };
    struct span name = span_head(json_text(key, &scratch), STEP_SIZE + 1);
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == '~' || name.data[i] == '/')
            buffer_append_string(&step, name.data[i] == '~' ? "~0" : "~1");
        else
            buffer_append_byte(&step, name.data[i]);
    }
    buffer_append_byte(out, '/');
    text_append_brief(out, buffer_span(&step), STEP_SIZE);
}

/* The tape tells which child holds the target, so a check need not keep a path as it goes. */
static const struct json *step_towards(const struct json *parent, const struct json *target,
                                       struct buffer *pointer)
{
    size_t index = 0;
    JSON_EACH (item, parent) {
        const struct json *value = json_is(parent, JSON_OBJECT) ? json_value_of(item) : item;
        if (target < value + value->extent) {
            if (value == item)
                buffer_format(pointer, "/%zu", index);
            else
                append_step(pointer, item);
            return value;
        }
        index++;
    }
    return NULL;
}

static void append_types(struct buffer *out, unsigned types, const struct json *value)
{
    const char *separator = "";
    for (unsigned type = JSON_NULL; 1U << type <= TYPE_INTEGER; type++) {
        if (!(types & 1U << type))
            continue;
        buffer_format(out, "%s%s", separator,
                      1U << type == TYPE_INTEGER ? "a whole number" : json_type_name(type));
        separator = " or ";
    }
    if (!json_is(value, JSON_NUMBER) || !(types & TYPE_INTEGER))
        buffer_format(out, ", not %s", json_type_name(json_type_of(value)));
}

static void append_cause(struct buffer *out, const struct fault *fault)
{
    AUTO(buffer_free) struct buffer detail = { 0 };
    json_put_value(&(struct json_writer){ .out = &detail }, NULL, fault->detail);
    for (const char *at = fault->cause; *at; at++) {
        if (*at != '%')
            buffer_append_byte(out, *at);
        else if (*++at == 't')
            append_types(out, fault->types, fault->at);
        else
            text_append_brief(out, buffer_span(&detail), DETAIL_SIZE);
    }
}

void fault_describe(const struct fault *fault, const struct json *instance,
                    struct schema_failure *failure)
{
    AUTO(buffer_free) struct buffer pointer = { 0 };
    AUTO(buffer_free) struct buffer cause = { 0 };
    const struct json *at = instance;
    while (at && at < fault->at)
        at = step_towards(at, fault->at, &pointer);

    /* The way to a key ends at its value, just past it. */
    if (at != fault->at)
        buffer_append_string(&cause, "has a name that ");
    append_cause(&cause, fault);
    store(failure->pointer, sizeof(failure->pointer), buffer_span(&pointer));
    store(failure->cause, sizeof(failure->cause), buffer_span(&cause));
}
