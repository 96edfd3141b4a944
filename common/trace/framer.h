/*
 * Takes a trace's finished records. Each goes into the journal at once, and a thread moves them
 * from there into frames, so that neither compression nor the disk delays a message.
 */
#pragma once

#include "common/trace/frame_writer.h"
#include "common/trace/journal.h"
#include "common/trace/ledger.h"

#include <pthread.h>

/* Start from framer_new, and then create `journal` and set `frames.fd`. */
struct framer {
    struct journal journal;
    struct frame_writer frames;
    const struct ledger *ledger; /* Synced with the first records, so that no start waits for it. */
    _Atomic int failure;         /* An errno. Nothing is stored after it is set. */
    _Atomic uint64_t file_bytes;

    bool started;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t work;
    pthread_cond_t room;
    int64_t due;           /* When all that is stored must be on the disk. */
    size_t backlog_wanted; /* By a record that waits for room. */
    size_t held_back; /* The last record's size, if it would rather share the next one's frame. */
    int64_t behind_until;
    bool closing;
};

struct framer framer_new(const struct ledger *ledger, struct running_hash *file_hash);

/* Gives what is stored so far a frame of its own. For use while there is no thread. */
void framer_cut(struct framer *framer);

/* Leaves the cause of a failure in errno. */
bool framer_start(struct framer *framer);

/* Returns once the record would outlive a kill, or `failure` is set. */
void framer_store(struct framer *framer, struct span record, bool keep_with_next);

/* Frames all that waits, and ends the thread. */
void framer_stop(struct framer *framer);

void framer_sync(struct framer *framer);
void framer_free(struct framer *framer);
