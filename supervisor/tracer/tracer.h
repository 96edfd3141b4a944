/* Answers the calls that the filter sends to the supervisor, and reports each before it runs. */
#pragma once

#include "supervisor/tracer/broker.h"

struct tracer {
    int listener;
    bool trace;   /* Without it, only refusals are reported. */
    bool brokers; /* Connects go through `broker`. */
    struct broker broker;
    struct decoded decoded;
};

/* Asks the kernel to switch straight between the server and the supervisor, where it can. */
void tracer_tune(const struct tracer *tracer);

/* Handles the call that is waiting. False if it could not be reported; it then never runs. */
bool tracer_step(struct tracer *tracer, struct error *err);
