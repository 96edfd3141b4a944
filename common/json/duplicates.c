#include "common/json/duplicates.h"

#include "common/memory.h"

/* Up to this many keys, comparing each pair beats sorting. */
#define FEW_KEYS ((size_t)12)

/* Keys that crowd a table this much, on average, were chosen to collide. */
#define PROBES_PER_KEY 4

static uint64_t hash_text(struct span text)
{
    uint64_t hash = text.size;
    while (text.size > 0) {
        uint64_t word = 0;
        if (text.size >= sizeof(word))
            memcpy(&word, text.data, sizeof(word));
        else
            for (size_t i = 0; i < text.size; i++)
                word = word << 8 | (unsigned char)text.data[i];
        hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
        text = span_skip(text, sizeof(word));
    }
    hash *= UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

/* In linear time. False is no verdict: keys that collide are left to the sort. */
static bool hashes_differ(const struct json *object, size_t count)
{
    int shift = __builtin_clzll(2 * count);
    size_t size = (size_t)1 << (64 - shift);
    AUTO_FREE uint32_t *table = memory_new(size, sizeof(*table));
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t probes = PROBES_PER_KEY * count;
    JSON_EACH (key, object) {
        uint64_t hash = hash_text(json_text(key, &scratch));
        uint32_t mark = (uint32_t)hash | 1;
        size_t place = hash >> shift;
        for (; table[place]; place = (place + 1) & (size - 1))
            if (table[place] == mark || --probes == 0)
                return false;
        table[place] = mark;
    }
    return true;
}

/* Sorting needs no hash, so no choice of keys can make it slow. */
static const char *duplicate_among_many(const struct json *object)
{
    size_t count = json_count(object);
    if (hashes_differ(object, count))
        return NULL;
    AUTO_FREE const struct json **keys = memory_new(count, sizeof(const struct json *));
    json_sort_keys(object, keys);
    for (size_t i = 1; i < count; i++)
        if (json_text_compare(keys[i - 1], keys[i]) == 0)
            return keys[i - 1] > keys[i] ? keys[i - 1]->data : keys[i]->data;
    return NULL;
}

static bool same_key(const struct json *a, const struct json *b)
{
    bool may_be = (a->size == b->size && a->data[1] == b->data[1]) || a->escaped || b->escaped;
    return may_be && json_text_compare(a, b) == 0;
}

const char *json_find_duplicate(const struct json *object)
{
    const struct json *seen[FEW_KEYS];
    size_t count = 0;
    JSON_EACH (key, object) {
        if (count == FEW_KEYS)
            return duplicate_among_many(object);
        for (size_t i = 0; i < count; i++)
            if (same_key(key, seen[i]))
                return key->data;
        seen[count++] = key;
    }
    return NULL;
}
