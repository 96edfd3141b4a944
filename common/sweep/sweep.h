/*
 * Passes over long text, 64 bytes at a time. Each is written once, and compiled for every
 * instruction set that a processor may have. None reads outside the text that it is given.
 */
#pragma once

#include "common/span.h"

struct strainer;

struct sweeps {
    const char *name;

    bool (*is_utf8)(struct span text);

    /*
     * The quote that closes a JSON string, from a place in it that is inside no escape. NULL if
     * the string has a flaw, which json_scan_string then finds. `lone_surrogate` is only ever set.
     */
    const char *(*close_string)(struct span text, bool *lone_surrogate);

    /* As span_contains, for a short part that is not empty. */
    bool (*contains)(struct span text, struct span part);

    /*
     * Moves `*at` on to the first stretch of STRAINER_STEP places in which the strainer cannot rule
     * out that a match starts, and returns those places as bits. 0 at the end of the text.
     */
    uint64_t (*sift)(const struct strainer *strainer, struct span text, size_t *at);
};

extern const struct sweeps sweeps_baseline; /* SSE2 or NEON. */
extern const struct sweeps sweeps_avx2;

/* Those that this processor can run, the fastest first. NULL after the last. */
const struct sweeps *sweeps_usable(size_t rank);

/* The fastest. */
const struct sweeps *sweeps(void);
