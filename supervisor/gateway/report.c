#include "supervisor/gateway/report.h"

#include "common/sandbox/launch.h"

#include <pthread.h>

static const struct {
    const char *name;
    bool is_refusal;
} reasons[NET_REASONS] = {
    [NET_FINE] = { "", false },
    [NET_HOST_NOT_AUTHORIZED] = { "host-not-authorized", true },
    [NET_PRIVATE_ADDRESS] = { "private-address", true },
    [NET_HOST_MISMATCH] = { "host-mismatch", true },
    [NET_INVALID_REQUEST] = { "invalid-request", true },
    [NET_TOO_MANY_NAMES] = { "too-many-names", false },
    [NET_TOO_MANY_CONNECTIONS] = { "too-many-connections", false },
    [NET_NAME_NOT_FOUND] = { "name-not-found", false },
    [NET_LOOKUP_FAILED] = { "lookup-failed", false },
    [NET_CONNECTION_REFUSED] = { "connection-refused", false },
    [NET_CONNECTION_RESET] = { "connection-reset", false },
    [NET_UNREACHABLE] = { "unreachable", false },
    [NET_TIMEOUT] = { "timeout", false },
    [NET_PROXY_UNSUPPORTED] = { "proxy-unsupported", false },
    [NET_PROXY_UNREACHABLE] = { "proxy-unreachable", false },
    [NET_PROXY_AUTHENTICATION] = { "proxy-authentication", false },
    [NET_PROXY_REFUSED] = { "proxy-refused", false },
    [NET_SANDBOX_ENDED] = { "sandbox-ended", false },
};

void net_report_send(const struct net_report *report)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

    /* Only an allowed connection has an end, even one that a refused request brought about. */
    bool allowed = report->effect == EFFECT_CLOSE || !reasons[report->reason].is_refusal;
    struct event event = {
        .head = { .type = EVENT_NET,
                  .at = report->at,
                  .net = { report->effect, allowed, report->connection, report->sent,
                           report->received } },
        .name = span_of(reasons[report->reason].name),
        .target = report->target,
        .detail = report->address,
    };
    pthread_mutex_lock(&turn);
    if (!event_send(LAUNCH_FD_NET_EVENTS, &event))
        _exit(EXIT_FAILURE);
    pthread_mutex_unlock(&turn);
}
