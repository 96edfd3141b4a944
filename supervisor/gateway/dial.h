/* Opens a connection from the host's network. It blocks, so each caller has a thread of its own. */
#pragma once

#include "supervisor/gateway/report.h"
#include "supervisor/gateway/routes.h"

/* The most sockets that one dial has open at a time. */
#define DIAL_CANDIDATES_MAX 8

struct dial_result {
    enum net_reason reason;
    int socket;               /* It does not block. -1 unless all went well. */
    struct authority address; /* What was dialled or refused, if it came to that. */
};

/* `destination` is an allowed one, and `variables` may name a proxy to go through. */
struct dial_result dial_destination(const struct routes *routes, const struct list *variables,
                                    const struct destination *destination);
