/* The keywords for lists. */
#include "common/json/number.h"
#include "common/memory.h"
#include "common/schema/check.h"

bool check_min_items(const struct visit *visit, const struct rule *rule)
{
    return visit_count(visit, rule->count) == rule->count
        || visit_fail(visit, "must have %v or more items", rule->value);
}

bool check_max_items(const struct visit *visit, const struct rule *rule)
{
    return visit_count(visit, rule->count + 1) <= rule->count
        || visit_fail(visit, "must have %v or fewer items", rule->value);
}

bool check_prefix_items(const struct visit *visit, const struct rule *rule)
{
    const struct json *subschema = json_first(rule->value);
    size_t index = 0;
    JSON_EACH (item, visit->value) {
        if (!subschema)
            break;
        if (!visit_apart(visit, subschema, item))
            return false;
        visit_mark(visit, index++);
        subschema = json_next(rule->value, subschema);
    }
    return true;
}

static bool check_items_from(const struct visit *visit, const struct rule *rule, size_t first)
{
    size_t index = 0;
    JSON_EACH (item, visit->value) {
        if (index >= first && !visit_apart(visit, rule->value, item))
            return false;
        visit_mark(visit, index++);
    }
    return true;
}

bool check_items(const struct visit *visit, const struct rule *rule)
{
    const struct rule *prefix = rule->partners[0];
    return json_is(rule->value, JSON_ARRAY)
        ? check_prefix_items(visit, rule)
        : check_items_from(visit, rule, prefix ? prefix->count : 0);
}

bool check_additional_items(const struct visit *visit, const struct rule *rule)
{
    const struct rule *items = rule->partners[0];
    return !items || !json_is(items->value, JSON_ARRAY)
        || check_items_from(visit, rule, items->count);
}

bool check_unevaluated_items(const struct visit *visit, const struct rule *rule)
{
    size_t index = 0;
    JSON_EACH (item, visit->value) {
        if (!visit_marked(visit, index) && !visit_apart(visit, rule->value, item))
            return false;
        visit_mark(visit, index++);
    }
    return true;
}

bool check_contains(const struct visit *visit, const struct rule *rule)
{
    const struct rule *least = rule->partners[0];
    const struct rule *most = rule->partners[1];
    size_t index = 0;
    size_t found = 0;
    JSON_EACH (item, visit->value) {
        if (visit_apart(visit, rule->value, item)) {
            visit_mark(visit, index);
            found++;
        } else if (visit_halted(visit)) {
            return false;
        }
        index++;
    }
    if (most && found > most->count)
        return visit_fail(visit, "must have %v or fewer items that match \"contains\"",
                          most->value);
    if (least && found < least->count)
        return visit_fail(visit, "must have %v or more items that match \"contains\"",
                          least->value);
    return least || found > 0
        || visit_fail(visit, "must have an item that matches %v", rule->value);
}

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

/*
 * Equal for values that json_same takes for equal. It has no key, so that verdicts repeat:
 * whoever crafts collisions pays for each, and only makes the check give up.
 */
static uint64_t hash_value(const struct json *value, struct buffer *scratch)
{
    uint64_t hash = mix(1, value->type);
    if (json_is(value, JSON_NUMBER))
        return mix(hash, json_number_hash(value));
    if (json_is(value, JSON_STRING)) {
        struct span text = json_text(value, scratch);
        for (size_t i = 0; i < text.size; i++)
            hash = mix(hash, (unsigned char)text.data[i]);
        return hash;
    }
    JSON_EACH (item, value) {
        if (json_is(value, JSON_ARRAY))
            hash = mix(mix(hash, 1), hash_value(item, scratch));
        else
            hash +=
                mix(mix(hash_value(item, scratch), 1), hash_value(json_value_of(item), scratch));
    }
    return mix(hash, json_is_true(value));
}

struct seen {
    uint32_t hash;
    uint32_t offset; /* On the tape, from the list; 0 in a free place. */
};

/* Adds an item to a table that has a free place. False if its equal is there already. */
static bool add_unseen(const struct visit *visit, struct seen *table, size_t size,
                       const struct json *item)
{
    uint64_t hash = mix(hash_value(item, &visit->run->text), 0);
    struct seen entry = { (uint32_t)(hash >> 32), (uint32_t)(item - visit->value) };
    size_t place = (uint32_t)hash % size;
    for (; table[place].offset != 0; place = (place + 1) % size) {
        if (!visit_spend(visit, 1))
            return false;
        if (table[place].hash == entry.hash
            && visit_same(visit, item, visit->value + table[place].offset))
            return visit_fault(visit,
                               (struct fault){ .at = item, .cause = "repeats an earlier item" });
    }
    table[place] = entry;
    return true;
}

bool check_unique_items(const struct visit *visit, const struct rule *rule)
{
    if (!json_is_true(rule->value))
        return true;
    size_t size = 2 * visit_count(visit, SIZE_MAX) + 1;
    if (!visit_spend(visit, 4 * size + visit->value->size))
        return false;
    AUTO_FREE struct seen *table = memory_new(size, sizeof(*table));
    JSON_EACH (item, visit->value)
        if (!add_unseen(visit, table, size, item))
            return false;
    return true;
}
