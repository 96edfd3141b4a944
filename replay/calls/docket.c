#include "replay/calls/docket.h"

#include "common/memory.h"

#include <string.h>

void docket_add(struct docket *docket, int64_t seq, void *thing)
{
    if (docket->first + docket->count == docket->capacity) {
        docket->capacity = 2 * docket->count + 64;
        struct docket_item *items = memory_resize(NULL, docket->capacity, sizeof(*items));
        if (docket->count > 0)
            memcpy(items, docket->items + docket->first, docket->count * sizeof(*items));
        free(docket->items);
        docket->items = items;
        docket->first = 0;
    }
    docket->items[docket->first + docket->count++] = (struct docket_item){ seq, thing };
}

static struct docket_item *locate(const struct docket *docket, int64_t seq)
{
    if (docket->count == 0)
        return NULL;
    struct docket_item *item = docket->items + docket->first;
    for (size_t count = docket->count; count > 1 && item->seq != seq; count -= count / 2)
        item += item[count / 2].seq <= seq ? count / 2 : 0;
    return item->seq == seq ? item : NULL;
}

void *docket_find(const struct docket *docket, int64_t seq)
{
    const struct docket_item *item = locate(docket, seq);
    return item ? item->thing : NULL;
}

void *docket_remove(struct docket *docket, int64_t seq)
{
    struct docket_item *item = locate(docket, seq);
    if (!item)
        return NULL;
    void *thing = item->thing;
    struct docket_item *oldest = docket->items + docket->first;
    size_t before = (size_t)(item - oldest);
    size_t after = --docket->count - before;
    if (before > after) {
        memmove(item, item + 1, after * sizeof(*item));
        return thing;
    }
    if (before > 0)
        memmove(oldest + 1, oldest, before * sizeof(*item));
    docket->first++;
    return thing;
}

void docket_free(struct docket *docket)
{
    free(docket->items);
    *docket = (struct docket){ 0 };
}
