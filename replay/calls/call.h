/* A tool call with all that came of it, and what its reply says. */
#pragma once

#include "replay/calls/effects.h"

enum outcome {
    OUTCOME_OK,
    OUTCOME_ERROR,
    OUTCOME_DENIED,
    OUTCOME_TIMEOUT,
    OUTCOME_CANCELLED,
    OUTCOME_UNANSWERED,
    OUTCOME_COUNT,
};

enum phase {
    PHASE_STARTUP,
    PHASE_IDLE,
    PHASE_SHUTDOWN,
    PHASE_OVER,
};

struct call {
    size_t index; /* Among the trace's calls, in the order of their starts. */
    int64_t seq;
    int64_t wall;
    bool imported;  /* It has no times and no effects; `wall` is that of the import. */
    struct span id; /* JSON; null where it had none. */
    struct span tool;
    struct span arguments; /* JSON; {} where it had none. */
    struct span masked;    /* JSON: the `masked` list of the request's record. Empty for none. */
    const struct json *parsed_arguments; /* May be NULL: see call_arguments. */

    /* Known once it has ended. */
    enum outcome outcome;
    char reason[64];                 /* The proxy's, where it ruled on the call; otherwise empty. */
    int64_t elapsed_ns;              /* Negative where that is not known. */
    const struct json *reply;        /* The whole message, a task's final status, or NULL. */
    const struct json *reply_masked; /* The `masked` list of the record that ended it, or NULL. */
    bool reply_is_strict;            /* It is known to have no duplicate keys. */
    const struct json *parsed_text; /* The reply's only text, if that is JSON and already parsed. */
    struct effects effects;
    bool abandoned; /* Too many calls were open, so the reader stopped waiting for its end. */
};

const char *outcome_name(enum outcome outcome);
const char *phase_name(enum phase phase);

/* Its arguments, parsed with `reader` unless they are already. NULL where they cannot be. */
static inline const struct json *call_arguments(const struct call *call, struct json_reader *reader)
{
    return call->parsed_arguments ?: json_parse(reader, call->arguments);
}

/* Its `masked` list, or NULL. */
static inline const struct json *call_masked(const struct call *call, struct json_reader *reader)
{
    return call->masked.size > 0 ? json_parse(reader, call->masked) : NULL;
}

/* Whether a reply is a JSON-RPC error, or a result with isError. */
bool answer_is_error(const struct json *reply);

/* Appends a reply's text blocks, with a line feed between each two. False if it has none. */
bool answer_append_text(const struct json *reply, struct buffer *out);

/* NULL for a block that is no text. */
const struct json *answer_block_text(const struct json *block);

/* The text of a reply that has one block, which is text; or NULL. */
const struct json *answer_only_text(const struct json *reply);

/* Appends what to tell a person: the content, or else the error's message, or else the JSON. */
void answer_append_summary(const struct json *reply, struct buffer *out);

/* Milliseconds, or null. */
void call_put_elapsed(struct json_writer *writer, const char *key, const struct call *call);
