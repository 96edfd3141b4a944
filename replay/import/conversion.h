/* One transcript, turned into the records of a trace in memory. It does no I/O. */
#pragma once

#include "common/pattern.h"
#include "replay/import/remainder.h"

/* With a record around it, a value of this depth is still fit to embed. */
#define CONVERSION_DEPTH_MAX ((size_t)90)
#define CONVERSION_RECORD_BYTES (64 * MIB)
#define CONVERSION_WAITING_MAX ((size_t)1024)

enum conversion_count {
    COUNT_CALLS,
    COUNT_FAILED,
    COUNT_INFERRED, /* Of those that failed: known by their text alone. */
    COUNT_UNANSWERED,
    COUNT_UNPARSABLE,
    COUNT_ORPHANS, /* Results of no call. */
    COUNT_UNREAD,  /* Items and blocks that are no text, call or result. */
    CONVERSION_COUNTS,
};

struct converted_record {
    const char *type;
    size_t end; /* Of its members in `members`, where the next one's start. */
};

struct waiting_call {
    const struct json *id;
    const struct json *name;
    int64_t seq;
    size_t batch; /* Calls that were made together have the same. */
};

/* Set the first group, and zero the rest. */
struct conversion {
    const struct json *tools; /* For an entry that has no definitions. May be NULL. */
    struct pattern *failure;  /* Matches the text of a result that failed. May be NULL. */

    struct converted_record *records; /* The first has the seq 1. */
    size_t record_count;
    struct buffer members;
    size_t counts[CONVERSION_COUNTS];
    bool has_definitions;
    const char *problem; /* Why it cannot be a trace, or NULL. */

    struct remainder remainder;
    struct json_writer writer;
    struct buffer speech; /* Text that waits for its record. */
    struct waiting_call *waiting;
    size_t waiting_count;
    size_t batch;
    bool in_batch;
};

/* `messages` lies in `entry`. */
bool conversion_run(struct conversion *conversion, const struct json *entry,
                    const struct json *messages);
struct span conversion_members(const struct conversion *conversion, size_t index);
void conversion_free(struct conversion *conversion);

/* Between conversion.c, which walks the dialogue, and toolcalls.c, which makes MCP of it. */
struct json_writer *conversion_begin(struct conversion *conversion);
void conversion_commit(struct conversion *conversion, const char *type);

/* A block's text, where it is a block of text; or NULL. */
const struct json *conversion_text_of(const struct json *block);

void toolcalls_define(struct conversion *conversion, const struct json *tools);
void toolcalls_call(struct conversion *conversion, const struct json *call);
void toolcalls_answer(struct conversion *conversion, const struct json *result);
