#include "replay/mutate/pairs.h"

#include "common/json/canonical.h"
#include "common/memory.h"
#include "replay/order.h"

#define KEYS_TRIED 8

struct tagged {
    struct digest tag;
    size_t index;
    const struct json *element;
};

void pairs_free(struct pairs *pairs)
{
    free(pairs->items);
    *pairs = (struct pairs){ 0 };
}

static int compare_keys(const void *left, const void *right)
{
    return json_text_compare(*(const struct json *const *)left, *(const struct json *const *)right);
}

/* Adds the members of `from`, or with `extras` only those that `other` lacks. */
static void add_members(struct pairs *pairs, const struct json *from, const struct json *other,
                        bool extras)
{
    size_t count = json_count(other);
    AUTO_FREE const struct json **sorted = memory_new(count + 1, sizeof(void *));
    json_sort_keys(other, sorted);
    JSON_EACH (key, from) {
        const struct json **found = bsearch(&key, sorted, count, sizeof(void *), compare_keys);
        if (!extras)
            *ARRAY_PUSH(pairs->items, pairs->count) =
                (struct pair){ key, 0, json_value_of(key), found ? json_value_of(*found) : NULL };
        else if (!found)
            *ARRAY_PUSH(pairs->items, pairs->count) =
                (struct pair){ .key = key, .second = json_value_of(key) };
    }
}

void pairs_match(struct pairs *pairs, const struct json *first, const struct json *second)
{
    pairs_free(pairs);
    if (json_is(first, JSON_OBJECT)) {
        add_members(pairs, first, second, false);
        add_members(pairs, second, first, true);
        return;
    }
    size_t index = 0;
    for (const struct json *a = json_first(first), *b = json_first(second); a && b;
         a = json_next(first, a), b = json_next(second, b))
        *ARRAY_PUSH(pairs->items, pairs->count) = (struct pair){ NULL, index++, a, b };
}

static int compare_tagged(const void *left, const void *right)
{
    const struct tagged *a = left;
    const struct tagged *b = right;
    return memcmp(&a->tag, &b->tag, sizeof(a->tag)) ?: ORDER(a->index, b->index);
}

static bool same_tag(const struct tagged *a, const struct tagged *b)
{
    return memcmp(&a->tag, &b->tag, sizeof(a->tag)) == 0;
}

/* Sorts the elements by their key, or with NULL by themselves. False where the key is none. */
static bool tag_elements(const struct json *list, const struct json *key, struct tagged *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(key, &scratch);
    size_t count = 0;
    JSON_EACH (element, list) {
        const struct json *value = key ? json_member_named(element, name) : element;
        if (key && !json_is(value, JSON_STRING) && !json_is(value, JSON_NUMBER))
            return false;
        out[count] = (struct tagged){ json_canonical_digest(value), count, element };
        count++;
    }
    qsort(out, count, sizeof(*out), compare_tagged);
    for (size_t i = 1; key && i < count; i++)
        if (same_tag(&out[i - 1], &out[i]))
            return false;
    return true;
}

bool list_is_keyed_by(const struct json *list, const struct json *key)
{
    AUTO_FREE struct tagged *tagged = memory_new(json_count(list) + 1, sizeof(*tagged));
    return tag_elements(list, key, tagged);
}

static bool match_by(struct pairs *pairs, const struct json *first, const struct json *second,
                     const struct json *key)
{
    size_t count = json_count(first);
    AUTO_FREE struct tagged *a = memory_new(2 * count + 1, sizeof(*a));
    struct tagged *b = a + count;
    if (!tag_elements(first, key, a) || !tag_elements(second, key, b))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!same_tag(&a[i], &b[i]))
            return false;
    pairs->items = memory_new(count + 1, sizeof(struct pair));
    pairs->count = count;
    for (size_t i = 0; i < count; i++) {
        pairs->items[a[i].index] = (struct pair){ NULL, a[i].index, a[i].element, b[i].element };
        pairs->moved |= a[i].index != b[i].index;
    }
    return true;
}

bool pairs_match_unordered(struct pairs *pairs, const struct json *first, const struct json *second)
{
    pairs_free(pairs);
    if (json_count(first) != json_count(second))
        return false;
    const struct json *sample = json_first(first);
    size_t tried = 0;
    JSON_EACH (key, json_is(sample, JSON_OBJECT) ? sample : NULL)
        if (tried++ < KEYS_TRIED && match_by(pairs, first, second, key))
            return true;
    return match_by(pairs, first, second, NULL);
}
