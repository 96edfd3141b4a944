/*
 * Follows a client's request through a trace to its answer. That is most often the next reply, but
 * it may come after several rounds of `input_required`, each under a new id, or out of a task.
 */
#pragma once

#include "common/trace/reader.h"
#include "replay/calls/call.h"

#include <sys/queue.h>

/* Past this many rounds, tasks and polls that are waiting, the oldest is forgotten. */
#define ROUNDS_THREADS_MAX ((size_t)65536)

enum turn_kind {
    TURN_NONE,    /* The record carries no earlier request on. */
    TURN_PAUSES,  /* The server needs input, and does nothing until the client retries. */
    TURN_ASKS,    /* A task needs input. */
    TURN_RESUMES, /* The client gives that input. */
    TURN_TASK,    /* The request has become a task. */
    TURN_SETTLES, /* The task is over, but the client has yet to fetch its result. */
    TURN_ENDS,
};

/* What one `message` record means to a request. */
struct turn {
    enum turn_kind kind;
    int64_t origin;       /* The seq of the request's first round. */
    enum outcome outcome; /* Where it settles or ends: ok, error or cancelled. */

    /* Where it ends: what has the `result` or `error`, or NULL. Else what has `inputRequests`. */
    const struct json *holder;
    const char *holder_at; /* Its JSON Pointer in the message. */
};

/* A zeroed one is ready for use, and must not move after that. */
struct rounds {
    TAILQ_HEAD(, thread) threads; /* The oldest first. */
    void *by_key;
    size_t count;
};

/* Give it every `message` record, in order. `message` is what the record holds. */
struct turn rounds_follow(struct rounds *rounds, const struct trace_record *record,
                          const struct json *message);
void rounds_free(struct rounds *rounds);

bool result_needs_input(const struct json *result);

/* The id of the task that a result announces, in either era's shape; or NULL. */
const struct json *result_task_id(const struct json *result);

/* What a task's status comes to. OUTCOME_UNANSWERED until it is final. */
enum outcome task_outcome(const struct json *task);
