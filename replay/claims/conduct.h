/* Conduct: the distinct things that a tool, or a server outside its calls, was seen to do. */
#pragma once

#include "replay/calls/effects.h"

/* Of each kind, this many allowed targets are kept, and as many refused ones. */
#define DEEDS_KEPT ((size_t)12)

/* The most telling first. */
enum deed_kind {
    DEED_DECOY,
    DEED_HOST,
    DEED_EXEC,
    DEED_DELETE,
    DEED_WRITE,
    DEED_READ,
    DEED_KIND_COUNT,
};

struct deed {
    char *target; /* Safe for a terminal, and cut to a bound. Relative inside the workspace. */
    bool allowed;
    uint64_t times;
};

struct deeds {
    struct deed *items; /* In the order of their first times. */
    size_t count;
    uint64_t more; /* Effects on targets past DEEDS_KEPT. */
};

/* A zeroed one is empty. */
struct conduct {
    struct deeds of[DEED_KIND_COUNT];
    bool used_temporary; /* It had files in its private /tmp or /dev/shm, which are not listed. */
    bool incomplete;     /* Events were lost, or no tracer ran. */
};

/* Leaves out mere looks, a runtime's loading, and traffic that stays inside the sandbox. */
void conduct_add(struct conduct *conduct, const struct effects *effects, const char *workspace);

bool conduct_is_empty(const struct conduct *conduct);

/* Writes {KIND: {"targets": [{"target", "allowed", "times"}], "more"}} and the two flags. */
void conduct_put(struct json_writer *writer, const char *key, const struct conduct *conduct);

void conduct_free(struct conduct *conduct);
