/* The gateway's process, from the fork to its exit. */
#pragma once

#include "common/sandbox/launch.h"
#include "supervisor/identity.h"

#include <signal.h>

/* Asks it to report what is open, and exit. */
#define SERVICE_STOP_SIGNAL SIGUSR1

struct service_start {
    const struct launch *launch;
    const struct identity *identity;
    pid_t supervisor;

    /* One byte arrives, then EVENT_READY or EVENT_FAILED leaves, and then the listeners arrive. */
    int channel;
};

/* Every signal must be blocked, and stays so. */
_Noreturn void service_main(const struct service_start *start);
