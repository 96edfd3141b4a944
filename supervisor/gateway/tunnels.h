/*
 * The server's connections. Each has a thread, in which it is dialled and pumped, so that a slow
 * look-up or peer holds up no other. Each is reported once at its start and, if made, at its end.
 */
#pragma once

#include "supervisor/gateway/pump.h"

#include <pthread.h>

#define TUNNELS_MAX 256

struct tunnel {
    struct tunnels *all;
    struct destination destination;
    int server;
    int64_t number;
    int64_t started;
    bool connected;
    struct authority address;
    struct pump_counts counts;
};

struct tunnels {
    const struct routes *routes;
    const struct list *variables;
    int ending; /* An eventfd. */
    int64_t last_number;

    pthread_mutex_t lock; /* Held to change `open`, and from a change of state to its report. */
    pthread_cond_t emptied;
    struct tunnel *open[TUNNELS_MAX];
    size_t open_count;
};

bool tunnels_prepare(struct tunnels *tunnels, const struct routes *routes,
                     const struct list *variables, struct error *err);

/* Takes over a connection that the server made to `local`. The socket must not block. */
void tunnels_adopt(struct tunnels *tunnels, int socket, const struct endpoint *local);

/*
 * Once the server is dead: gives what it sent last a moment to get out, and reports the connections
 * that are still open. No thread reports after it, and the process must then exit.
 */
void tunnels_finish(struct tunnels *tunnels);
