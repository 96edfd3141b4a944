/*
 * The sandbox's first process. It builds the inside, starts the server, reaps orphans and watches
 * the limits. When it ends, the kernel kills all that is left in its PID namespace.
 */
#pragma once

#include "supervisor/cgroup.h"
#include "supervisor/root/sources.h"

#include <sys/resource.h>

struct init {
    const struct launch *launch;
    const struct identity *identity;
    struct cgroup cgroup;
    struct sources sources; /* Already open if root started it. */
    struct rlimit open_files;
    int channel;
    int gateway; /* Where the gateway waits for its listeners. */
};

/* Reports on the channel how it went, and exits. */
_Noreturn void init_main(struct init *init);
