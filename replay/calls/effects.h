/* The effects of a call or a phase, in order, and a way through them in bounded memory. */
#pragma once

#include "replay/calls/effect.h"
#include "replay/calls/spool.h"

struct effects {
    struct stored_effect **items; /* The first ones. */
    size_t count;
    size_t bytes;
    const struct spool *spool; /* Where the rest are, or NULL. */
    uint64_t spool_start;
    uint64_t spool_end;

    uint64_t refused;
    uint64_t omitted; /* In the trace, but past a bound of the reader's. */
    uint64_t gaps;    /* `gap` records among them: events that never reached the trace. */
};

/* Some of a list's effects, to keep or change until the next batch. Set `of`, and zero the rest. */
struct effect_batch {
    const struct effects *of;
    struct effect *items;
    size_t count;

    bool started;
    uint64_t spool_done;
    struct list owned; /* Allocations that the items point into. */
};

/* The first batch has all that is in memory, which may be nothing. False after the last. */
bool effect_batch_next(struct effect_batch *batch);
void effect_batch_free(struct effect_batch *batch);

/* Makes one effect of a write through a temporary file, and one of a search of PATH. */
void effect_batch_merge(struct effect_batch *batch);
