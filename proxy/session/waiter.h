/*
 * poll() for a loop that mostly waits for the same things. The kernel keeps the descriptors and the
 * timer from one wait to the next, so a wait costs the same however many there are.
 *
 * That cannot serve for a plain file, or once a descriptor has been closed while it was watched.
 * From then on the waiter is poll() itself, as a zeroed one is.
 */
#pragma once

#include "common/base.h"

#include <poll.h>

#define WAITER_WATCHES_MAX 16

struct waiter {
    bool open;
    int epoll;
    int timer;
    int64_t rings_at;
    struct pollfd known[WAITER_WATCHES_MAX]; /* What the last wait watched. */
};

void waiter_open(struct waiter *waiter);
void waiter_close(struct waiter *waiter);

/*
 * Sets each `revents`. It returns by `deadline`, and may return earlier with nothing ready. Each
 * place in `watches` holds one descriptor throughout, or -1 while that is not wanted.
 */
void waiter_wait(struct waiter *waiter, struct pollfd *watches, size_t count, int64_t deadline);
