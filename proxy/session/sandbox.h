/* The proxy's handle on a supervisor: starting it, giving it orders, and hearing its events. */
#pragma once

#include "common/buffer.h"
#include "common/sandbox/event.h"
#include "common/sandbox/launch.h"

#include <sys/types.h>

struct event_pipe {
    int fd; /* -1 after its end. */
    struct buffer bytes;
    size_t taken;
};

struct sandbox {
    pid_t supervisor;
    int control;
    int streams[3]; /* The other ends of the server's stdin, stdout and stderr. Non-blocking. */
    struct event_pipe events;
    struct event_pipe net_events;

    pid_t server;
    int64_t protections;
    int64_t workspace_traits;
};

/*
 * The three steps are apart so that the proxy can work while the supervisor does. `bridge_channel`
 * is 0, or lies above LAUNCH_FD_BRIDGE. Call sandbox_close even if this one fails.
 */
bool sandbox_start(struct sandbox *sandbox, int bridge_channel, struct error *err);
void sandbox_describe(const struct sandbox *sandbox, const struct launch *launch);

/* Returns once the sandbox stands and waits for LAUNCH_GO. */
bool sandbox_await(struct sandbox *sandbox, struct error *err);

/* Sends LAUNCH_GO, or a signal for the server. SIGKILL is for everything inside. */
void sandbox_order(const struct sandbox *sandbox, int order);

/* Kills whatever still runs, and returns when it is gone. */
void sandbox_close(struct sandbox *sandbox);

/* Reads what the pipe holds now. Call it only when event_pipe_next has returned false. */
void event_pipe_fill(struct event_pipe *pipe);

/* The event stays valid until the next fill. A malformed one ends the pipe. */
bool event_pipe_next(struct event_pipe *pipe, struct event *event);
