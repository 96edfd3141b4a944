/* Which oracles with "tool" may be meant for a call. The answers for recent tools are kept. */
#pragma once

#include "replay/oracle/evaluation.h"

struct concern {
    size_t *oracles; /* Their places in the evaluation, in order. */
    size_t count;

    bool is_known;
    struct buffer tool;
};

/* A zeroed one is ready for use, with one evaluation. */
struct concerns {
    struct concern *recent;
};

/* Valid until the next call. */
const struct concern *concerns_find(struct concerns *concerns, const struct evaluation *evaluation,
                                    struct span tool, bool tool_masked);

void concerns_free(struct concerns *concerns);
