/* The sandbox's DNS server. It answers from the routes alone, and reports every name asked for. */
#pragma once

#include "supervisor/gateway/dns.h"
#include "supervisor/gateway/routes.h"

#include <poll.h>

#define RESOLVER_STREAMS 16
#define RESOLVER_LOOKUPS 32
#define RESOLVER_WATCHES (1 + RESOLVER_STREAMS)

/* A client that asks over TCP. */
struct resolver_stream {
    int socket;
    struct buffer unread;
};

/* A query for one family of addresses, whose twin for the other may follow. */
struct resolver_lookup {
    char name[HOST_NAME_SIZE];
    size_t type;
    int64_t at;
};

/* When either table is full, its entries take turns to make room. */
struct resolver {
    struct routes *routes;
    int datagrams;
    struct resolver_stream streams[RESOLVER_STREAMS];
    size_t evictions;
    struct resolver_lookup lookups[RESOLVER_LOOKUPS];
    size_t lookup_count;
};

void resolver_open(struct resolver *resolver, struct routes *routes, int datagrams);

/* Takes over a TCP connection, which must not block. */
void resolver_adopt(struct resolver *resolver, int socket);

/* Says what to poll, and then serves what poll found ready. */
void resolver_watch(const struct resolver *resolver, struct pollfd watches[RESOLVER_WATCHES]);
void resolver_step(struct resolver *resolver, const struct pollfd watches[RESOLVER_WATCHES]);
