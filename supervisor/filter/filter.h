/* Compiles the tables of calls into the server's seccomp filter, and installs it. */
#pragma once

#include "common/error.h"

struct filter_options {
    bool trace;        /* Traced calls go to the supervisor even when nothing could refuse them. */
    bool socket_fence; /* Landlock guards Unix sockets. Otherwise the supervisor makes each connect.
                        */
};

/* Returns the descriptor on which the supervisor hears of calls, or -1. */
int filter_install(struct filter_options options, struct error *err);
