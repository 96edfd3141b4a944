/* Thin covers for the kernel's mount API. Each returns a descriptor or -1, or else a bool. */
#pragma once

#include "common/base.h"

#include <linux/mount.h>

#define MOUNT_PLAIN (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define MOUNT_FROZEN (MOUNT_PLAIN | MOUNT_ATTR_RDONLY)

/* An O_PATH descriptor. No link on the way is followed, and a last one is opened as itself. */
int mounts_reach(int folder, const char *path);

/* A new file system. `options` are keys and values in turn, and end with NULL. */
int mounts_create(const char *type, const char *const *options, uint64_t attributes);

/* A detached copy of the tree at `fd`, which shares no mount event with the original. */
int mounts_clone(int fd, uint64_t attributes);
int mounts_clone_at(int folder, const char *path, uint64_t attributes);

bool mounts_idmap(int tree, int user_namespace);

/* Makes this mount read-only, and leaves those below it alone. */
bool mounts_freeze(int mount);

bool mounts_attach(int tree, int place);

/* The classic mount(2), whose header clashes with the one above in some versions of glibc. */
bool mounts_classic(const char *type, const char *place, unsigned long flags, const char *options);
