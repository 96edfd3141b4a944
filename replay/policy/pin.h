/* `policy pin`: compares a server's tools with a policy's pins, and stores the new ones. */
#pragma once

#include "common/policy/policy.h"
#include "replay/policy/pinned.h"

struct pin_request {
    const char *file;
    const struct policy *policy;
    const struct list *arguments; /* For `bellglass run`. */
    bool update;
    bool as_json;
};

/* `differs` is set where a pinned tool has changed and that was not accepted. */
bool policy_pin(const struct pin_request *request, bool *differs, struct error *err);

/* Lists a server's tools, and stores their definitions beside `file`, which the caller writes. */
bool policy_pin_afresh(const char *file, const struct list *arguments, struct pin_entries *pins,
                       struct error *err);
void pin_entries_free(struct pin_entries *pins);
