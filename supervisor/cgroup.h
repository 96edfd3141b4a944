/*
 * A ceiling on memory that the kernel holds, in a cgroup v2 that the user has named. Only the
 * server and its descendants go below it, so that init lives to say which limit ended them.
 */
#pragma once

#include "common/sandbox/launch.h"

/* Each is -1 if the launch names no cgroup. */
struct cgroup {
    int folder;  /* Locked while the supervisor lives, so that no other launch removes it. */
    int members; /* cgroup.procs */
    int events;  /* memory.events */
};

#define CGROUP_NONE ((struct cgroup){ -1, -1, -1 })

/* In the supervisor, while it has the user's rights. The descriptors keep those. */
bool cgroup_make(struct cgroup *cgroup, const struct launch *launch, struct error *err);

/* In the supervisor, before the server's process runs anything. */
bool cgroup_admit(struct cgroup *cgroup, const struct launch *launch, pid_t server,
                  struct error *err);

/* In init. It keeps only `events`, which leads to no other file of the host. */
void cgroup_keep_events(struct cgroup *cgroup);

/* Whether the kernel has refused memory at the ceiling. */
bool cgroup_was_full(const struct cgroup *cgroup);
