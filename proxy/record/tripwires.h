/* Watches the decoy files by inode, so that no link, rename or race can hide an open. */
#pragma once

#include "common/trace/writer.h"
#include "proxy/launch/plan.h"

#include <sys/types.h>

/*
 * A flood of opens can overflow a queue and push others out. So each decoy is watched twice: once
 * for its first open alone, in a queue that cannot overflow, and once for every open.
 */
enum tripwire_queue {
    TRIPWIRE_FIRST,
    TRIPWIRE_EVERY,
    TRIPWIRE_QUEUES,
};

struct tripwire {
    const struct decoy *decoy;
    int watches[TRIPWIRE_QUEUES];
    bool seen_in_every;
};

/* A zeroed one watches nothing. */
struct tripwires {
    struct tripwire *items;
    size_t count;
    int queues[TRIPWIRE_QUEUES];
};

/* `server` is in the sandbox, and has not yet run anything of a stranger's. */
bool tripwires_set(struct tripwires *wires, const struct plan *plan, pid_t server,
                   struct error *err);

/* Readable when there is something to record; or -1. */
int tripwires_descriptor(const struct tripwires *wires);

void tripwires_record(struct tripwires *wires, struct trace_writer *trace);
void tripwires_free(struct tripwires *wires);
