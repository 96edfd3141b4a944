/* What an evaluation from a stranger may not have: hosts, and anything outside its root. */
#pragma once

#include "replay/setup/setup.h"

/* Takes all that out of its policies, with a notice for each, unless it is trusted. */
void trust_restrict(struct setup *setup);
void trust_restrict_policy(struct setup *setup, struct policy *policy);

/* Whether bellglass itself may read a file for it. If not, there is a notice that names `what`. */
bool trust_allows_file(struct setup *setup, const char *what, const char *path);
