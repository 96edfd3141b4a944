#include "replay/mutate/variation.h"

#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/mutate/pairs.h"

/* An object with more varying members is a map of them, and varies as a whole. */
#define MEMBERS_MAX ((size_t)1000)

/* Where a node is, or will be once something is noted in it. */
struct site {
    struct site *outer;
    struct variation **root;
    enum {
        SITE_MEMBER,
        SITE_ELEMENT,
        SITE_EVERY
    } kind;
    struct span name;
    size_t index;
    struct variation *node;
};

void pointer_append_part(struct buffer *pointer, const struct json *key, size_t index)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (key)
        json_pointer_append(pointer, json_text(key, &scratch));
    else
        buffer_format(pointer, "/%zu", index);
}

static struct variation *member_named(const struct variation *variation, struct span name)
{
    for (size_t i = 0; variation && i < variation->part_count; i++)
        if (variation->parts[i] && span_equals(buffer_span(&variation->parts[i]->name), name))
            return variation->parts[i];
    return NULL;
}

static struct variation *element_at(const struct variation *variation, size_t index)
{
    return variation && index < variation->part_count ? variation->parts[index] : NULL;
}

const struct variation *variation_part(const struct variation *variation, const struct json *key,
                                       size_t index)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!variation || variation->looseness >= VARIES_WORDS)
        return variation;
    if (key)
        return member_named(variation, json_text(key, &scratch));
    return variation->looseness == VARIES_ORDER ? variation->every : element_at(variation, index);
}

const struct variation *variation_at(const struct variation *variation, const struct json *value,
                                     struct span pointer)
{
    AUTO(buffer_free) struct buffer step = { 0 };
    while (variation && variation->looseness < VARIES_WORDS && json_pointer_step(&pointer, &step)) {
        size_t index;
        if (json_is(value, JSON_ARRAY) && json_pointer_index(buffer_span(&step), &index)) {
            variation = variation_part(variation, NULL, index);
            value = json_element(value, index);
        } else {
            variation = member_named(variation, buffer_span(&step));
            value = json_member_named(value, buffer_span(&step));
        }
    }
    return variation;
}

static struct site site_of_root(struct variation **root)
{
    return (struct site){ .root = root, .node = *root };
}

static struct site site_of_member(struct site *outer, struct span name)
{
    return (struct site){ outer, NULL, SITE_MEMBER, name, 0, member_named(outer->node, name) };
}

static struct site site_of_element(struct site *outer, size_t index)
{
    return (struct site){ outer, NULL, SITE_ELEMENT, { 0 }, index, element_at(outer->node, index) };
}

static struct site site_of_every(struct site *outer)
{
    return (
        struct site){ outer, NULL, SITE_EVERY, { 0 }, 0, outer->node ? outer->node->every : NULL };
}

static struct variation **add_part(struct variation *outer)
{
    outer->parts = memory_extend(outer->parts, outer->part_count, sizeof(void *));
    outer->parts[outer->part_count] = NULL;
    return &outer->parts[outer->part_count++];
}

static struct variation **make_room(struct variation *outer, const struct site *site)
{
    if (site->kind != SITE_ELEMENT)
        return site->kind == SITE_EVERY ? &outer->every : add_part(outer);
    while (outer->part_count <= site->index)
        add_part(outer);
    return &outer->parts[site->index];
}

/* Returns the site's node, or that of a value around it which varies as a whole. */
static struct variation *raise_to(struct site *site, enum looseness looseness)
{
    if (!site->node) {
        struct variation **slot = site->root;
        if (!slot) {
            struct variation *outer = raise_to(site->outer, VARIES_WITHIN);
            if (outer->looseness >= VARIES_VALUE)
                return outer;
            if (site->kind == SITE_MEMBER && outer->part_count >= MEMBERS_MAX)
                return raise_to(site->outer, VARIES_VALUE);
            slot = make_room(outer, site);
        }
        *slot = site->node = memory_new(1, sizeof(struct variation));
        buffer_append(&site->node->name, site->name);
    }
    if (site->node->looseness < looseness)
        site->node->looseness = looseness;
    return site->node;
}

static void exclude(struct site *site, const struct json *value, struct span rest, bool masked);

/* The order of a list is not known yet, so what holds for an element is noted for `every` too. */
static void exclude_elements(struct site *site, const struct json *list, struct span step,
                             struct span rest, bool masked)
{
    size_t wanted = SIZE_MAX, index = 0;
    if (!span_is(step, "*") && !json_pointer_index(step, &wanted))
        return;
    JSON_EACH (element, list) {
        if (wanted == SIZE_MAX || wanted == index) {
            struct site own = site_of_element(site, index);
            exclude(&own, element, rest, masked);
            struct site every = site_of_every(site);
            exclude(&every, element, rest, masked);
        }
        index++;
    }
}

