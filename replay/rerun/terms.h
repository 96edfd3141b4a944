/*
 * What a rerun takes from a recorded policy. A trace may be a stranger's, so that is the tools and
 * the time bounds, and nothing that grants a path, a host or a variable.
 */
#pragma once

#include "common/policy/policy.h"

/* How many flags are listed as left out. */
#define TERMS_LEFT_OUT_MAX ((size_t)100)

/* Writes those rules as a new policy file. `header` is the trace's. */
bool terms_save(const struct json *header, const char *path, struct error *err);

/* Adds a flag, quoted for a shell, for each part of the recorded policy that `own` lacks. */
void terms_list_left_out(const struct json *header, const struct policy *own, struct list *flags);
