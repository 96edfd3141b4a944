#include "common/json/difference.h"

#include "common/json/pointer.h"
#include "common/memory.h"

struct walk {
    struct buffer pointer;
    json_difference_visit *visit;
    void *context;
};

static void compare(struct walk *walk, const struct json *before, const struct json *after);

static void compare_elements(struct walk *walk, const struct json *before, const struct json *after)
{
    size_t size = walk->pointer.size;
    const struct json *old = json_first(before), *new = json_first(after);
    for (size_t index = 0; old || new; index++) {
        buffer_format(&walk->pointer, "/%zu", index);
        compare(walk, old, new);
        walk->pointer.size = size;
        old = old ? json_next(before, old) : NULL;
        new = new ? json_next(after, new) : NULL;
    }
}

/* Each list of keys ends with NULL. */
static void compare_members(struct walk *walk, const struct json *before, const struct json *after)
{
    AUTO_FREE const struct json **olds = memory_new(json_count(before) + 1, sizeof(void *));
    AUTO_FREE const struct json **news = memory_new(json_count(after) + 1, sizeof(void *));
    AUTO(buffer_free) struct buffer scratch = { 0 };
    json_sort_keys(before, olds);
    json_sort_keys(after, news);
    size_t size = walk->pointer.size;
    for (const struct json **old = olds, **new = news; *old || *new;) {
        int order = *old && *new ? json_text_compare(*old, *new) : !*old - !*new;
        json_pointer_append(&walk->pointer, json_text(order <= 0 ? *old : *new, &scratch));
        compare(walk, order <= 0 ? json_value_of(*old) : NULL,
                order >= 0 ? json_value_of(*new) : NULL);
        walk->pointer.size = size;
        old += order <= 0;
        new += order >= 0;
    }
}

static void compare(struct walk *walk, const struct json *before, const struct json *after)
{
    if (json_is(before, JSON_OBJECT) && json_is(after, JSON_OBJECT))
        compare_members(walk, before, after);
    else if (json_is(before, JSON_ARRAY) && json_is(after, JSON_ARRAY))
        compare_elements(walk, before, after);
    else if (!before || !after || !json_same(before, after))
        walk->visit(walk->context, buffer_span(&walk->pointer), before, after);
}

void json_difference(const struct json *before, const struct json *after,
                     json_difference_visit *visit, void *context)
{
    struct walk walk = { .visit = visit, .context = context };
    if (before || after)
        compare(&walk, before, after);
    buffer_free(&walk.pointer);
}
