/* The gateway's sockets: made inside the sandbox's network namespace, and handed out of it. */
#pragma once

#include "supervisor/gateway/routes.h"

/* The resolver's UDP socket, and then TCP listeners. None of them blocks. */
struct listeners {
    int *sockets;
    size_t count;
};

/* Brings loopback up, gives it the addresses that the routes need, and binds. */
bool listeners_open(struct listeners *listeners, const struct routes *routes, struct error *err);

/* `channel` is a Unix socket that keeps packets apart. */
bool listeners_send(const struct listeners *listeners, int channel, struct error *err);
bool listeners_receive(struct listeners *listeners, int channel);

/* Binds the one of common/sandbox/bridge.h, sends it, and closes the channel. */
bool listeners_offer_bridge(int channel, struct error *err);

void listeners_close(struct listeners *listeners);
