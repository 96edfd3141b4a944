/* The commands that `bellglass` runs itself. */
#pragma once

#include "common/cli/command.h"

extern const struct command run_command;
extern const struct command exec_command;
extern const struct command doctor_command;
extern const struct command bridge_command;
