/* An oracle's pointer into a trace: to a call, one of its fields, and a place within that. */
#pragma once

#include "replay/oracle/steps.h"
#include "replay/oracle/subject.h"

#define REFERENCE_OWN_CALL SIZE_MAX
#define REFERENCE_NO_FIELD SIZE_MAX

struct reference {
    const struct json *source; /* The pointer as it was written. */
    size_t anchor;
    bool is_step;
    size_t field;
    size_t within; /* Where the pointer's text goes on after the field. */
};

/* Where a check is being read. */
struct scope {
    struct config *config;
    struct steps *steps;
    bool per_call; /* In an oracle with "tool", whose pointers start at the call. */
};

/* What a check is applied to. */
struct scene {
    const struct subject *anchored; /* One for each anchor. */
    const struct subject *own;
    struct coverage coverage;
};

struct sighting {
    const struct subject *subject; /* NULL where the trace does not hold the call. */
    const struct json *value;      /* NULL where nothing is there. */
    const char *unknown;           /* Set where the trace cannot say. */
};

/* False, with a defect, for a pointer that could never lead anywhere. */
bool reference_read(struct reference *reference, const struct scope *scope,
                    const struct json *pointer);

/*
 * A reference without a field gives no value: only whether there is a subject.
 * `members` is as for subject_is_masked.
 */
struct sighting reference_follow(const struct reference *reference, const struct scene *scene,
                                 const struct json *members);
