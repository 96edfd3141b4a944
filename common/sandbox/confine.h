/* How any process of bellglass gives up what it no longer needs. */
#pragma once

#include "common/error.h"

#include <seccomp.h>
#include <sys/capability.h>

bool confine_holds(cap_value_t capability);

/* Empties every capability set, for good, and sets no_new_privs. Call it before any thread starts.
 */
bool confine_privilege(struct error *err);

/*
 * Leaves every thread the SCMP_SYS calls listed, and those for memory, time, signals, exit and
 * descriptors that are already open. Any other fails with EPERM.
 */
bool confine_syscalls(const int *calls, size_t count, struct error *err);
