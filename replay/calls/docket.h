/* Things that are open, in the order of their seqs, for adding at the end and removing anywhere. */
#pragma once

#include "common/base.h"

/* A zeroed one is empty. */
struct docket {
    struct docket_item {
        int64_t seq;
        void *thing;
    } * items;
    size_t first; /* The oldest mostly go first, so the room before them is reclaimed in bulk. */
    size_t count;
    size_t capacity;
};

/* From 0, the oldest. */
static inline void *docket_at(const struct docket *docket, size_t place)
{
    return docket->items[docket->first + place].thing;
}

/* `seq` is later than all that it holds. */
void docket_add(struct docket *docket, int64_t seq, void *thing);

/* These two give NULL where it has no such seq. */
void *docket_find(const struct docket *docket, int64_t seq);
void *docket_remove(struct docket *docket, int64_t seq);

/* The things are the caller's to free. */
void docket_free(struct docket *docket);
