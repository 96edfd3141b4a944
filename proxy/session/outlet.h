/* A descriptor that is written without ever blocking. What it will not take yet waits in a queue.
 */
#pragma once

#include "common/buffer.h"

enum outlet_kind {
    OUTLET_PLAIN, /* Non-blocking, or a file. */
    OUTLET_SOCKET,
    OUTLET_POLLED, /* Blocking, so it gets a little at a time, when poll() says so. */
};

struct outlet {
    int fd; /* -1 once it is closed, or its reader has gone. */
    enum outlet_kind kind;
    bool shows_text; /* A person reads it, so it gets only what cannot act on a terminal. */
    struct buffer queue;
    size_t sent;
    int failure; /* The errno of a write that failed although the reader is still there. */
    int64_t waiting_since; /* The last progress, while anything waits. */
};

/* Takes over a non-blocking descriptor. */
struct outlet outlet_own(int fd);

/* Writes to a descriptor that other processes share, without changing its flags under them. */
struct outlet outlet_share(int fd);

void outlet_put(struct outlet *outlet, struct span bytes);
void outlet_flush(struct outlet *outlet);

/* Flushes until all is out, or nothing has moved for `patience`, or `interrupt` is readable. */
void outlet_drain(struct outlet *outlet, int64_t patience, int interrupt);

void outlet_close(struct outlet *outlet);

static inline size_t outlet_backlog(const struct outlet *outlet)
{
    return outlet->queue.size - outlet->sent;
}
