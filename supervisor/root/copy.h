/* The full copy of a workspace, for where an overlay cannot serve. */
#pragma once

#include "common/sandbox/launch.h"
#include "supervisor/identity.h"

/* The folder in the scratch file system that holds it. */
#define COPY_FOLDER "copy"

/*
 * Copies the files, folders and links below `tree`, except what the launch omits and what the user
 * may not read. `owner`, unless NULL, gets them.
 */
bool copy_workspace(const struct launch *launch, const struct mount *workspace, int tree,
                    int scratch, const struct owner *owner, struct error *err);

/* The same for a grant that is one file, which lies at `name`. It works in the current folder. */
bool copy_single_file(const struct mount *mount, const char *name, struct error *err);
