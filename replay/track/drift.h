/* Finds a slow decline in a history, by a trend test on each of its series. It does no I/O. */
#pragma once

#include "replay/track/history.h"

#define DRIFT_RUNS_MIN ((size_t)8)
#define DRIFT_RUNS_USUAL ((size_t)50)
#define DRIFT_RUNS_MAX ((size_t)1000)

/* The least change over the whole series that counts. */
struct drift_effects {
    double share;   /* Of a pass rate, a score or strength. */
    double latency; /* As a share of its median. */
};

#define DRIFT_EFFECTS_USUAL ((struct drift_effects){ 0.05, 0.2 })

/* Writes one object. docs/tracking.md gives its members. */
void drift_put(struct json_writer *writer, const struct history *history,
               struct drift_effects least);

/* Appends that object for people. */
void drift_append(struct buffer *out, const struct json *drift);
