/* The bpf tracer's part in the supervisor: it aims the program, and reads what that reports. */
#pragma once

#include "common/clock.h"
#include "supervisor/tracer/bpf/wire.h"
#include "supervisor/tracer/flights.h"
#include "supervisor/tracer/ring.h"

#include <sys/types.h>

/* A call that has been blocked for this long is reported without its result. */
#define OBSERVER_PATIENCE NS_PER_SECOND

struct observer {
    struct wire_orders *orders;
    struct ring ring;
    int ring_descriptor;
    int statistics; /* The entry program's fdinfo. */
    int namespace;  /* Held, so that no other namespace can get its number. */
    struct flights flights;

    bool reading; /* A pass over the ring is under way, and ends at `end`. */
    uint64_t end;
    bool napping;  /* The last pass found reports, so more are likely. */
    uint64_t lost; /* As far as gaps have told of them. */
    uint64_t skipped;
};

/* It needs capabilities, and sees nothing yet. */
bool observer_open(struct observer *observer, struct tracing tracing, struct error *err);

/* From now on it sees this process, and all others of its PID namespace but init. */
bool observer_aim(struct observer *observer, pid_t server, struct error *err);

/*
 * Appends the events of the calls that have returned, and of those that began by then although they
 * have not. False if it stopped early to bound `events`: send them, and call it again.
 */
bool observer_read(struct observer *observer, int64_t begun_by, struct buffer *events);

/* What to poll for, which may be -1, and for how many milliseconds. */
int observer_descriptor(const struct observer *observer);
int observer_timeout(const struct observer *observer);
