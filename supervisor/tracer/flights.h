/* Calls that have begun and wait for their results. It reads the BPF program's reports, purely. */
#pragma once

#include "supervisor/tracer/decode.h"

struct flight {
    struct capture capture;
    struct buffer climbed; /* The names of a folder that is still being reported. */
    bool complete;
};

/* Oldest first, and at most one for each thread. Those past `count` are kept for reuse. */
struct flights {
    struct flight *items;
    size_t count;
    size_t made;
};

/* Each appends the events of the calls that it ends. */

void flights_take(struct flights *flights, struct span report, struct buffer *events);

/* Takes over a call that the supervisor captured, and leaves `capture` fit for reuse. */
void flights_adopt(struct flights *flights, struct capture *capture, struct buffer *events);

/* Gives the thread's call, if it has one, its result. */
void flights_land(struct flights *flights, int64_t pid, int64_t result, struct buffer *events);

/* Ends the calls that began by then, without a result. */
void flights_give_up(struct flights *flights, int64_t begun_by, struct buffer *events);
