/* The proxy that the host itself uses, as HTTPS_PROXY and its like say. Nothing here does I/O. */
#pragma once

#include "common/address.h"
#include "common/buffer.h"
#include "common/list.h"
#include "supervisor/gateway/report.h"

struct upstream {
    struct destination proxy;
    struct span credentials; /* USER:PASSWORD as the URL has them, or empty. */
};

enum upstream_choice {
    UPSTREAM_NONE,
    UPSTREAM_CHOSEN,
    UPSTREAM_UNSUPPORTED,
};

/* `variables` are NAME=VALUE. The upstream points into them. */
enum upstream_choice upstream_choose(const struct list *variables,
                                     const struct destination *destination,
                                     struct upstream *upstream);

/* Appends the CONNECT request. */
void upstream_request(const struct upstream *upstream, const struct destination *destination,
                      struct buffer *out);

/* What the head of the proxy's reply means. */
enum net_reason upstream_verdict(struct span reply);
