/* The `change` records: what differs at exit in the workspace's copy and in `write` grants. */
#pragma once

#include "common/sandbox/event.h"
#include "common/trace/writer.h"
#include "proxy/launch/plan.h"

#include <sodium.h>

struct change_record {
    struct buffer target;
    enum change kind;
    const char *zone;
    int64_t mode;
    int64_t size;
    struct buffer link;
    bool hashing; /* Its content is still coming, or has all come. */
    int64_t hashed;
    crypto_generichash_blake2b_state hash;
};

/* Set the first two, and zero the rest. */
struct changes {
    struct trace_writer *trace;
    const struct plan *plan;

    /* The workspace. */
    size_t count;
    struct buffer example; /* The first that is no folder, if there is one. */
    bool example_is_folder;
    struct change_record current;
    bool is_open;

    /* --keep-workspace. */
    char *keep_path;
    int keep_folder;
    int keep_file;
    bool keep_failed;
    struct error keep_failure;
};

/* Makes the folder, whose path is absolute. It must be new or empty. */
bool changes_keep_in(struct changes *changes, const char *folder, struct error *err);

/* Takes an EVENT_CHANGE or an EVENT_CONTENT. */
void changes_take(struct changes *changes, const struct event *event);

/* False if a file could not be kept. */
bool changes_finish(struct changes *changes, struct error *err);
void changes_free(struct changes *changes);

/* For written.c too. */
void change_start_hash(struct change_record *change);
void change_absorb(struct change_record *change, struct span content);
void change_write(struct change_record *change, struct trace_writer *trace);
void change_free(struct change_record *change);
