/* Landlock: a second fence along the same grants as the mounts, where the kernel has it. */
#pragma once

#include "common/sandbox/launch.h"

/* The protections that landlock_apply gives on this kernel. */
int64_t landlock_protections(void);

/* Call it inside the finished root, after no_new_privs. */
bool landlock_apply(const struct launch *launch, struct error *err);
