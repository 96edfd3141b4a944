#include "supervisor/root/root.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "supervisor/obstacle.h"
#include "supervisor/root/mounts.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Any folder that every host has would do: the sources are already in hand. */
#define STAGE "/dev"

#define PINS "/sandbox/pins"

#define UNMOUNT_DETACH 2

struct build {
    const struct launch *launch;
    const struct sources *sources;
    struct workspaces *workspaces;
    int root;
    dev_t own_devices[2]; /* Of the root and the scratch: where entries may be made. */
};

static bool is_own(const struct build *build, int folder)
{
    struct stat status;
    if (fstat(folder, &status) == 0
        && (status.st_dev == build->own_devices[0] || status.st_dev == build->own_devices[1]))
        return true;
    errno = ENOENT;
    return false;
}

/* Opens a place in the new root. What is missing is made, but never inside a tree of the host. */
static int open_place(const struct build *build, const char *path, bool is_folder)
{
    int fd = mounts_reach(build->root, path[1] ? path + 1 : ".");
    if (fd >= 0 || errno != ENOENT)
        return fd;

    AUTO_FREE char *above = path_parent(path);
    AUTO_CLOSE int parent = open_place(build, above, true);
    const char *name = path_name(path);
    if (parent < 0 || !is_own(build, parent)
        || (is_folder ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0)) < 0)
        return -1;
    return mounts_reach(parent, name);
}

static bool is_folder(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool attach(const struct build *build, int tree, const char *path)
{
    AUTO_CLOSE int place = tree < 0 ? -1 : open_place(build, path, is_folder(tree));
    return place >= 0 && mounts_attach(tree, place);
}

static bool attach_and_close(const struct build *build, int tree, const char *path)
{
    AUTO_CLOSE int owned = tree;
    return attach(build, owned, path);
}

static bool place_scratch(const struct build *build, size_t index, const char *path)
{
    AUTO_CLOSE int folder = sources_place_for(build->sources, index, NULL);
    return folder >= 0 && attach_and_close(build, mounts_clone(folder, MOUNT_PLAIN), path);
}

static bool place_entry(const struct build *build, const struct mount *mount)
{
    AUTO_FREE char *above = path_parent(mount->path);
    AUTO_CLOSE int parent = open_place(build, above, true);
    const char *name = path_name(mount->path);
    if (parent < 0 || !is_own(build, parent))
        return false;
    if (mount->kind == MOUNT_LINK)
        return symlinkat(mount->source, parent, name) == 0;
    AUTO_CLOSE int fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               mount->kind == MOUNT_DECOY ? 0600 : 0644);
    return fd >= 0 && io_write_all(fd, mount->source, strlen(mount->source));
}

static int closed_tree(int place)
{
    return mounts_clone_at(AT_FDCWD, is_folder(place) ? "closed-folder" : "closed-file",
                           MOUNT_FROZEN);
}

/*
 * The kernel neither renames nor removes a folder that has a mount on it anywhere in the
 * namespace. So that mount goes on a second view of the folder, which it covers. In the folder's
 * real place, it would make every rename into or out of the folder fail with EXDEV.
 */
static bool pin(const struct build *build, int folder)
{
    return attach_and_close(build, mounts_clone(folder, MOUNT_FROZEN), PINS)
        && attach_and_close(build, closed_tree(folder), PINS);
}

/* What has gone from the host since the launch was planned needs no guard. */
static bool place_guard(const struct build *build, const struct mount *mount)
{
    AUTO_CLOSE int place = mounts_reach(build->root, mount->path + 1);
    if (place < 0)
        return errno == ENOENT;
    if (mount->kind == MOUNT_PIN)
        return !is_folder(place) || pin(build, place);
    AUTO_CLOSE int tree =
        mount->kind == MOUNT_MASK ? closed_tree(place) : mounts_clone(place, MOUNT_FROZEN);
    return tree >= 0 && mounts_attach(tree, place);
}

