/* Compiles the tables of calls into the server's seccomp filter, and installs it. */
#pragma once

#include "supervisor/filter/calls.h"

struct filter_options {
    struct tracing tracing;
    bool socket_fence; /* Landlock guards Unix sockets. Otherwise the supervisor makes each connect.
                        */
};

struct sieve filter_rules(struct filter_options options);

/* Returns the descriptor on which the supervisor hears of calls, or -1. */
int filter_install(struct filter_options options, struct error *err);
