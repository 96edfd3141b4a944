/* Judges a transcript again with an answer altered, and says which oracles then fail. */
#pragma once

#include "replay/mutate/alter.h"
#include "replay/oracle/evaluation.h"

/* Set the first group, zero the rest, and call recheck_start. */
struct recheck {
    const struct evaluation *evaluation;
    struct transcript *transcript; /* With `keeps_all`. It is as it was whenever a call returns. */
    bool stops_early;              /* One oracle that fails is enough. */

    /* The ids of the oracles that caught the last alteration, in the evaluation's order. */
    const char **caught;
    size_t caught_count;
    bool needs_judge; /* It changed what a judged check reads. No judge is ever asked. */

    struct result *before;      /* For each oracle; with "tool", on the call in focus. */
    struct audience *audiences; /* One for each call, and then one that all share. */
    size_t slot;
    size_t *watchers; /* The oracles that pass or await a judge, and can see the call in focus. */
    size_t watcher_count;
    struct twins twins;
    struct buffer read; /* A pointer of an oracle. */
    struct buffer reply;
    struct json_reader reader;
    struct subject altered;
};

void recheck_start(struct recheck *recheck);

/* Chooses the call to alter. It must have a reply. */
void recheck_focus(struct recheck *recheck, size_t slot);

/* Whether an oracle that passed fails with this alteration of the call in focus. */
bool recheck_catches(struct recheck *recheck, enum alteration kind, struct span pointer);

/* The same where the calls at these slots all get the answer of `model`. */
bool recheck_catches_alike(struct recheck *recheck, const struct subject *model,
                           const size_t *slots, size_t count);

void recheck_free(struct recheck *recheck);
