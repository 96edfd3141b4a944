/*
 * The socket between the supervisor and the inside. Single bytes go in, as on the control pipe.
 * Events come out, one in each packet, and the kernel says which process sent each.
 */
#pragma once

#include "common/sandbox/event.h"

#include <sys/types.h>

struct channel_packet {
    struct event event;
    pid_t sender;
    char bytes[80 * KIB]; /* The deepest path that a walk reaches, and a link's text. */
};

/* The server's own event before it waits for LAUNCH_GO: EVENT_READY, with this as `detail`. */
struct channel_handover {
    int listener; /* Descriptors of that process. */
    int diagnostics;
};

/* ends[0] is the supervisor's. */
bool channel_open(int ends[2], struct error *err);

/* False at the end of the channel. */
bool channel_receive(int fd, struct channel_packet *packet);
