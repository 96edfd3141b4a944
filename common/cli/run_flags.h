/* The flags of `run` that are not policy keys. Commands that start `run` pass them on. */
#pragma once

#include "common/cli/command.h"

/* Ends with an empty row. */
extern const struct flag run_flags[];
