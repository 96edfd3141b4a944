/* One record of a trace, with the members that most readers want already picked out. */
#pragma once

#include "common/json/value.h"

/* The types that readers treat apart. */
enum record_kind {
    RECORD_OTHER,
    RECORD_MESSAGE,
    RECORD_SYSCALL,
    RECORD_NET,
    RECORD_DECOY,
    RECORD_STDERR,
    RECORD_NOISE,
    RECORD_CHAT,
    RECORD_GAP,
    RECORD_PHASE,
    RECORD_CLOCK,
    RECORD_HEADER,
    RECORD_END,
    RECORD_RECOVERED,
    RECORD_KIND_COUNT,
};

enum record_party {
    RECORD_NOBODY, /* Also any that this version does not know. */
    RECORD_CLIENT,
    RECORD_SERVER,
    RECORD_PROXY,
};

/* Valid until the next read. */
struct trace_record {
    int64_t seq;
    int64_t ns;
    int64_t wall; /* Counted from the header or the last `clock`. */
    const struct json *type;
    const struct json *fields;
    enum record_kind kind;
    bool chained;   /* False for a record from the journal, which no hash covers. */
    bool journaled; /* It is from the journal, or came from there when the trace was recovered. */

    /* See trace_screen. */
    bool screened;
    const struct json *inner;

    /* Of a `message`. In another record they are zero. */
    bool passed; /* It went on to its peer. */
    bool has_request;
    enum record_party from;
    enum record_party to;
    int64_t request;
    const struct json *msg; /* NULL also where it is there in base64. */
    const struct json *masked;
};

/* Leaves `wall`, `chained` and `journaled` alone. False if it lacks seq, ns or type. */
bool record_pick(struct trace_record *record, const struct json *fields);

/* Whether a message with this `action` went on to its peer. */
bool record_action_passes(const struct json *action);

/* Points the record at a copy of its fields. */
void record_move(struct trace_record *record, const struct json *fields);
