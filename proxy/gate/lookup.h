/* Finds the policy's tool rules that match a name, without trying each that has no `*`. */
#pragma once

#include "common/policy/policy.h"

#define LOOKUP_END SIZE_MAX

struct lookup {
    const struct tool_rule *rules;
    size_t count;
    size_t *order; /* The plain names, sorted; and then the patterns, as the policy has them. */
    size_t plain_count;
};

struct lookup_search {
    const struct lookup *lookup;
    struct span name;
    size_t plain; /* Places in `order`. */
    size_t pattern;
};

struct lookup lookup_make(const struct policy *policy);
void lookup_free(struct lookup *lookup);

struct lookup_search lookup_start(const struct lookup *lookup, struct span name);

/* The index of the next rule that matches, in the policy's order; or LOOKUP_END. */
size_t lookup_next(struct lookup_search *search);
