/*
 * What came of each call in a trace, ready to be compared. Both sides of a rerun are read from
 * their traces in this way, so the same masking and the same rules apply to both.
 */
#pragma once

#include "replay/calls/call.h"
#include "replay/script/footprint.h"
#include "replay/script/script.h"

struct recap_entry {
    int64_t seq;
    int64_t id; /* 0 unless it is an integer. */
    enum outcome outcome;
    struct quote facts; /* `tool`, `arguments`, `masked`, `effects` (a footprint), and `reply`. */
};

struct recap {
    struct recap_entry *calls; /* In the order of their starts. */
    size_t count;
    struct quote outside; /* `effects` alone: what belongs to no call. */
    size_t obscured;      /* Requests that are so masked that they may have been calls. */
    struct spool spool;
};

/* Adds the trace's `write` paths to `omitted`. Call recap_free whether or not this works. */
bool recap_read(struct recap *recap, const char *path, struct omissions *omitted,
                struct error *err);
void recap_free(struct recap *recap);
