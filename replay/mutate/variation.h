/*
 * What varies in one JSON value: a tree with a node only where something does, there or further
 * in. Every function that reads a node accepts NULL, which stands for a steady value.
 */
#pragma once

#include "common/json/value.h"
#include "replay/mutate/clocks.h"
#include "replay/mutate/words.h"

/* Each includes those before it. */
enum looseness {
    VARIES_WITHIN, /* Only some members or elements do. */
    VARIES_ORDER,  /* A list holds the same records in any order. */
    VARIES_WORDS,  /* A text keeps some of its words. */
    VARIES_VALUE,  /* Only the type stays. So it is for a list whose length varies. */
    VARIES_WHOLLY, /* It may be absent, or is ignored or masked. */
};

struct variation {
    enum looseness looseness;
    bool masked; /* It is, or holds, a masked value. */
    bool clock;  /* It tells the time. */
    bool open;   /* An object whose keys vary. */
    struct wording wording;

    struct buffer name;       /* As a member. */
    struct variation **parts; /* Members in any order, or elements at their positions. */
    size_t part_count;
    struct variation *every; /* Stands for all elements, where their order varies. */
};

static inline bool variation_reaches(const struct variation *variation, enum looseness looseness)
{
    return variation && variation->looseness >= looseness;
}

/* The node of a member, or with a NULL key that of an element. */
const struct variation *variation_part(const struct variation *variation, const struct json *key,
                                       size_t index);

/* The node for a place in `value`, or that of a value around it which varies as a whole. */
const struct variation *variation_at(const struct variation *variation, const struct json *value,
                                     struct span pointer);

/*
 * Whether enough of a value is steady for an oracle to pin. A text with varying words counts only
 * where it is the whole answer.
 */
bool variation_leaves_substance(const struct variation *variation, const struct json *value,
                                bool is_whole);

/* These add to a tree, and make its root when they first need one. */
void variation_ignore(struct variation **root, const struct json *value, struct span pattern);
void variation_mask(struct variation **root, const struct json *value, struct span pointer);
void variation_find_clocks(struct variation **root, const struct json *value,
                           struct clocks *clocks);
void variation_learn(struct variation **root, const struct json *first, const struct json *second);

/* Where two values differ although they should not. A side is NULL where it has nothing. */
struct deviation {
    struct buffer pointer;
    const struct json *before;
    const struct json *after;
};

/* Finds the first such place, and appends to the pointer. */
bool variation_exceeded(const struct variation *variation, const struct json *before,
                        const struct json *after, struct deviation *deviation);

void variation_free(struct variation *variation);

/* Appends the step to a member, or with a NULL key to an element. */
void pointer_append_part(struct buffer *pointer, const struct json *key, size_t index);
