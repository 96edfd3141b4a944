/*
 * The paths in `write` grants that the server aimed a change at. They come from traced syscalls,
 * so they are leads; what is recorded at exit is the state that each really has.
 */
#pragma once

#include "common/trace/writer.h"
#include "proxy/launch/plan.h"

/* A zeroed one notes nothing. */
struct written {
    const struct plan *plan;
    int64_t start;      /* Wall time. The server may run once file times have passed it. */
    struct list before; /* What the grants held at the start, sorted. */
    char *cut_folder;   /* Where the budget for that list ran out, or NULL. */
    struct list paths;  /* One that ends in a slash stands for all below it. */
    void *index;
    size_t bytes;
    size_t lost;
};

void written_start(struct written *written, const struct plan *plan);

/* Passes over a path that is in no `write` grant. */
void written_note(struct written *written, struct span path);

/* For each end of a rename, which may move a whole tree. */
void written_note_move(struct written *written, struct span path);

/* Call it once the sandbox is dead, so that nothing moves. */
void written_record(struct written *written, struct trace_writer *trace);
void written_free(struct written *written);
