/*
 * The policy's hosts, and the loopback addresses that stand in for allowed names inside the
 * sandbox. Every ruling of the gateway is made here, and nothing here does I/O.
 */
#pragma once

#include "common/address.h"
#include "common/error.h"
#include "common/list.h"

#define ROUTES_NAMES_MAX 4096

struct routes {
    struct host_rule *rules; /* They never change, so any thread may read them. */
    size_t rule_count;
    struct list names; /* Those with a stand-in, in the order of their addresses. */
};

struct endpoints {
    struct endpoint *items;
    size_t count;
};

/* The same hosts always give the same stand-ins, so init and the gateway agree on them. */
bool routes_load(struct routes *routes, const struct list *hosts, struct error *err);
void routes_free(struct routes *routes);

/* Where the sandbox's resolver listens. */
struct endpoint routes_resolver(void);

/* Where TCP listeners are needed, the resolver's included. The caller frees `items`. */
struct endpoints routes_listeners(const struct routes *routes);

/* Whether the name may be looked up: some rule covers it, on whichever port. */
bool routes_know(const struct routes *routes, const char *name);

/* The address that such a name has inside the sandbox. False once the table is full. */
bool routes_stand_in(struct routes *routes, const char *name, struct in6_addr *address);

/* What the server meant by connecting to `local`. It may or may not be allowed. */
struct destination routes_destination(const struct routes *routes, const struct endpoint *local);

/* The rest read only the rules. */

bool routes_allow(const struct routes *routes, const struct destination *destination);

/* Whether an allowed name that resolves to this endpoint may be dialled there. */
bool routes_may_dial(const struct routes *routes, const struct endpoint *endpoint);

/* Whether a request on a connection to `destination` may name the host `named`. */
bool routes_may_name(const struct routes *routes, const struct destination *destination,
                     const struct destination *named);
