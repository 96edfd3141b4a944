/* `policy pin`: compares a server's tools with a policy's pins, and stores the new ones. */
#pragma once

#include "common/policy/policy.h"

struct pin_request {
    const char *file;
    const struct policy *policy;
    const struct list *arguments; /* For `bellglass run`. */
    bool update;
    bool as_json;
};

/* `differs` is set where a pinned tool has changed and that was not accepted. */
bool policy_pin(const struct pin_request *request, bool *differs, struct error *err);
