/* A few well-known servers do little in a sandbox without the variables of their shipped policy. */
#pragma once

#include "common/policy/policy.h"

/* Adds each NAME=VALUE that the command's shipped policy sets and this policy leaves open. */
void known_add_variables(const struct policy *policy, struct list *variables);
