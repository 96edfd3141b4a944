/* Finds what differs in the disposable workspace once every process of the sandbox has gone. */
#pragma once

#include "supervisor/root/workspace.h"

/* Notes the state of a full copy before the server starts. An overlay has its lower layer. */
void changes_prepare(struct workspace *workspace);

/* Sends an EVENT_CHANGE for each, with the content of files, and returns how many there were.
 * What is left at the deadline is reported as unknown. */
size_t changes_report(struct workspaces *all, const struct launch_settings *settings, int channel,
                      int64_t deadline);
