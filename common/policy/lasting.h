/* The promise of `run --lasting`: what a server writes where it works, or in its HOME, is kept. */
#pragma once

#include "common/policy/policy.h"

/*
 * Refuses a policy whose workspace or HOME is thrown away at exit. `current` is the default
 * workspace, or NULL where that is known to be granted.
 */
bool policy_check_lasting(const struct policy *policy, const char *current, struct error *err);
