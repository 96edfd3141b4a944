/* Builds the sandbox's file tree from nothing, enters it, and lets go of the host's. */
#pragma once

#include "supervisor/root/workspace.h"

bool root_build(const struct launch *launch, const struct sources *sources,
                struct workspaces *workspaces, struct error *err);
