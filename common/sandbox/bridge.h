/*
 * How a confined agent reaches servers that run outside its sandbox.
 *
 * Before the agent starts, init binds one TCP listener on the sandbox's own loopback and hands it
 * out. So nothing of the host comes in, nothing but the sandbox can connect, and no descriptor can
 * cross. A connection starts with a line that names a server, and is then that server's stdio.
 */
#pragma once

#include "common/address.h"
#include "common/sandbox/places.h"

#define BRIDGE_PROGRAM PLACE_OWN "/bellglass"
#define BRIDGE_COMMAND "bridge"
#define BRIDGE_CONFIG PLACE_OWN "/mcp.json"
#define BRIDGE_NAME_MAX ((size_t)64)

/* The port is one that the agent has no right to bind, so none of its own can collide with it. */
static inline struct endpoint bridge_endpoint(void)
{
    return (struct endpoint){ address_from_ipv4(INADDR_LOOPBACK + 1), 1 };
}
