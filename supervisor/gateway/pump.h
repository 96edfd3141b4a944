/* Carries one connection's bytes both ways. It blocks, so each caller has a thread of its own. */
#pragma once

#include "supervisor/gateway/screen.h"

/* Another thread may read the counts meanwhile. */
struct pump_counts {
    _Atomic int64_t sent;
    _Atomic int64_t received;
};

struct pump {
    int server; /* Neither socket blocks. */
    int remote;
    int ending; /* Once it is readable, the pump only delivers what the server has sent. */
    struct screen *screen;
    struct pump_counts *counts;
};

struct pump_result {
    enum net_reason reason;
    bool broken; /* Both sides are to be reset, so that neither takes a part for the whole. */
};

/* Returns when the connection is over. The caller's close passes on the last end. */
struct pump_result pump_run(const struct pump *pump);
