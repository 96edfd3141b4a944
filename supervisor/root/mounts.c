#include "supervisor/root/mounts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

int mounts_reach(int folder, const char *path)
{
    struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                            .resolve = RESOLVE_NO_SYMLINKS };
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
}

int mounts_create(const char *type, const char *const *options, uint64_t attributes)
{
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    for (; *options; options += 2)
        if (syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, options[0], options[1], 0) < 0)
            return -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
}

static bool set_attributes(int tree, unsigned flags, struct mount_attr attributes)
{
    return syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | flags, &attributes,
                   sizeof(attributes))
        == 0;
}

int mounts_clone(int fd, uint64_t attributes)
{
    AUTO_CLOSE int tree = (int)syscall(
        SYS_open_tree, fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    struct mount_attr wanted = { .attr_set = attributes, .propagation = MS_PRIVATE };
    return tree >= 0 && set_attributes(tree, AT_RECURSIVE, wanted) ? take_fd(&tree) : -1;
}

int mounts_clone_at(int folder, const char *path, uint64_t attributes)
{
    AUTO_CLOSE int fd = mounts_reach(folder, path);
    return fd < 0 ? -1 : mounts_clone(fd, attributes);
}

bool mounts_idmap(int tree, int user_namespace)
{
    struct mount_attr wanted = { .attr_set = MOUNT_ATTR_IDMAP,
                                 .userns_fd = (unsigned)user_namespace };
    return set_attributes(tree, AT_RECURSIVE, wanted);
}

bool mounts_freeze(int mount)
{
    return set_attributes(mount, 0, (struct mount_attr){ .attr_set = MOUNT_ATTR_RDONLY });
}

bool mounts_attach(int tree, int place)
{
    return syscall(SYS_move_mount, tree, "", place, "",
                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH)
        == 0;
}

bool mounts_classic(const char *type, const char *place, unsigned long flags, const char *options)
{
    return syscall(SYS_mount, type, place, type, flags, options) == 0;
}