static void exclude(struct site *site, const struct json *value, struct span rest, bool masked)
{
    AUTO(buffer_free) struct buffer step = { 0 };
    if (masked)
        raise_to(site, VARIES_WITHIN)->masked = true;
    if (!masked && span_is(rest, "/*") && json_first(value)) {
        raise_to(site, VARIES_VALUE);
    } else if (!json_pointer_step(&rest, &step)) {
        raise_to(site, VARIES_WHOLLY);
    } else if (json_is(value, JSON_ARRAY)) {
        exclude_elements(site, value, buffer_span(&step), rest, masked);
    } else if (json_is(value, JSON_OBJECT) && !masked && span_is(buffer_span(&step), "*")) {
        JSON_EACH (key, value) {
            struct site member = site_of_member(site, json_text(key, &step));
            exclude(&member, json_value_of(key), rest, masked);
        }
    } else if (json_is(value, JSON_OBJECT)) {
        struct site member = site_of_member(site, buffer_span(&step));
        exclude(&member, json_member_named(value, buffer_span(&step)), rest, masked);
    }
}

void variation_ignore(struct variation **root, const struct json *value, struct span pattern)
{
    struct site site = site_of_root(root);
    exclude(&site, value, pattern, false);
}

void variation_mask(struct variation **root, const struct json *value, struct span pointer)
{
    struct site site = site_of_root(root);
    exclude(&site, value, pointer, true);
}

static void find_clocks(struct site *site, const struct json *value, struct clocks *clocks)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (variation_reaches(site->node, VARIES_VALUE))
        return;
    if (json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER)) {
        bool is_text = json_is(value, JSON_STRING);
        struct span text = is_text ? json_text(value, &scratch) : json_source(value);
        clocks_find(clocks, text);
        if (clocks->count == 0 || (!is_text && clocks->found[0].data != text.data))
            return;
        struct variation *node = raise_to(site, is_text ? VARIES_WORDS : VARIES_VALUE);
        node->clock = true;
        wording_loosen(&node->wording, text, clocks->found, clocks->count);
    }
    bool unordered = variation_reaches(site->node, VARIES_ORDER);
    size_t index = 0;
    JSON_EACH (item, value) {
        bool is_key = json_is(value, JSON_OBJECT);
        struct site part = is_key ? site_of_member(site, json_text(item, &scratch))
            : unordered           ? site_of_every(site)
                                  : site_of_element(site, index++);
        find_clocks(&part, is_key ? json_value_of(item) : item, clocks);
    }
}

void variation_find_clocks(struct variation **root, const struct json *value, struct clocks *clocks)
{
    struct site site = site_of_root(root);
    find_clocks(&site, value, clocks);
}

static void learn(struct site *site, const struct json *first, const struct json *second);

static void learn_members(struct site *site, const struct json *first, const struct json *second)
{
    AUTO(pairs_free) struct pairs pairs = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    pairs_match(&pairs, first, second);
    for (size_t i = 0; i < pairs.count && !variation_reaches(site->node, VARIES_VALUE); i++) {
        const struct pair *pair = &pairs.items[i];
        struct site member = site_of_member(site, json_text(pair->key, &scratch));
        if ((!pair->first || !pair->second) && !variation_reaches(member.node, VARIES_WHOLLY))
            raise_to(site, VARIES_WITHIN)->open = true;
        learn(&member, pair->first, pair->second);
    }
}

static void learn_elements(struct site *site, const struct json *first, const struct json *second)
{
    AUTO(pairs_free) struct pairs pairs = { 0 };
    bool matched = pairs_match_unordered(&pairs, first, second);
    bool unordered = pairs.moved || variation_reaches(site->node, VARIES_ORDER);
    if (json_count(first) != json_count(second) || (unordered && !matched)) {
        raise_to(site, VARIES_VALUE);
        return;
    }
    if (unordered)
        raise_to(site, VARIES_ORDER);
    else
        pairs_match(&pairs, first, second);
    for (size_t i = 0; i < pairs.count; i++) {
        struct site element = unordered ? site_of_every(site) : site_of_element(site, i);
        learn(&element, pairs.items[i].first, pairs.items[i].second);
    }
}

static void learn(struct site *site, const struct json *first, const struct json *second)
{
    AUTO(buffer_free) struct buffer first_text = { 0 };
    AUTO(buffer_free) struct buffer second_text = { 0 };
    if (json_type_of(first) != json_type_of(second))
        raise_to(site, VARIES_WHOLLY);
    if (variation_reaches(site->node, VARIES_VALUE)
        || span_equals(json_source(first), json_source(second)))
        return;
    if (json_is(first, JSON_OBJECT))
        learn_members(site, first, second);
    else if (json_is(first, JSON_ARRAY))
        learn_elements(site, first, second);
    else if (json_same(first, second))
        return;
    else if (json_is(first, JSON_STRING))
        wording_learn(&raise_to(site, VARIES_WORDS)->wording, json_text(first, &first_text),
                      json_text(second, &second_text));
    else
        raise_to(site, VARIES_VALUE);
}

void variation_learn(struct variation **root, const struct json *first, const struct json *second)
{
    struct site site = site_of_root(root);
    learn(&site, first, second);
}

void variation_free(struct variation *variation)
{
    if (!variation)
        return;
    for (size_t i = 0; i < variation->part_count; i++)
        variation_free(variation->parts[i]);
    variation_free(variation->every);
    free(variation->parts);
    buffer_free(&variation->name);
    buffer_free(&variation->wording.loose);
    free(variation);
}
