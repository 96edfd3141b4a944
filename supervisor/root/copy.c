#include "supervisor/root/copy.h"

#include "common/memory.h"
#include "common/path.h"
#include "supervisor/root/walk.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/vfs.h>

#define CHEAP_ENTRIES_MAX 2000
#define CHEAP_BYTES_MAX (16 * MIB)

struct copy {
    const struct launch *launch;
    const struct mount *workspace;
    const struct owner *owner;
    int into;
};

/* The mount that takes this entry's place in the sandbox, if any. */
static const struct mount *replacement(const struct copy *copy, const char *relative)
{
    size_t skip = strlen(copy->workspace->path) + 1;
    const struct mount *end = copy->launch->mounts + copy->launch->mount_count;
    for (const struct mount *mount = copy->workspace + 1; mount < end; mount++)
        if (path_within(span_of(mount->path), copy->workspace->path) && strlen(mount->path) > skip
            && strcmp(mount->path + skip, relative) == 0)
            return mount;
    return NULL;
}

static bool copy_attributes(const struct copy *copy, const char *name, const struct stat *status)
{
    const struct timespec times[] = { status->st_atim, status->st_mtim };
    return (!copy->owner
            || fchownat(copy->into, name, copy->owner->uid, copy->owner->gid, AT_SYMLINK_NOFOLLOW)
                == 0)
        && (S_ISLNK(status->st_mode) || fchmodat(copy->into, name, status->st_mode & 0777, 0) == 0)
        && utimensat(copy->into, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool copy_file(const struct copy *copy, const struct walk_entry *entry, const char *name,
                      bool empty)
{
    AUTO_CLOSE int from =
        openat(entry->folder, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (from < 0)
        return errno == EACCES || errno == ENOENT;
    AUTO_CLOSE int to = openat(copy->into, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t count = to < 0 ? -1 : !empty;
    while (count > 0)
        count = sendfile(to, from, NULL, 1024 * MIB);
    return count == 0 && copy_attributes(copy, name, &entry->status);
}

static bool copy_link(const struct copy *copy, const struct walk_entry *entry)
{
    char text[PATH_MAX] = "";
    return readlinkat(entry->folder, entry->name, text, sizeof(text) - 1) > 0
        && symlinkat(text, copy->into, entry->name) == 0
        && copy_attributes(copy, entry->name, &entry->status);
}

static bool copy_folder(struct walk *walk, const struct walk_entry *entry, const char *name,
                        bool empty)
{
    struct copy *copy = walk->context;
    int parent = copy->into;
    AUTO_CLOSE int made =
        mkdirat(parent, name, 0700) < 0 ? -1 : openat(parent, name, O_PATH | O_CLOEXEC);
    if (made < 0)
        return false;
    copy->into = made;
    bool copied = empty || walk_into(walk, entry->folder, entry->name) || errno == EACCES;
    copy->into = parent;
    return copied && copy_attributes(copy, name, &entry->status);
}

static bool copy_entry(struct walk *walk, const struct walk_entry *entry)
{
    const struct copy *copy = walk->context;
    const struct mount *mount = replacement(copy, entry->path);
    if (mount && mount->kind == MOUNT_OMIT)
        return true;
    bool covered = mount && (mount_has_source(mount->kind) || mount->kind == MOUNT_SCRATCH);
    if (S_ISDIR(entry->status.st_mode))
        return copy_folder(walk, entry, entry->name, covered);
    if (S_ISLNK(entry->status.st_mode))
        return copy_link(copy, entry);
    return !S_ISREG(entry->status.st_mode) || copy_file(copy, entry, entry->name, covered);
}

static bool copy_tree(struct copy copy, int tree, const char *source, const char *name,
                      struct error *err)
{
    AUTO(walk_free) struct walk walk = { .visit = copy_entry, .context = &copy };
    struct walk_entry top = { .folder = tree, .name = "." };
    if (fstat(tree, &top.status) == 0 && copy_folder(&walk, &top, name, false))
        return true;

    error_store_errno(err, "cannot copy %s/%s into the disposable workspace", source,
                      buffer_string(&walk.path));
    if (err->number == ENOSPC)
        return error_advise(err,
                            "The copy must fit in diskMiB=%" PRId64 ". Raise it with --limit "
                            "diskMiB=N, or choose a smaller --workspace.",
                            copy.launch->settings.disk_mib);
    return error_advise(err, "Leave it out with --hide PATH, or choose another --workspace.");
}

bool copy_workspace(const struct launch *launch, const struct mount *workspace, int tree,
                    int scratch, const struct owner *owner, struct error *err)
{
    struct copy copy = { launch, workspace, owner, scratch };
    return copy_tree(copy, tree, workspace->source, COPY_FOLDER, err);
}

bool copy_patch(const struct launch *launch, const struct mount *workspace, int scratch,
                const struct owner *owner, struct error *err)
{
    struct copy copy = { launch, workspace, owner, scratch };
    AUTO_CLOSE int tree = open(launch->patch, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (!copy_tree(copy, tree, launch->patch, PATCH_FOLDER, err))
        return false;
    unlinkat(scratch, PATCH_FOLDER, AT_REMOVEDIR);
    return true;
}

static bool move_entry(struct walk *walk, const struct walk_entry *entry)
{
    int *into = walk->context;
    struct stat old;
    if (fstatat(*into, entry->name, &old, AT_SYMLINK_NOFOLLOW) < 0)
        return renameat(entry->folder, entry->name, *into, entry->name) == 0;
    if (!S_ISDIR(old.st_mode) || !S_ISDIR(entry->status.st_mode)) {
        /* What it replaces is set aside where this walk cannot meet it again. */
        AUTO_FREE char *aside = string_format("replaced-%zu", walk->visited);
        return renameat(*into, entry->name, AT_FDCWD, aside) == 0
            && renameat(entry->folder, entry->name, *into, entry->name) == 0;
    }
    AUTO_CLOSE int below = openat(*into, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    walk->context = &below;
    bool moved = below >= 0 && walk_into(walk, entry->folder, entry->name);
    walk->context = into;
    return moved;
}

bool copy_apply_patch(struct error *err)
{
    AUTO_CLOSE int into = open(COPY_FOLDER, O_PATH | O_CLOEXEC);
    AUTO(walk_free) struct walk walk = { .visit = move_entry, .context = &into };
    return access(PATCH_FOLDER, F_OK) < 0 || walk_into(&walk, AT_FDCWD, PATCH_FOLDER)
        || error_errno(err, "cannot patch %s in the workspace's copy", buffer_string(&walk.path));
}

bool copy_single_file(const struct mount *mount, const char *name, struct error *err)
{
    AUTO_FREE char *place = path_join(COPY_FOLDER, path_name(mount->path));
    struct walk_entry entry = { .folder = AT_FDCWD, .name = name };
    return (stat(name, &entry.status) == 0 && mkdir(COPY_FOLDER, 0700) == 0
            && copy_file(&(struct copy){ .into = AT_FDCWD }, &entry, place, false))
        || error_errno(err, "cannot make a disposable copy of %s", mount->source);
}

/* Each entry takes a page at least. */
static bool spend_on_entry(struct walk *walk, const struct walk_entry *entry)
{
    int64_t *bytes_left = walk->context;
    *bytes_left -= (int64_t)(4 * KIB);
    if (walk->visited > CHEAP_ENTRIES_MAX || entry->status.st_size > *bytes_left)
        return false;
    if (S_ISDIR(entry->status.st_mode))
        return walk_into(walk, entry->folder, entry->name);
    *bytes_left -= entry->status.st_size;
    return true;
}

bool copy_is_cheap(int tree)
{
    struct statfs disk;
    if (statfs(".", &disk) < 0)
        return false;
    size_t room = disk.f_bavail * (size_t)disk.f_bsize;
    int64_t bytes_left = (int64_t)size_min(CHEAP_BYTES_MAX, room / 8);
    AUTO(walk_free) struct walk walk = { .visit = spend_on_entry, .context = &bytes_left };
    return walk_into(&walk, tree, ".");
}
