/* The command `policy learn`. */
#pragma once

#include "common/cli/command.h"

/* Prints a draft from the traces that `names` give, or writes it to --output. */
bool policy_learn(struct invocation *invocation, const struct list *names, struct error *err);
