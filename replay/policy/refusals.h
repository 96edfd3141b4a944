/* What a server was refused, gathered from traces without a runtime's harmless look-ups. */
#pragma once

#include "common/policy/policy.h"
#include "replay/calls/scan.h"

#define REFUSALS_OF_A_KIND_MAX ((size_t)200)

enum refusal_kind {
    REFUSAL_EXIT, /* No refusal in itself, but the commonest reason for a missing tool. */
    REFUSAL_PIN,
    REFUSAL_TOOL,
    REFUSAL_ARGUMENTS,
    REFUSAL_BUDGET,
    REFUSAL_RESOURCE,
    REFUSAL_PROMPT,
    REFUSAL_FEATURE,
    REFUSAL_METHOD,
    REFUSAL_READ,
    REFUSAL_WRITE,
    REFUSAL_HOME, /* It looked in its private HOME for a file that the real one has. */
    REFUSAL_HOST,
    REFUSAL_SYSCALL,
    REFUSAL_TIMEOUT,
    REFUSAL_BOUND, /* On the start, or on the whole run. */
    REFUSAL_LIMIT,
    REFUSAL_KIND_COUNT,
};

struct refusal {
    enum refusal_kind kind;
    char *subject;    /* A stranger's text. */
    char *value;      /* What would cure it, in the policy's list for its kind; or NULL. */
    int64_t in_force; /* The bound, limit or budget that it met; for an exit, the status. */
    bool is_of_entry; /* That was set by an entry of `tools`. */
    bool is_unmade;   /* `value` must be created first. */
    char *pin;        /* The one that was in force, or NULL. */
    size_t count;
    int64_t wall; /* Of the latest. */
};

/* Set `since`, and zero the rest. The latest record of a refusal gives its details. */
struct refusals {
    int64_t since;
    struct refusal *items;
    size_t count;
    size_t of_kind[REFUSAL_KIND_COUNT];
    size_t omitted; /* The oldest, past the bound on a kind. */
    struct list stand_ins;
};

struct scan_listener refusals_listener(struct refusals *refusals);

/* By kind, and in each the latest first. */
void refusals_sort(struct refusals *refusals);
void refusals_free(struct refusals *refusals);

/* Takes what `refusal` owns. */
void refusals_add(struct refusals *refusals, struct refusal refusal);

/* The last one takes its place. */
void refusals_remove(struct refusals *refusals, size_t index);

/* effects.c: the listener's part for `syscall` and `net` records. */
void refusals_note_effect(struct refusals *refusals, const struct scan *scan,
                          const struct trace_record *record);
