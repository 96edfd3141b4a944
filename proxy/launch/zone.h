/* The policy's ruling on a path or an address that the server named. It is a pure look-up. */
#pragma once

#include "proxy/launch/plan.h"

enum zone {
    ZONE_SYSTEM,
    ZONE_RUNTIME,
    ZONE_WORKSPACE,
    ZONE_GRANT,
    ZONE_PRIVATE,
    ZONE_HIDDEN,
    ZONE_OUTSIDE,
};

struct place {
    enum zone zone;
    bool readable;
    bool writable;
};

/* The path is tidy. Of links, only those that the plan itself made are followed. */
struct place zone_of(const struct plan *plan, struct span path);

/* Whether a look at this tidy path is worth a record: programs look at countless others. */
bool zone_probe_tells(const struct plan *plan, struct span path);

const char *zone_name(enum zone zone);

/* What the server has bound. Only there can a connection on loopback find its own listener. */
struct listeners {
    bool any_port;
    bool unix_socket;
    uint8_t ports[65536 / 8];
};

/* Both take an address as the tracer writes it: ADDRESS:PORT, a path or @NAME. */
void zone_note_bind(struct listeners *listeners, struct span address);
bool zone_may_connect(const struct plan *plan, const struct listeners *listeners,
                      struct span address);
