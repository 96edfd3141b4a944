/* The supervisor's own course: make the sandbox, give up its rights, and serve until the end. */
#pragma once

#include "common/sandbox/launch.h"

/* Whatever it returns, no process of the sandbox is left. */
bool supervise(const struct launch *launch, struct error *err);
