/*
 * The limits on the whole process tree. The kernel holds `processes` and `diskMiB` by itself;
 * memory is measured. Init looks at all three, so that reaching one ends the run by name.
 */
#pragma once

#include "common/sandbox/launch.h"

#define LIMITS_PERIOD_MS 100

/* In init, while the host's /proc is in reach: the OOM killer takes the sandbox first. */
void limits_offer_to_oom_killer(void);

/* In the server's process, before it runs anything. */
bool limits_apply(const struct launch_settings *settings, struct error *err);

/* In init: the name of a limit that has been reached, or NULL. `reaped` tasks count too. */
const char *limits_reached(const struct launch_settings *settings, int scratch, int64_t reaped);
