#include "supervisor/root/workspace.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/event.h"
#include "supervisor/root/changes.h"
#include "supervisor/root/copy.h"
#include "supervisor/root/mounts.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define OVERLAY_OPTIONS(layers) "lowerdir=omitted:" layers ",upperdir=upper,workdir=work,userxattr"
#define PATCHED_LAYERS PATCH_FOLDER ":lower"

/* Makes `layer`/`relative` with the mode of the real folder, which the overlay would hide. */
static bool mirror_folder(const char *layer, const char *relative)
{
    AUTO_FREE char *real = path_join("lower", relative);
    AUTO_FREE char *mirror = path_join(layer, relative);
    AUTO_CLOSE int fd = mounts_reach(AT_FDCWD, real);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0
        && (mkdir(mirror, status.st_mode & 0777) == 0 || errno == EEXIST);
}

/* A whiteout, unlike a mount, still hides a file that the host replaces by a rename. */
static bool white_out(const char *relative)
{
    for (const char *slash = relative; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *parent = span_copy((struct span){ relative, (size_t)(slash - relative) });
        if (!mirror_folder("omitted", parent))
            return errno == ENOENT;
    }
    AUTO_FREE char *path = path_join("omitted", relative);
    return mknod(path, S_IFCHR, 0) == 0;
}

static bool mount_overlay(const struct launch *launch, const struct mount *workspace)
{
    if (!mirror_folder("upper", "") || mkdir("omitted", 0700) < 0 || mkdir("work", 0700) < 0
        || mkdir("merged", 0700) < 0)
        return false;
    for (size_t i = 0; i < launch->mount_count; i++) {
        const struct mount *mount = &launch->mounts[i];
        if (mount->kind == MOUNT_OMIT && workspace->kind == MOUNT_WORKSPACE
            && !white_out(mount->path + strlen(workspace->path) + 1))
            return false;
    }
    unsigned long flags = MS_NOSUID | MS_NODEV;
    if (access(PATCH_FOLDER, F_OK) < 0)
        return mounts_classic("overlay", "merged", flags, OVERLAY_OPTIONS("lower"));

    /* The second takes the real folder's place as what the server's changes are told from. */
    return mounts_classic("overlay", "merged", flags, OVERLAY_OPTIONS(PATCHED_LAYERS))
        && mounts_classic("overlay", "lower", flags | MS_RDONLY,
                          "lowerdir=" PATCHED_LAYERS ",userxattr");
}

/* An overlay marks a removed folder with an attribute, which tmpfs has only from Linux 6.6. */
static bool is_overlay_stiff(void)
{
    AUTO_CLOSE int upper = open("upper", O_RDONLY | O_CLOEXEC);
    return fgetxattr(upper, "user.overlay.opaque", NULL, 0) < 0 && errno == EOPNOTSUPP;
}

static bool provide(struct workspace *workspace, const struct launch *launch, size_t index,
                    const struct sources *sources, struct error *err)
{
    const struct mount *mount = workspace->mount;
    int tree = sources->trees[index];
    workspace->copied = true;
    if (access(COPY_FOLDER, F_OK) == 0)
        return copy_apply_patch(err); /* Root has made it, outside. */

    AUTO_CLOSE int lower =
        (workspace->is_file ? mknod("lower", S_IFREG, 0) : mkdir("lower", 0700)) < 0
        ? -1
        : mounts_reach(AT_FDCWD, "lower");
    if (lower < 0 || !mounts_attach(tree, lower))
        return error_errno(err, "cannot attach %s", mount->source);
    if (workspace->is_file)
        return copy_single_file(mount, "lower", err);
    bool overlaid = !launch->settings.copy_workspace && mount_overlay(launch, mount);
    workspace->stiff = overlaid && is_overlay_stiff();
    workspace->copied = !overlaid || (workspace->stiff && copy_is_cheap(tree));
    return !workspace->copied
        || (copy_workspace(launch, mount, tree, AT_FDCWD, NULL, err) && copy_apply_patch(err));
}

static int open_in_place(struct workspace *workspace, const struct launch *launch, size_t index,
                         const struct sources *sources, struct error *err)
{
    if (!provide(workspace, launch, index, sources, err))
        return -1;
    AUTO_FREE char *copy =
        path_join(COPY_FOLDER, workspace->is_file ? path_name(workspace->mount->path) : ".");
    workspace->changes = open(workspace->copied ? COPY_FOLDER : "upper", O_RDONLY | O_CLOEXEC);
    workspace->lower = workspace->copied ? -1 : mounts_reach(AT_FDCWD, "lower");
    int tree = mounts_clone_at(AT_FDCWD, workspace->copied ? copy : "merged", MOUNT_PLAIN);
    if (workspace->changes < 0 || tree < 0) {
        error_store_errno(err, "cannot mount the disposable copy of %s", workspace->mount->source);
        close_fd(&tree);
        return -1;
    }
    changes_prepare(workspace);
    return tree;
}

int workspace_open(struct workspaces *all, const struct launch *launch, size_t index,
                   const struct sources *sources, struct error *err)
{
    struct stat status;
    AUTO_CLOSE int place = sources_place_for(sources, index, NULL);
    if (place < 0 || fstat(sources->trees[index], &status) < 0 || fchdir(place) < 0) {
        error_store_errno(err, "cannot make room for a copy of %s", launch->mounts[index].source);
        return -1;
    }
    struct workspace *workspace = ARRAY_PUSH(all->items, all->count);
    *workspace =
        (struct workspace){ .mount = &launch->mounts[index], .is_file = !S_ISDIR(status.st_mode) };
    AUTO_CLOSE int tree = open_in_place(workspace, launch, index, sources, err);
    if (workspace->copied && !workspace->is_file)
        all->traits |= WORKSPACE_COPIED;
    if (workspace->stiff)
        all->traits |= workspace->copied ? WORKSPACE_COPIED_BY_CHOICE : WORKSPACE_STIFF;
    return fchdir(sources->scratch) == 0 || error_errno(err, "cannot return to the scratch")
        ? take_fd(&tree)
        : -1;
}
