/* Things that are costly to make, kept between uses for any thread, until the process ends. */
#pragma once

#include "common/workers.h"

#include <stdatomic.h>

/* A zeroed one is empty. */
struct spares {
    _Atomic(void *) slots[WORKERS_MAX];
};

/* NULL where there is none. */
static inline void *spares_take(struct spares *spares)
{
    void *spare = NULL;
    for (size_t i = 0; i < COUNT(spares->slots) && !spare; i++)
        spare = atomic_exchange(&spares->slots[i], NULL);
    return spare;
}

/* False where there is no room, so that the caller must free it. */
static inline bool spares_keep(struct spares *spares, void *spare)
{
    for (size_t i = 0; i < COUNT(spares->slots); i++) {
        void *empty = NULL;
        if (atomic_compare_exchange_strong(&spares->slots[i], &empty, spare))
            return true;
    }
    return false;
}
