#include "replay/layout.h"

#include "replay/output.h"

#define WIDTH ((size_t)100)

void layout_start_line(struct buffer *out, size_t depth)
{
    buffer_format(out, "\n%*s", (int)(2 * depth), "");
}

static size_t column_of(const struct buffer *out)
{
    const char *end = memrchr(out->data, '\n', out->size);
    return end ? (size_t)(out->data + out->size - end) : out->size;
}

void layout_append(struct buffer *out, const struct json *value, size_t depth)
{
    if (!json_first(value)) {
        output_escape_json(out, json_source(value));
        return;
    }
    bool is_object = json_is(value, JSON_OBJECT);
    bool broken = column_of(out) + value->size + value->extent + 2 > WIDTH;
    const char *padding = is_object && !broken ? " " : "";
    buffer_format(out, "%c%s", value->data[0], padding);
    JSON_EACH (item, value) {
        if (item != json_first(value))
            buffer_append_string(out, broken ? "," : ", ");
        if (broken)
            layout_start_line(out, depth + 1);
        layout_append(out, item, depth + 1);
        if (is_object) {
            buffer_append_string(out, ": ");
            layout_append(out, json_value_of(item), depth + 1);
        }
    }
    if (broken)
        layout_start_line(out, depth);
    buffer_format(out, "%s%c", padding, is_object ? '}' : ']');
}
