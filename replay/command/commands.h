/* The commands of bellglass-replay, and the flags that several of them share. */
#pragma once

#include "common/cli/command.h"

extern const struct command accept_command;
extern const struct command audit_command;
extern const struct command calibrate_command;
extern const struct command call_command;
extern const struct command calls_command;
extern const struct command check_command;
extern const struct command compare_command;
extern const struct command drift_command;
extern const struct command eval_command;
extern const struct command explain_command;
extern const struct command fix_command;
extern const struct command import_command;
extern const struct command init_command;
extern const struct command keygen_command;
extern const struct command lift_command;
extern const struct command list_command;
extern const struct command merge_command;
extern const struct command mock_command;
extern const struct command policy_command;
extern const struct command preflight_command;
extern const struct command prune_command;
extern const struct command redact_command;
extern const struct command report_command;
extern const struct command rerun_command;
extern const struct command score_command;
extern const struct command select_command;
extern const struct command serve_command;
extern const struct command show_command;
extern const struct command status_command;
extern const struct command unwrap_command;
extern const struct command verify_command;
extern const struct command wrap_command;

#define FLAG_TRACE_DIR                                                                             \
    {                                                                                              \
        "trace-dir", "DIR", "Look for `latest` and ids in DIR, not the usual folder", 0            \
    }

#define HELP_TRACE_NAMES "A trace is named by its path, by `latest`, or by a unique part of its id."
