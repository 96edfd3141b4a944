/* One attempt at one task in one arm. It is made in a job of its own, so it may change the setup.
 */
#pragma once

#include "replay/eval/errand.h"
#include "replay/setup/study.h"

enum attempt_state {
    ATTEMPT_ERROR, /* bellglass or the host failed. */
    ATTEMPT_NOT_STARTED,
    ATTEMPT_PASSED, /* From here on, they are counted. */
    ATTEMPT_FAILED,
    ATTEMPT_TIMED_OUT,
};

/* What came of it. It holds no pointer, because it leaves the job as bytes. */
struct attempt {
    enum attempt_state state;
    int status; /* The harness's. */
    int64_t elapsed_ms;
    size_t calls;
    size_t starts; /* Of servers. */
    size_t refused_starts;
    char reason[256];
    unsigned char truths[STUDY_CHECKS_MAX]; /* For the checks that apply to its arm. */
};

struct attempt_order {
    struct errand errand;       /* As for the servers. Its `patch` is what the build made. */
    const struct list *covered; /* What `hide` must have for the harness, and for checks. */
    struct assignment *task;
    const struct side *side;
};

void attempt_perform(const struct attempt_order *order, struct attempt *attempt);

static inline bool attempt_is_counted(const struct attempt *attempt)
{
    return attempt->state >= ATTEMPT_PASSED;
}

const char *attempt_state_name(enum attempt_state state);
