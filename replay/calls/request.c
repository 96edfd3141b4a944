#include "replay/calls/request.h"

#include "common/json/number.h"
#include "common/json/peek.h"
#include "common/json/writer.h"
#include "common/mcp/message.h"
#include "common/memory.h"

/* The keys of so small an object are sorted on the stack. */
#define FEW_KEYS ((size_t)8)

bool request_is_modern(const struct json *params)
{
    return json_peek(json_peek(params, "_meta"), META_PROTOCOL_VERSION);
}

bool request_key_is_incidental(const struct json *key)
{
    return json_text_is(key, "_meta") || json_text_is(key, "task")
        || json_text_is(key, "inputResponses") || json_text_is(key, "requestState");
}

const struct json *request_subject(const struct json *params)
{
    const struct json *name = json_member(params, "name");
    return name ? name : json_member(params, "uri");
}

/* Whole numbers stay exact. Any other is the double that a client would have read it as. */
static void spell_number(const struct json *number, struct buffer *out)
{
    struct span text = json_source(number);
    int64_t whole;
    if (json_to_integer(number, &whole)) {
        json_put_integer(&(struct json_writer){ .out = out }, NULL, whole);
    } else if (span_has(text, '.') || span_has(text, 'e') || span_has(text, 'E')) {
        AUTO_FREE char *copy = span_copy(text);
        buffer_format(out, "%a", strtod(copy, NULL));
    } else {
        buffer_append(out, text);
    }
}

static bool is_left_out(const struct json *key)
{
    const struct json *value = json_value_of(key);
    bool is_empty =
        json_is(value, JSON_NULL) || (json_is(value, JSON_OBJECT) && !json_first(value));
    return request_key_is_incidental(key) || (is_empty && json_text_is(key, "arguments"));
}

static void spell_members(const struct json *object, bool is_params, struct buffer *out)
{
    size_t count = json_count(object);
    const struct json *few[FEW_KEYS];
    AUTO_FREE const struct json **many =
        count > FEW_KEYS ? memory_new(count, sizeof(void *)) : NULL;
    const struct json **keys = many ?: few;
    json_sort_keys(object, keys);
    for (size_t i = 0; i < count; i++) {
        if (is_params && is_left_out(keys[i]))
            continue;
        request_spell_value(keys[i], out);
        request_spell_value(json_value_of(keys[i]), out);
    }
}

/* One spelling for each value, and no two values spelled alike. */
void request_spell_value(const struct json *value, struct buffer *out)
{
    size_t start = out->size;
    if (json_is(value, JSON_OBJECT)) {
        spell_members(value, false, out);
    } else if (json_is(value, JSON_ARRAY)) {
        JSON_EACH (element, value)
            request_spell_value(element, out);
    } else if (json_is(value, JSON_STRING)) {
        json_decode(value, out);
    } else if (json_is(value, JSON_NUMBER)) {
        spell_number(value, out);
    } else {
        buffer_append(out, json_source(value));
    }
    size_t size = out->size - start;
    buffer_append(out, (struct span){ (const char *)&size, sizeof(size) });
    buffer_append_byte(out, (char)json_type_of(value));
}

struct digest request_digest(const struct json *method, const struct json *params)
{
    AUTO(buffer_free) struct buffer spelled = { 0 };
    request_spell_value(method, &spelled);
    if (json_is(params, JSON_OBJECT))
        spell_members(params, true, &spelled);
    else if (json_is(params, JSON_ARRAY))
        request_spell_value(params, &spelled);
    return digest_of(buffer_span(&spelled));
}

struct digest request_digest_value(const struct json *value)
{
    return request_digest(value, NULL);
}
