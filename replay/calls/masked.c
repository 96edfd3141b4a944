#include "replay/calls/masked.h"

bool pointer_within(struct span inner, struct span outer)
{
    return span_equals(span_head(inner, outer.size), outer)
        && (inner.size == outer.size || inner.data[outer.size] == '/');
}

bool masked_place(const struct json *entry, struct buffer *scratch, struct span *pointer)
{
    *pointer = json_text(json_member(entry, "at"), scratch);
    return json_text_is(json_member(entry, "field"), "msg");
}

static bool any_place(const struct json *list, struct span pointer, bool inside_counts)
{
    if (!json_is(list, JSON_ARRAY))
        return false;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (entry, list) {
        struct span place;
        if (masked_place(entry, &scratch, &place)
            && (pointer_within(pointer, place)
                || (inside_counts && pointer_within(place, pointer))))
            return true;
    }
    return false;
}

bool masked_covers(const struct json *list, struct span pointer)
{
    return any_place(list, pointer, false);
}

bool masked_touches(const struct json *list, struct span pointer)
{
    return any_place(list, pointer, true);
}

void masked_move(const struct json *list, struct span part, struct buffer *out)
{
    if (!masked_touches(list, part))
        return;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct json_writer writer = { .out = out };
    json_open_array(&writer, NULL);
    JSON_EACH (entry, list) {
        struct span place;
        if (!masked_place(entry, &scratch, &place)
            || !(pointer_within(place, part) || pointer_within(part, place)))
            continue;
        json_open_object(&writer, NULL);
        json_put_value(&writer, "name", json_member(entry, "name"));
        json_put_string(&writer, "field", "msg");
        json_put_text(&writer, "at", span_skip(place, part.size));
        json_close_object(&writer);
    }
    json_close_array(&writer);
}