static bool place_mount(const struct build *build, size_t index)
{
    static const char *const no_options[] = { NULL };
    static const char *const terminals[] = { "ptmxmode", "666", "mode", "600", "max", "64", NULL };

    const struct mount *mount = &build->launch->mounts[index];
    switch (mount->kind) {
    case MOUNT_SCRATCH:
        return place_scratch(build, index, mount->path);
    case MOUNT_PROC:
        return attach_and_close(build,
                                mounts_create("proc", no_options, MOUNT_FROZEN | MOUNT_ATTR_NOEXEC),
                                mount->path);
    case MOUNT_TERMINALS:
        return attach_and_close(
            build, mounts_create("devpts", terminals, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC),
            mount->path);
    case MOUNT_LINK:
    case MOUNT_FILE:
    case MOUNT_DECOY:
        return place_entry(build, mount);
    case MOUNT_MASK:
    case MOUNT_FREEZE:
    case MOUNT_PIN:
        return place_guard(build, mount);
    case MOUNT_OMIT:
        return true; /* The workspace has seen to it. */
    default:
        return attach(build, build->sources->trees[index], mount->path);
    }
}

static bool place(const struct build *build, size_t index, struct error *err)
{
    const struct mount *mount = &build->launch->mounts[index];
    AUTO_CLOSE int copy = -1;
    if (mount_is_copy(build->launch, mount->kind)
        && (copy = workspace_open(build->workspaces, build->launch, index, build->sources, err))
            < 0)
        return false;
    if (copy >= 0 ? attach(build, copy, mount->path) : place_mount(build, index))
        return true;
    error_store_errno(err, "cannot set up %s in the sandbox", mount->path);
    return mount->kind == MOUNT_PROC && err->number == EPERM && obstacle_to_proc(err);
}

/* Attaches the scratch, makes it the current folder, and attaches the empty root inside it. */
static bool stage(struct build *build)
{
    static const char *const options[] = { "mode", "755", NULL };

    int scratch = build->sources->scratch;
    AUTO_CLOSE int host_place = open(STAGE, O_PATH | O_CLOEXEC);
    if (!mounts_classic(NULL, "/", MS_REC | MS_PRIVATE, NULL) || !mounts_attach(scratch, host_place)
        || fchdir(scratch) < 0 || mkdir("root", 0700) < 0 || mkdir("closed-folder", 0) < 0
        || mknod("closed-file", S_IFREG, 0) < 0)
        return false;

    AUTO_CLOSE int root_place = mounts_reach(AT_FDCWD, "root");
    struct stat root_status, scratch_status;
    build->root = mounts_create("tmpfs", options, MOUNT_PLAIN);
    if (build->root < 0 || !mounts_attach(build->root, root_place)
        || fstat(build->root, &root_status) < 0 || fstat(scratch, &scratch_status) < 0)
        return false;
    build->own_devices[0] = root_status.st_dev;
    build->own_devices[1] = scratch_status.st_dev;
    return true;
}

/* pivot_root(".", ".") stacks the old root on the new one, from where it can be dropped. */
static bool enter(int root)
{
    return mounts_freeze(root) && fchdir(root) == 0 && syscall(SYS_pivot_root, ".", ".") == 0
        && syscall(SYS_umount2, ".", UNMOUNT_DETACH) == 0 && chdir("/") == 0;
}

bool root_build(const struct launch *launch, const struct sources *sources,
                struct workspaces *workspaces, struct error *err)
{
    struct build build = { launch, sources, workspaces, .root = -1 };
    mode_t users_mask = umask(0);
    bool built = stage(&build) || error_errno(err, "cannot make the sandbox's root")
        || obstacle_to_mounts(err);
    for (size_t i = 0; built && i < launch->mount_count; i++)
        built = place(&build, i, err);
    built = built
        && (enter(build.root) || error_errno(err, "cannot enter the sandbox's root")
            || obstacle_to_mounts(err));
    umask(users_mask);
    close_fd(&build.root);
    return built;
}
