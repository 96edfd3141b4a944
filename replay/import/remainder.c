#include "replay/import/remainder.h"

#include "common/memory.h"

void remainder_start(struct remainder *remainder, const struct json *root)
{
    *remainder = (struct remainder){ root, memory_new(root->extent, sizeof(bool)) };
}

const struct json *remainder_take(struct remainder *remainder, const struct json *value)
{
    uintptr_t index = ((uintptr_t)value - (uintptr_t)remainder->root) / sizeof(*value);
    if (value && index < remainder->root->extent)
        remainder->taken[index] = true;
    return value;
}

static const struct json *content_of(const struct json *container, const struct json *item)
{
    return json_is(container, JSON_OBJECT) ? json_value_of(item) : item;
}

static bool is_container(const struct json *value)
{
    return json_is(value, JSON_OBJECT) || json_is(value, JSON_ARRAY);
}

bool remainder_has(const struct remainder *remainder, const struct json *value)
{
    if (!value || remainder->taken[value - remainder->root] || json_is(value, JSON_NULL))
        return false;
    JSON_EACH (item, value)
        if (remainder_has(remainder, content_of(value, item)))
            return true;
    return !is_container(value);
}

void remainder_put(const struct remainder *remainder, struct json_writer *writer, const char *key,
                   const struct json *value)
{
    if (!memchr(remainder->taken + (value - remainder->root), true, value->extent)) {
        json_put_value(writer, key, value);
        return;
    }
    bool is_object = json_is(value, JSON_OBJECT);
    AUTO(buffer_free) struct buffer scratch = { 0 };
    (is_object ? json_open_object : json_open_array)(writer, key);
    JSON_EACH (item, value) {
        if (!remainder_has(remainder, content_of(value, item)))
            continue;
        if (is_object)
            json_put_key(writer, json_text(item, &scratch));
        remainder_put(remainder, writer, NULL, content_of(value, item));
    }
    (is_object ? json_close_object : json_close_array)(writer);
}

void remainder_free(struct remainder *remainder)
{
    free(remainder->taken);
}
