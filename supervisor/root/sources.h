/*
 * Takes hold of all that the sandbox gets from the host, as detached mounts, before any of it is
 * placed. Root does this outside the namespaces, where it can idmap; for others, init does it.
 */
#pragma once

#include "common/sandbox/launch.h"
#include "supervisor/identity.h"

struct sources {
    int *trees; /* One for each mount; -1 where it has no source. */
    size_t count;
    int scratch; /* One tmpfs for all that is private, so that one limit covers it. */
};

bool sources_open(struct sources *sources, const struct launch *launch,
                  const struct identity *identity, struct error *err);

/* Opens the scratch's folder for one mount, and makes it if need be. `owner` may be NULL. */
int sources_place_for(const struct sources *sources, size_t index, const struct owner *owner);

void sources_close(struct sources *sources);
