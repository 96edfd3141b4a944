/*
 * Keeps the host's Unix sockets away on kernels whose Landlock cannot. Checking an address and
 * then letting the call run would be a race, so the supervisor makes every connect itself, on a
 * copy of the socket and with its own copy of the address.
 */
#pragma once

#include "common/sandbox/launch.h"
#include "supervisor/tracer/decode.h"

struct broker {
    int root;
    int diagnostics; /* Asks the sandbox's network namespace which sockets it has. */
    uint64_t *private_mounts;
    size_t private_count;
};

/* Call it inside the sandbox, for the descriptor that broker_open needs. It may be -1. */
int broker_diagnostics(void);

/* `server` has not run anything yet. `diagnostics` is a descriptor of that process. */
bool broker_open(struct broker *broker, const struct launch *launch, pid_t server, int diagnostics,
                 struct error *err);

/* Connects the socket. `path` is the address's file, made absolute. Returns an errno, or 0. */
int broker_connect(const struct broker *broker, int socket, const struct socket_address *address,
                   const char *path);
