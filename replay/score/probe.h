/* What came of an arm of a run: of the clean control, or of a mutant. It does no I/O. */
#pragma once

#include "replay/mutate/varying.h"
#include "replay/score/reading.h"

enum probe_state {
    PROBE_PASSED_CLEAN,
    PROBE_FAILED_CLEAN,
    PROBE_CAUGHT,
    PROBE_MISSED,
    PROBE_NOT_TRIGGERED,
    PROBE_FLAKY,
    PROBE_ERROR,
    PROBE_STATES,
};

const char *probe_state_name(enum probe_state state);

/* PROBE_ERROR for anything that is no state's name. */
enum probe_state probe_state_named(const struct json *name);

/* What mutants are held against. */
struct control {
    const struct readings *clean;
    const struct varying *varying;
};

/* Writes one element of `probes`. The readings may be the control's own. */
void probe_put(struct json_writer *writer, const struct control *control,
               const struct readings *readings, const struct evaluation *evaluation);

/* Writes a probe's `change`: a place in an answer, with what it held and what it holds now. */
void probe_put_change(struct json_writer *writer, const char *key, const struct subject *call,
                      struct span pointer, const struct json *before, const struct json *after);
