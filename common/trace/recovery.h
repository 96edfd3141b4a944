/* Folds the journal that a crash has left into its trace, and says so in the trace and the ledger.
 */
#pragma once

#include "common/list.h"
#include "common/trace/ledger.h"

/* What a server's start may spend on it. The rest is left to a later start, or to `prune`. */
struct recovery_budget {
    int64_t ns;          /* No further trace is begun after this long. */
    int64_t trace_bytes; /* A larger trace is left. */
};

#define RECOVERY_AT_START ((struct recovery_budget){ 1000000000, 32 * MIB })
#define RECOVERY_IN_FULL ((struct recovery_budget){ INT64_MAX, INT64_MAX })

/*
 * Looks at the traces that are marked as open, and at no others. One that is live, altered or
 * another user's is left as it is. What was done, or could not be, is added to `notices`.
 */
void recovery_run(const struct ledger *ledger, struct recovery_budget budget, struct list *notices);
