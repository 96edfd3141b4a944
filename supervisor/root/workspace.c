#include "supervisor/root/workspace.h"

#include "common/memory.h"
#include "common/path.h"
#include "supervisor/root/copy.h"
#include "supervisor/root/mounts.h"
#include "supervisor/root/walk.h"

#include <fcntl.h>

#define OVERLAY_OPTIONS "lowerdir=omitted:lower,upperdir=upper,workdir=work,userxattr"

struct survey {
    struct snapshot found;
    const struct snapshot *before;
    size_t fresh; /* Found, and not there before. */
    struct buffer *example;
};

/* FNV-1a. A collision costs one entry in a notice, so it need not resist anyone. */
static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b)
        - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool survey_entry(struct walk *walk, const struct walk_entry *entry)
{
    /* A folder counts only if it is empty: the overlay makes one for each parent of a change. */
    size_t visited = walk->visited;
    if (S_ISDIR(entry->status.st_mode))
        walk_into(walk, entry->folder, entry->name);
    if (walk->visited > visited)
        return true;

    const struct stat *status = &entry->status;
    const int64_t state[] = { status->st_mode, status->st_size, status->st_mtim.tv_sec,
                              status->st_mtim.tv_nsec };
    uint64_t hash = mix(mix(1, walk->path.data, walk->path.size), state, sizeof(state));

    struct survey *survey = walk->context;
    const struct snapshot *before = survey->before;
    *ARRAY_PUSH(survey->found.hashes, survey->found.count) = hash;
    if (before
        && !(before->count
             && bsearch(&hash, before->hashes, before->count, sizeof(hash), compare_hashes))
        && survey->fresh++ == 0)
        buffer_append(survey->example, buffer_span(&walk->path));
    return true;
}

static void take_survey(int folder, struct survey *survey)
{
    AUTO(walk_free) struct walk walk = { .visit = survey_entry, .context = survey };
    if (!walk_into(&walk, folder, "."))
        survey->fresh++; /* It was readable at the start. */
}

size_t workspace_count_changes(const struct workspace *workspace, struct buffer *example)
{
    if (workspace->changes < 0)
        return 0;
    struct survey survey = { .before = &workspace->before, .example = example };
    take_survey(workspace->changes, &survey);
    free(survey.found.hashes);
    size_t kept = survey.found.count - size_min(survey.fresh, survey.found.count);
    size_t gone = workspace->before.count - size_min(kept, workspace->before.count);
    return gone > survey.fresh ? gone : survey.fresh;
}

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
        if (mount->kind == MOUNT_OMIT && !white_out(mount->path + strlen(workspace->path) + 1))
            return false;
    }
    return mounts_classic("overlay", "merged", MS_NOSUID | MS_NODEV, OVERLAY_OPTIONS);
}

static bool provide(struct workspace *workspace, const struct launch *launch, size_t index,
                    const struct sources *sources, struct error *err)
{
    const struct mount *mount = &launch->mounts[index];
    int tree = sources->trees[index];
    workspace->copied = true;
    if (sources->workspace_copied)
        return true;

    AUTO_CLOSE int lower = mkdir("lower", 0700) < 0 ? -1 : mounts_reach(AT_FDCWD, "lower");
    if (lower < 0 || !mounts_attach(tree, lower))
        return error_errno(err, "cannot attach the workspace %s", mount->source);
    workspace->copied = launch->settings.copy_workspace || !mount_overlay(launch, mount);
    return !workspace->copied || copy_workspace(launch, mount, tree, sources->scratch, NULL, err);
}

int workspace_open(struct workspace *workspace, const struct launch *launch, size_t index,
                   const struct sources *sources, struct error *err)
{
    if (!provide(workspace, launch, index, sources, err))
        return -1;
    workspace->changes = mounts_reach(AT_FDCWD, workspace->copied ? COPY_FOLDER : "upper");
    int tree = mounts_clone_at(AT_FDCWD, workspace->copied ? COPY_FOLDER : "merged", MOUNT_PLAIN);
    if (workspace->changes < 0 || tree < 0) {
        error_store_errno(err, "cannot mount the disposable workspace");
        close_fd(&tree);
        return -1;
    }

    struct survey survey = { 0 };
    take_survey(workspace->changes, &survey);
    workspace->before = survey.found;
    if (survey.found.count > 0)
        qsort(survey.found.hashes, survey.found.count, sizeof(uint64_t), compare_hashes);
    return tree;
}
