/* Writes a trace: numbers and times its records, and keeps its folder's ledger in step. */
#pragma once

#include "common/json/writer.h"

#include "common/error.h"

struct running_hash;
struct trace_writer;

struct trace_options {
    const char *file; /* As for trace_files_claim. */
    const char *folder;
    size_t record_bytes_max; /* The largest record that the caller will ever make. */
    uint64_t file_bytes_max;
    bool untimed;                   /* When things happened is not known, so every `ns` is 0. */
    struct running_hash *file_hash; /* If set, it is given every byte of the file. */
    struct list *notices; /* If set, it is told of recoveries, and of a ledger that fails late. */
};

/*
 * Enters the trace in its folder's ledger, and recovers what crashes have left there. A trace with
 * a `file` starts no ledger, but joins one that is there.
 */
struct trace_writer *trace_create(const struct trace_options *options, struct error *err);

const char *trace_path(const struct trace_writer *trace);
const char *trace_journal_path(const struct trace_writer *trace);

/* Has each record, as JSON without a line end, rewritten before it is stored. False is fatal. */
void trace_set_filter(struct trace_writer *trace, bool (*filter)(void *, struct buffer *),
                      void *context);

/* Converts a reading of the monotonic clock to the trace's own time. */
int64_t trace_time(const struct trace_writer *trace, int64_t monotonic);

/* Starts the header, with the fields that the format owns. Finish it with trace_commit. */
struct json_writer *trace_begin_header(struct trace_writer *trace);

/* Starts the thread. Call it after the header, and before any other record. */
bool trace_start(struct trace_writer *trace, struct error *err);

/* Starts a record. The caller adds its fields and then calls trace_commit. */
struct json_writer *trace_begin(struct trace_writer *trace, const char *type);

/* Asks that this record share a frame with the next one, which is likely to repeat its text. */
void trace_keep_with_next(struct trace_writer *trace);

/* Returns the record's seq, once it would outlive a kill; or -1 if the trace cannot be written. */
int64_t trace_commit(struct trace_writer *trace);

/*
 * False if the trace cannot be written or has reached its size. A trace that is merely full still
 * takes records, so that its owner can close it in good order.
 */
bool trace_check(struct trace_writer *trace, struct error *err);

/* Starts the `end` record. Finish it with trace_close. */
struct json_writer *trace_begin_end(struct trace_writer *trace);

/* Commits `end`, syncs the file, tells the ledger, removes the journal, and frees the writer. */
bool trace_close(struct trace_writer *trace, struct error *err);

/* Frees the writer of a trace that has no `end`. If it has no header either, its files go. */
void trace_abandon(struct trace_writer *trace);
