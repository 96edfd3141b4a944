/*
 * Answers the calls that the filter sends to the supervisor, and reports what the server does. The
 * seccomp tracer reports each call before it runs; the bpf tracer, once it has returned.
 */
#pragma once

#include "supervisor/tracer/broker.h"
#include "supervisor/tracer/observer.h"

struct tracer {
    int listener;
    struct tracing tracing;
    bool brokers; /* Connects go through `broker`. */
    struct broker broker;
    struct observer observer; /* The bpf tracer. */
    struct capture capture;
    struct buffer events; /* Not yet sent. */
};

/* Does the part that may need capabilities. */
bool tracer_prepare(struct tracer *tracer, const struct launch_settings *settings,
                    struct error *err);

/* Call it once `listener` is set, and before the server runs anything. */
bool tracer_start(struct tracer *tracer, pid_t server, struct error *err);

/* Handles the calls that wait. False if one could not be reported; it then never runs. */
bool tracer_step(struct tracer *tracer, struct error *err);

/* What to poll for besides `listener`, which may be -1, and for how many milliseconds. */
int tracer_descriptor(const struct tracer *tracer);
int tracer_timeout(const struct tracer *tracer);

/* Call it after each poll. It reports the calls that have returned, or have long been blocked. */
bool tracer_collect(struct tracer *tracer, struct error *err);

/* Reports every call that has begun. */
bool tracer_flush(struct tracer *tracer, struct error *err);

/* The same, followed by EVENT_SYNCED. */
bool tracer_sync(struct tracer *tracer, struct error *err);
