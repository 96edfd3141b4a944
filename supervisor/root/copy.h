/* The full copy of a workspace, for where an overlay cannot serve. */
#pragma once

#include "common/sandbox/launch.h"
#include "supervisor/identity.h"

/* The folder in the scratch file system that holds it. */
#define COPY_FOLDER "copy"

/* The one beside it that holds the launch's patch, if that has anything in it. */
#define PATCH_FOLDER "patch"

/*
 * Copies the files, folders and links below `tree`, except what the launch omits and what the user
 * may not read. `owner`, unless NULL, gets them.
 */
bool copy_workspace(const struct launch *launch, const struct mount *workspace, int tree,
                    int scratch, const struct owner *owner, struct error *err);

/* The same for the launch's patch. An overlay would refuse a layer that lies inside another. */
bool copy_patch(const struct launch *launch, const struct mount *workspace, int scratch,
                const struct owner *owner, struct error *err);

/* Moves the patch into the full copy. It works in the current folder. */
bool copy_apply_patch(struct error *err);

/* The same as copy_workspace for a grant that is one file, at `name` in the current folder. */
bool copy_single_file(const struct mount *mount, const char *name, struct error *err);

/* Whether a copy of `tree` would take only a moment, and little of the current folder's room. */
bool copy_is_cheap(int tree);
