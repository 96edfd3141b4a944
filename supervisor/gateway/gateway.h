/*
 * The sandbox's only way out. Its listeners are bound inside the sandbox's network namespace and
 * served from outside, by a process that holds nothing but them and the list of hosts.
 */
#pragma once

#include "common/sandbox/launch.h"
#include "supervisor/identity.h"

#include <sys/types.h>

struct gateway {
    pid_t pid;
    int socket; /* For gateway_listen. */
    int ended;  /* Readable once the process has gone. */
};

/*
 * In the supervisor, on the host's network: forks the gateway, which reports on
 * LAUNCH_FD_NET_EVENTS and closes every other descriptor. It ends when the supervisor does.
 */
bool gateway_start(struct gateway *gateway, const struct launch *launch,
                   const struct identity *identity, struct error *err);

/* In init, with capabilities: brings loopback up, binds the listeners, and hands them over. */
bool gateway_listen(const struct launch *launch, int socket, struct error *err);

/*
 * In the supervisor, once the sandbox is dead: lets it report open connections, and reaps it.
 * False if it took too long and was killed, so that some of its reports may be lost.
 */
bool gateway_stop(struct gateway *gateway);
