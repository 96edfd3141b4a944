/* When a request's time is up. Its clock waits for the server's start, and for the user. */
#pragma once

#include "common/policy/policy.h"
#include "proxy/exchange/pending.h"

struct bounds {
    const struct policy *policy;
    bool answered; /* The server has replied to something. */
    int64_t first_reply;
    size_t asking; /* Requests that wait for the user. */
    int64_t asking_since;
    int64_t paused; /* In all, before `asking_since`. */
};

/* For how long the client's clocks have been paused, in all. */
int64_t bounds_paused(const struct bounds *bounds, int64_t now);

void bounds_start(struct bounds *bounds, struct request *request, int64_t bound_ms, int64_t now);
void bounds_stop(struct bounds *bounds, const struct request *request, int64_t now);

/* It holds until the server's first reply, or the end of a pause, whichever comes next. */
int64_t bounds_deadline(const struct bounds *bounds, enum side asker, const struct request *request,
                        int64_t now);
