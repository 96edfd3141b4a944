#include "replay/calls/masked.h"

bool pointer_within(struct span pointer, struct span outer)
{
    return span_equals(span_head(pointer, outer.size), outer)
        && (pointer.size == outer.size || pointer.data[outer.size] == '/');
}

bool masked_place(const struct json *entry, struct buffer *scratch, struct span *pointer)
{
    *pointer = json_text(json_member(entry, "at"), scratch);
    return json_text_is(json_member(entry, "field"), "msg");
}

static bool any_place(const struct json *list, struct span pointer, bool inside_counts)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (entry, json_is(list, JSON_ARRAY) ? list : NULL) {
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
