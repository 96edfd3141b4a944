/* One try at a request, and what its failure means for the next. */
#pragma once

#include "replay/model/client.h"

enum attempt_end {
    ATTEMPT_ANSWERED,
    ATTEMPT_REJECTED, /* The fault is this request's. Others may do well. */
    ATTEMPT_STALLED,  /* It took too long, and is not worth that time again. */
    ATTEMPT_PASSING,  /* It may work in a moment. */
    ATTEMPT_HOPELESS, /* No request will work until somebody acts. */
};

struct model_attempt {
    const struct model_client *client;
    const struct model_request *request;
    struct span body;
    struct http_client *http;
    int64_t retry_after_seconds; /* Set by the try. */
};

/* Neither the answer nor the error ever has the key in it. */
enum attempt_end model_attempt_make(struct model_attempt *attempt, struct model_answer *answer,
                                    struct error *err);
