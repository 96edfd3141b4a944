#include "common/json/layout.h"

#include "common/json/writer.h"

#define WIDTH ((size_t)100)

/* Deeper values stay on one line, so that the text cannot grow without bound. */
#define INDENT_MAX 16

static size_t column_of(const struct buffer *out)
{
    const char *start = out->size ? memrchr(out->data, '\n', out->size) : NULL;
    return start ? (size_t)(out->data + out->size - start - 1) : out->size;
}

/* `indent` is negative for one line. */
static void append(const struct json *value, int indent, struct buffer *out)
{
    bool is_object = json_is(value, JSON_OBJECT);
    if (!json_first(value)) {
        json_put_value(&(struct json_writer){ .out = out }, NULL, value);
        return;
    }
    if (indent > INDENT_MAX
        || (indent >= 0 && column_of(out) + value->size + value->extent < WIDTH))
        indent = -1;
    buffer_append_byte(out, is_object ? '{' : '[');
    JSON_EACH (item, value) {
        if (item != json_first(value))
            buffer_append_string(out, indent < 0 ? ", " : ",");
        if (indent >= 0)
            buffer_format(out, "\n%*s", indent + 2, "");
        if (is_object) {
            append(item, -1, out);
            buffer_append_string(out, ": ");
        }
        append(is_object ? json_value_of(item) : item, indent < 0 ? -1 : indent + 2, out);
    }
    if (indent >= 0)
        buffer_format(out, "\n%*s", indent, "");
    buffer_append_byte(out, is_object ? '}' : ']');
}

void json_layout(const struct json *value, struct buffer *out)
{
    append(value, 0, out);
}
