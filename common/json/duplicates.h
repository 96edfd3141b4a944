/* Finds a key that stands twice in an object. No choice of keys makes it worse than n log n. */
#pragma once

#include "common/json/scan.h"

/*
 * Settles most small objects at a glance. Each key sets a bit in two words, chosen by its size
 * and its outer bytes, and a key that sets a new one is like none before it.
 */
static inline bool json_keys_surely_differ(const struct json *object)
{
    uint64_t by_first = 0, by_last = 0;
    const struct json *end = object + object->extent;
    for (const struct json *key = object + 1; key < end; key = json_key_after(key)) {
        uint64_t first = UINT64_C(1) << ((unsigned char)key->data[1] + 9 * key->size) % 64;
        uint64_t last = UINT64_C(1)
            << ((unsigned char)key->data[key->size - 2] + 32 * key->size) % 64;
        if (key->escaped || ((by_first & first) && (by_last & last)))
            return false;
        by_first |= first;
        by_last |= last;
    }
    return true;
}

/* Where the later of two equal keys starts, or NULL. */
const char *json_find_duplicate(const struct json *object);
