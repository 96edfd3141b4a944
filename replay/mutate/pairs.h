/* Matches the parts of one object or list with those of another. */
#pragma once

#include "common/json/value.h"

struct pair {
    const struct json *key; /* A member's. */
    size_t index;           /* An element's, in the first list. */
    const struct json *first;
    const struct json *second; /* Either is NULL where only the other side has the member. */
};

/* A zeroed one is empty. Each function replaces its contents. */
struct pairs {
    struct pair *items; /* In the first value's order. */
    size_t count;
    bool moved; /* Some element has another position in the second list. */
};

/* Members by their keys. Elements by their positions, as far as both lists go. */
void pairs_match(struct pairs *pairs, const struct json *first, const struct json *second);

/*
 * Elements by a member that tells them apart, or else by their whole value. False unless each
 * finds a partner.
 */
bool pairs_match_unordered(struct pairs *pairs, const struct json *first,
                           const struct json *second);

/* Whether each element has this member, with a text or number of its own. */
bool list_is_keyed_by(const struct json *list, const struct json *key);

void pairs_free(struct pairs *pairs);
