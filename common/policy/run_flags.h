/* The flags of `run` that are not policy keys. Commands that start `run` pass them on. */
#pragma once

#include "common/cli/command.h"

/* Ends with an empty row. */
extern const struct flag run_flags[];

/* These and the policy's flags, for the `more_flags` of a command that starts `run`. */
const struct flag *run_any_flag(size_t index);

bool run_has_flag(const struct flag *flag);

/* Adds those of them that were given, and the command after `--`. */
void run_pass_on(const struct invocation *invocation, struct list *arguments);
