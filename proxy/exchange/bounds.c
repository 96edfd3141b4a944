#include "proxy/exchange/bounds.h"

#include "common/clock.h"

int64_t bounds_paused(const struct bounds *bounds, int64_t now)
{
    return bounds->paused + (bounds->asking > 0 ? now - bounds->asking_since : 0);
}

void bounds_start(struct bounds *bounds, struct request *request, int64_t bound_ms, int64_t now)
{
    request->started = now;
    request->bound = bound_ms * NS_PER_MS;
    request->paused_before = bounds_paused(bounds, now);
    if ((request->method->traits & METHOD_ASKS_USER) && bounds->asking++ == 0)
        bounds->asking_since = now;
}

void bounds_stop(struct bounds *bounds, const struct request *request, int64_t now)
{
    if ((request->method->traits & METHOD_ASKS_USER) && --bounds->asking == 0)
        bounds->paused += now - bounds->asking_since;
}

int64_t bounds_deadline(const struct bounds *bounds, enum side asker, const struct request *request,
                        int64_t now)
{
    if (request->method->traits & METHOD_STAYS_OPEN)
        return CLOCK_NEVER;
    if (asker == SIDE_SERVER)
        return request->started + request->bound;

    int64_t start = request->started > bounds->first_reply ? request->started : bounds->first_reply;
    int64_t unpaused =
        start + (bounds->answered ? request->bound : bounds->policy->max_startup_ms * NS_PER_MS);
    int64_t latest = unpaused + bounds->policy->max_wait_ms * NS_PER_MS;
    int64_t so_far = unpaused + bounds_paused(bounds, now) - request->paused_before;
    return bounds->asking > 0 && so_far > now ? latest : clock_earlier(so_far, latest);
}
