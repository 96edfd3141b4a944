/* Answer mutants: alterations of recorded answers, judged with no server running. It does no I/O.
 */
#pragma once

#include "replay/mutate/alter.h"
#include "replay/mutate/varying.h"
#include "replay/oracle/evaluation.h"

/* Raised whenever the same transcript may give other mutants. */
#define ANSWER_MUTANTS_VERSION 1

#define ANSWER_MUTANTS_DEFAULT ((size_t)10000)

/* All of it is valid until the visitor returns. */
struct answer_mutant {
    const char *id; /* STEP:KIND:POINTER, with call-N where the call is no step's. Safe to show. */
    enum alteration kind;
    const struct subject *call; /* It has the tool, the step, the trace and the seq. */
    enum field field;           /* The response-body, or the outcome. */
    struct span pointer;        /* Within that field. */

    /* JSON, of any size; empty where that side has nothing. */
    struct span before;
    struct span after;

    const char *const *caught_by; /* Oracles' ids. It has survived if there are none. */
    size_t caught_count;
    bool needs_judge; /* It alters what a judged check reads. */
};

struct answer_mutation {
    const struct evaluation *evaluation;
    struct transcript *transcript; /* With `keeps_all`. It is left as it was. */
    const struct varying *varying; /* Learned with this transcript first. */
    size_t most;                   /* 0 for ANSWER_MUTANTS_DEFAULT. */
    uint64_t seed;
    void (*visit)(void *context, const struct answer_mutant *mutant);
    void *context;
};

struct answer_tally {
    size_t possible;
    size_t made; /* Fewer where `most`, or the size of the answers, called for a sample. */
    size_t caught;
};

/* The same inputs give the same mutants in the same order. A sample gives each call a like share.
 */
struct answer_tally answers_mutate(const struct answer_mutation *mutation);
