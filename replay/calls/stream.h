/*
 * Turns a trace's records into calls and phases, in one pass and bounded memory. Whatever a bound
 * leaves out is marked on the call or phase that it belongs to.
 */
#pragma once

#include "replay/calls/call.h"
#include "replay/calls/docket.h"
#include "replay/calls/embedded.h"
#include "replay/calls/rounds.h"

/* Past this, the oldest open call is abandoned. */
#define OPEN_CALLS_MAX ((size_t)16384)

/* Past these, bytes go to a spool: open calls' requests; one list's effects; all lists' effects. */
#define OPEN_CALL_BYTES_MAX (4 * MIB)
#define EFFECT_LIST_BYTES_MAX (4 * MIB)
#define EFFECT_BYTES_MAX (8 * MIB)

/* What it is given is valid until it returns. Only `ended` is required. */
struct call_listener {
    void *context;
    void (*started)(void *context, const struct call *call);
    void (*ended)(void *context, const struct call *call);
    void (*phase)(void *context, enum phase phase, const struct effects *effects);
};

struct call_stream {
    struct call_listener listener;
    size_t calls;    /* Started so far. */
    size_t obscured; /* Requests that are so masked that they may have been calls. */
    int64_t wall;    /* Of the last record. */
    bool imported;
    enum phase phase;
    struct effects outside; /* The phase's effects that the listener has not had yet. */

    struct docket open;
    struct open_call *spare; /* Those that have ended, to be used again. */
    size_t open_bytes;
    size_t running; /* Open calls that the server is at work on. */
    size_t effect_bytes;
    struct spool requests;
    struct spool call_effects; /* One run of it serves every call that is open meanwhile. */
    struct spool phase_effects;
    uint64_t listings_left;
    uint64_t omitted; /* These two only grow; a call's share is the growth while it is open. */
    uint64_t gaps;
    struct rounds rounds;
    struct embedded message;
    struct buffer scratch;
};

void call_stream_start(struct call_stream *stream, struct call_listener listener);
void call_stream_feed(struct call_stream *stream, const struct trace_record *record);

/* Hands over the phase's effects so far. Without this, the listener gets each phase once. */
void call_stream_flush(struct call_stream *stream);

/* Ends the calls that are still open and the phases that are left, and frees the stream. */
void call_stream_finish(struct call_stream *stream);
