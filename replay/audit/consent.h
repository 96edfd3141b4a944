/* Which tools an audit may call. Made-up calls do real harm where the policy grants real things. */
#pragma once

#include "common/policy/policy.h"

enum consent_answer {
    CONSENT_GIVEN,
    CONSENT_NOT_IN_POLICY,
    CONSENT_WITHHELD,
};

/* Set `policy`, and perhaps the next two. */
struct consent {
    const struct policy *policy;
    bool to_all; /* The user has said yes to every tool. */
    bool asks;   /* There is a terminal to ask at. */
};

/* What real thing the policy grants, such as "a host"; or NULL. */
const char *consent_real_grant(const struct policy *policy);

/* May ask on the terminal. */
enum consent_answer consent_seek(struct consent *consent, const struct json *definition);
