/* Turns a proposal into a policy file, with the tools that a confined start lists. */
#pragma once

#include "replay/wrap/proposal.h"

/* Leaves no policy behind if it fails. It adds to the proposal's notes what the start showed. */
bool setup_policy(struct proposal *proposal, const struct client_config *config,
                  const struct entry *entry, const char *file, struct error *err);
