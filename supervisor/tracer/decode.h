/* Turns a call that waits for the supervisor into an event. */
#pragma once

#include "supervisor/filter/calls.h"

#include <sys/socket.h>

struct socket_address {
    struct sockaddr_storage bytes;
    socklen_t size; /* 0 where it could not be read. */
};

/* Reused from call to call. The event points into it. */
struct decoded {
    struct event event;
    struct socket_address address;
    struct buffer name;
    struct buffer target;
    struct buffer detail;
};

void decode_call(const struct seccomp_notif *notice, struct call_ruling ruling,
                 struct decoded *decoded);

/* The file name in a Unix address. It is empty for an abstract one, or another family. */
struct span socket_address_path(const struct socket_address *address);
