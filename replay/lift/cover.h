/* What the harness must not see: the servers' code, the checks, and earlier attempts. */
#pragma once

#include "replay/setup/project.h"

/*
 * Adds it all to `covered`, as a policy's `hide` has it. `traces` has one of each server's start,
 * which shows where its code really lies. What may stay in view becomes a notice of the setup.
 */
void cover_list(struct setup *setup, const struct project *project, const struct list *traces,
                struct list *covered);
