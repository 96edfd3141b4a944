/* The commands of bellglass-replay, and the flags that several of them share. */
#pragma once

#include "common/cli/command.h"

extern const struct command call_command;
extern const struct command keygen_command;
extern const struct command list_command;
extern const struct command policy_command;
extern const struct command mock_command;
extern const struct command redact_command;
extern const struct command rerun_command;
extern const struct command score_command;
extern const struct command show_command;
extern const struct command verify_command;

#define FLAG_TRACE_DIR                                                                             \
    {                                                                                              \
        "trace-dir", "DIR", "Look for `latest` and ids in DIR, not the usual folder", 0            \
    }

#define HELP_TRACE_NAMES "A trace is named by its path, by `latest`, or by a unique part of its id."
