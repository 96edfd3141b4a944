/* Reads a trace as a stream of checked records: first its frames, then what its journal holds. */
#pragma once

#include "common/json/reader.h"
#include "common/trace/frames.h"
#include "common/trace/journal.h"
#include "common/trace/record.h"

enum trace_state {
    TRACE_READING,
    TRACE_WHOLE,    /* It ends with its `end` record. */
    TRACE_UNCLOSED, /* It ends between frames without one: live, killed, cut there, or recovered. */
    TRACE_CUT,      /* It ends inside a frame. */
    TRACE_INVALID,  /* Altered or unreadable; the error says where. */
};

/* Whatever a header allows, a larger record is refused unless this variable gives more MiB. */
#define TRACE_RECORD_BYTES (256 * MIB)
#define TRACE_RECORD_VARIABLE "BELLGLASS_MAX_RECORD_MIB"

/* What the next record must follow. */
struct trace_order {
    int64_t records;
    int64_t last_ns;
    bool seen_end;
};

struct trace_reader {
    char *path;
    enum trace_state state;
    int64_t records;           /* Read so far. */
    int64_t journal_records;   /* Those of them that only the journal holds. */
    bool recovered;            /* Its `recovered` record has been read. */
    int64_t recovered_records; /* How many records that one says came from the journal. */
    bool journal_broken;       /* The journal goes on with a line that breaks the rules. */
    int64_t earliest;          /* Of the wall times so far. */
    int64_t latest;
    struct frame_reader frames;
    struct journal_copy journal;

    struct json_reader json;
    struct span rest;
    enum trace_state file_state; /* How the frames ended, while the journal is being read. */
    struct trace_order framed;   /* Of the records in frames. */
    struct trace_order given;    /* Of those that the caller has had, from either source. */
    size_t allowed;              /* What the header lets a frame hold. */
    bool in_recovery;            /* The frame at hand was added by a recovery. */
    int64_t clock_wall;
    int64_t clock_ns;
    bool journal_failed; /* It counts only once the frames have run out before the end. */
    struct error journal_error;
};

/* Call trace_reader_close whether or not this succeeds. */
bool trace_reader_open(struct trace_reader *reader, const char *path, struct error *err);

/*
 * Gives the next record; the first is a header of a format that this version reads. After false,
 * `state` says why, and `err` is set if that is TRACE_INVALID.
 */
bool trace_read(struct trace_reader *reader, struct trace_record *record, struct error *err);

/*
 * After the last record of a trace whose writer was alive, readies the reader for what has been
 * written since. False, with nothing changed, where no more can come.
 */
bool trace_reader_resume(struct trace_reader *reader);

void trace_reader_close(struct trace_reader *reader);
