#include "supervisor/root/sources.h"

#include "common/memory.h"
#include "supervisor/obstacle.h"
#include "supervisor/root/copy.h"
#include "supervisor/root/mounts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* Empty files take memory too: allow one for each page of the limit. */
#define INODES_PER_MIB 256

/* Most grants share an owner, so the last idmap is kept. */
struct idmap {
    struct owner owner;
    int fd;
};

static void idmap_close(struct idmap *idmap)
{
    close_fd(&idmap->fd);
}

static bool open_scratch(struct sources *sources, const struct launch *launch,
                         const struct identity *identity, struct error *err)
{
    struct owner owner = identity->by_root ? identity->outside : identity->inside;
    int64_t mib = launch->settings.disk_mib;
    AUTO_FREE char *size = string_format("%" PRId64 "m", mib);
    AUTO_FREE char *inodes =
        string_format("%" PRId64, mib * INODES_PER_MIB + (int64_t)launch->mount_count);
    AUTO_FREE char *uid = string_format("%u", owner.uid);
    AUTO_FREE char *gid = string_format("%u", owner.gid);
    const char *options[] = { "size", size, "nr_inodes", inodes, "uid", uid,
                              "gid",  gid,  "mode",      "700",  NULL };
    sources->scratch = mounts_create("tmpfs", options, MOUNT_PLAIN);
    return sources->scratch >= 0 || error_errno(err, "cannot make the sandbox's private storage")
        || obstacle_to_mounts(err);
}

int sources_place_for(const struct sources *sources, size_t index, const struct owner *owner)
{
    AUTO_FREE char *name = string_format("%zu", index);
    if ((mkdirat(sources->scratch, name, 0700) < 0 && errno != EEXIST)
        || (owner && fchownat(sources->scratch, name, owner->uid, owner->gid, 0) < 0))
        return -1;
    return mounts_reach(sources->scratch, name);
}

static uint64_t attributes_of(const struct launch *launch, enum mount_kind kind)
{
    if (kind == MOUNT_DEVICE)
        return MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY;
    return kind == MOUNT_WRITE && !mount_is_copy(launch, kind) ? MOUNT_PLAIN : MOUNT_FROZEN;
}

/* What belongs to the owner of a grant's top becomes the server's, and the other way round. */
static bool apply_idmap(int tree, const struct stat *top, struct idmap *idmap)
{
    if (idmap->fd < 0 || idmap->owner.uid != top->st_uid || idmap->owner.gid != top->st_gid) {
        idmap_close(idmap);
        idmap->owner = (struct owner){ top->st_uid, top->st_gid };
        idmap->fd = identity_idmap(idmap->owner);
    }
    return idmap->fd >= 0 && mounts_idmap(tree, idmap->fd);
}

static bool anyone_may_read(const struct stat *status)
{
    mode_t needed = S_ISDIR(status->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    return (status->st_mode & needed) == needed;
}

/* Makes one of root's grants usable by a server that is not root. */
static bool lend(struct sources *sources, const struct launch *launch, size_t index,
                 const struct identity *identity, struct idmap *idmap, struct error *err)
{
    const struct mount *mount = &launch->mounts[index];
    int tree = sources->trees[index];
    struct stat top;
    if (fstat(tree, &top) < 0)
        return error_errno(err, "cannot grant %s", mount->source);

    bool can_copy = mount_is_copy(launch, mount->kind) && S_ISDIR(top.st_mode);
    bool must_copy = can_copy && launch->settings.copy_workspace;
    if (!must_copy
        && (apply_idmap(tree, &top, idmap) || (mount->kind == MOUNT_READ && anyone_may_read(&top))))
        return true;
    if (can_copy) {
        AUTO_CLOSE int place = sources_place_for(sources, index, &identity->outside);
        return copy_workspace(launch, mount, tree, place, &identity->outside, err);
    }
    error_store_errno(err,
                      "cannot grant %s to a server that root starts, because it cannot be idmapped",
                      mount->source);
    return error_advise(err,
                        "Run bellglass as an ordinary user, or move it to a file system with "
                        "idmapped mounts, such as ext4, XFS or Btrfs.");
}

static bool take_patch(const struct sources *sources, const struct launch *launch, size_t index,
                       const struct identity *identity, struct error *err)
{
    const struct owner *owner = identity->by_root ? &identity->outside : NULL;
    AUTO_CLOSE int place = sources_place_for(sources, index, owner);
    return copy_patch(launch, &launch->mounts[index], place, owner, err);
}

bool sources_open(struct sources *sources, const struct launch *launch,
                  const struct identity *identity, struct error *err)
{
    *sources =
        (struct sources){ .trees = memory_new(launch->mount_count, sizeof(int)), .scratch = -1 };
    if (!open_scratch(sources, launch, identity, err))
        return false;

    AUTO(idmap_close) struct idmap idmap = { .fd = -1 };
    for (size_t i = 0; i < launch->mount_count; i++) {
        const struct mount *mount = &launch->mounts[i];
        sources->trees[sources->count++] = -1;
        if (!mount_has_source(mount->kind))
            continue;
        sources->trees[i] =
            mounts_clone_at(AT_FDCWD, mount->source, attributes_of(launch, mount->kind));
        if (sources->trees[i] < 0)
            return error_errno(err, "cannot grant %s", mount->source);
        if (mount->kind == MOUNT_WORKSPACE && launch->patch
            && !take_patch(sources, launch, i, identity, err))
            return false;
        bool is_public = mount->kind == MOUNT_SYSTEM || mount->kind == MOUNT_DEVICE;
        if (identity->by_root && !is_public && !lend(sources, launch, i, identity, &idmap, err))
            return false;
    }
    return true;
}

void sources_close(struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        close_fd(&sources->trees[i]);
    if (sources->trees)
        close_fd(&sources->scratch);
    free(sources->trees);
    *sources = (struct sources){ .scratch = -1 };
}
