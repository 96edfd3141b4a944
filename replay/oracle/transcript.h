/*
 * The calls of one trace, or of the traces of one trial, as oracles see them. Traces are read as a
 * stream, and only the calls that some pointer needs are kept, unless all are asked for.
 */
#pragma once

#include "common/trace/ahead.h"
#include "replay/calls/stream.h"
#include "replay/oracle/steps.h"
#include "replay/oracle/toolbox.h"

/* Past this, no more calls are kept, and what needs them is not checked. */
#define TRANSCRIPT_BYTES_MAX (512 * MIB)

#define SLOT_NONE SIZE_MAX

/* Where the call of a step or a number is among those kept. */
struct anchor {
    size_t slot;
    const char *unknown; /* Set where the trace cannot say. */
};

/* A call of a trial, as the run's manifest gives it. */
struct placement {
    size_t step; /* Among the transcript's steps, or SLOT_NONE to match it as in any trace. */
    size_t trace;
    int64_t seq;
};

/* Set the first group, zero the rest, and call transcript_start. */
struct transcript {
    const struct steps *steps;
    bool keeps_all; /* Every call with every field, and the tools' definitions. */
    const struct placement *placements; /* In the order of the calls. May be NULL. */
    size_t placement_count;

    struct subject **calls; /* In the order of their starts. An owner may swap one for a while. */
    size_t count;
    struct anchor *stepped;  /* One for each step. */
    struct anchor *numbered; /* One for each of the steps' `numbers`. */
    struct toolbox toolbox;
    int64_t wall;    /* When the first call started; 0 where the trace has no times. */
    bool unclosed;   /* Some trace has no end. */
    bool obscured;   /* Some request is so masked that it may have been a call. */
    bool overflowed; /* It has passed TRANSCRIPT_BYTES_MAX. */

    size_t traces;
    size_t started;
    size_t bytes;
    struct subject passing;
};

/* For a reader that wants more of the same pass. Each function may be NULL. */
struct transcript_observer {
    struct call_listener calls;
    void (*record)(void *context, const struct trace_record *record); /* With `calls.context`. */
    struct trace_screen screen;

    /* Right after `wants` says yes, that call as a subject that is valid until it returns. */
    bool (*wants)(void *context, struct span tool, bool tool_masked);
    void (*subject)(void *context, const struct subject *subject);
};

void transcript_start(struct transcript *transcript);

/*
 * Reads one more trace. False, with ERROR_INVALID, where it is altered or unreadable.
 * `observer` may be NULL.
 */
bool transcript_read(struct transcript *transcript, const char *path,
                     const struct transcript_observer *observer, struct error *err);

/* Call it after the last trace, and before any pointer is followed to a number or to /calls. */
void transcript_finish(struct transcript *transcript);

/* In place of a trace, for a client that is making the calls: gives a step its call. */
void transcript_add(struct transcript *transcript, size_t step, const struct call *call);

/* The call of a step, or NULL. */
const struct subject *transcript_step(const struct transcript *transcript, size_t step);

/* Why `calls` may not be all the calls, or NULL. */
const char *transcript_doubt(const struct transcript *transcript);

void transcript_free(struct transcript *transcript);
