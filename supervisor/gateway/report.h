/* What the gateway tells the proxy. docs/network.md explains each reason. */
#pragma once

#include "common/sandbox/event.h"

enum net_reason {
    NET_FINE,

    /* Refusals. */
    NET_HOST_NOT_AUTHORIZED,
    NET_PRIVATE_ADDRESS,
    NET_HOST_MISMATCH,
    NET_INVALID_REQUEST,

    /* Failures of something that the policy allows. */
    NET_TOO_MANY_NAMES,
    NET_TOO_MANY_CONNECTIONS,
    NET_NAME_NOT_FOUND,
    NET_LOOKUP_FAILED,
    NET_CONNECTION_REFUSED,
    NET_CONNECTION_RESET,
    NET_UNREACHABLE,
    NET_TIMEOUT,
    NET_PROXY_UNSUPPORTED,
    NET_PROXY_UNREACHABLE,
    NET_PROXY_AUTHENTICATION,
    NET_PROXY_REFUSED,
    NET_SANDBOX_ENDED,

    NET_REASONS,
};

struct net_report {
    enum event_effect effect;
    enum net_reason reason;
    struct span target;
    struct span address;
    int64_t at; /* 0 for now. */
    int64_t connection;
    int64_t sent;
    int64_t received;
};

/* Any thread may call it. If the proxy cannot be told, the gateway ends. */
void net_report_send(const struct net_report *report);
