#include "replay/calls/effects.h"

#include "common/memory.h"

#define BATCH_BYTES (2 * MIB)

static void take_spooled(struct effect_batch *batch)
{
    const struct effects *effects = batch->of;
    uint64_t offset = effects->spool_start + batch->spool_done;
    AUTO(buffer_free) struct buffer bytes = { 0 };
    size_t size;
    spool_read(effects->spool, offset, sizeof(size), &bytes);
    memcpy(&size, bytes.data, sizeof(size));
    spool_read(effects->spool, offset + sizeof(size), size - sizeof(size), &bytes);

    struct stored_effect *stored = (void *)bytes.data;
    list_take(&batch->owned, take_string(&bytes.data));
    effect_relocate(stored);
    *ARRAY_PUSH(batch->items, batch->count) = stored->effect;
    batch->spool_done += size;
}

bool effect_batch_next(struct effect_batch *batch)
{
    const struct effects *effects = batch->of;
    effect_batch_free(batch);
    if (!batch->started) {
        batch->started = true;
        for (size_t i = 0; i < effects->count; i++)
            *ARRAY_PUSH(batch->items, batch->count) = effects->items[i]->effect;
        return true;
    }
    uint64_t end =
        size_min(effects->spool_end - effects->spool_start, batch->spool_done + BATCH_BYTES);
    while (batch->spool_done < end)
        take_spooled(batch);
    return batch->count > 0;
}

void effect_batch_free(struct effect_batch *batch)
{
    free(batch->items);
    batch->items = NULL;
    batch->count = 0;
    list_free(&batch->owned);
}
