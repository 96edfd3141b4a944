/* A patch: what a confined command made of its workspace, as a folder to lay over the root. */
#pragma once

#include "common/error.h"

/* Adds to what `exec --keep-workspace` kept the links, run bits and folders that its trace has. */
bool patch_complete(const char *root, const char *patch, const char *trace, struct error *err);
