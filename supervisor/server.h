/* The last steps of the process that becomes the server. */
#pragma once

#include "common/sandbox/launch.h"

#include <sys/resource.h>

struct server_start {
    const struct launch *launch;
    int channel;
    int64_t protections;
    int64_t workspace_traits;
    struct rlimit open_files; /* The user's own, which the supervisor raised for itself. */
};

/* Confines this process, waits for LAUNCH_GO and runs the command. Returns only on failure. */
bool server_become(const struct server_start *start, struct error *err);
