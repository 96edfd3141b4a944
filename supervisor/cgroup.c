#include "supervisor/cgroup.h"

#include "common/io.h"
#include "common/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define NAME_PREFIX "bellglass-sandbox-"

/* Another launch may take a new cgroup for a spent one, in the moment before it is locked. */
#define ATTEMPTS 8

static bool advise(struct error *err)
{
    return error_advise(err,
                        LAUNCH_CGROUP_VARIABLE
                        " must name a cgroup v2 with `memory` in its "
                        "cgroup.subtree_control, in a tree that is delegated to you and that "
                        "bellglass starts in. Unset it to have memory only polled.");
}

static int open_locked(int parent, const char *name)
{
    AUTO_CLOSE int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0 ? take_fd(&folder) : -1;
}

/* A supervisor ends without the right to remove its cgroup, or by SIGKILL. So the next one does. */
static void remove_spent(DIR *parent)
{
    for (const struct dirent *entry; (entry = readdir(parent));) {
        if (!span_starts_with(span_of(entry->d_name), NAME_PREFIX))
            continue;
        AUTO_CLOSE int folder = open_locked(dirfd(parent), entry->d_name);
        if (folder >= 0)
            unlinkat(dirfd(parent), entry->d_name, AT_REMOVEDIR);
    }
}

static bool claim(struct cgroup *cgroup, int parent)
{
    uint64_t number;
    if (getrandom(&number, sizeof(number), 0) != sizeof(number))
        return false;
    AUTO_FREE char *name = string_format(NAME_PREFIX "%016" PRIx64, number);
    close_fd(&cgroup->folder);
    return mkdirat(parent, name, 0700) == 0 && (cgroup->folder = open_locked(parent, name)) >= 0
        && (cgroup->members = openat(cgroup->folder, "cgroup.procs", O_WRONLY | O_CLOEXEC)) >= 0;
}

static bool claim_below(struct cgroup *cgroup, DIR *parent, const char *path, struct error *err)
{
    struct statfs system;
    if (fstatfs(dirfd(parent), &system) < 0 || system.f_type != CGROUP2_SUPER_MAGIC)
        return error_set(err, ERROR_HOST, "%s is no cgroup v2", path);
    remove_spent(parent);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (claim(cgroup, dirfd(parent)))
            return true;
    return error_errno(err, "cannot make a cgroup in %s", path);
}

static bool set(const struct cgroup *cgroup, const char *name, const char *value)
{
    AUTO_CLOSE int fd = openat(cgroup->folder, name, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && io_write_all(fd, value, strlen(value));
}

/* The sandbox's disk is memory, and is charged to whoever fills it. A kernel may have no swap. */
static bool set_ceiling(struct cgroup *cgroup, const struct launch_settings *settings)
{
    AUTO_FREE char *size = string_format("%" PRId64 "M", settings->memory_mib + settings->disk_mib);
    return set(cgroup, "memory.max", size) && set(cgroup, "memory.oom.group", "1")
        && (set(cgroup, "memory.swap.max", "0") || errno == ENOENT)
        && (cgroup->events = openat(cgroup->folder, "memory.events", O_RDONLY | O_CLOEXEC)) >= 0;
}

bool cgroup_make(struct cgroup *cgroup, const struct launch *launch, struct error *err)
{
    *cgroup = CGROUP_NONE;
    const char *path = launch->cgroup;
    if (!path)
        return true;
    DIR *parent = opendir(path);
    if (!parent)
        return error_errno(err, "cannot open the cgroup %s", path) || advise(err);
    bool claimed = claim_below(cgroup, parent, path, err);
    closedir(parent);
    return (claimed
            && (set_ceiling(cgroup, &launch->settings)
                || error_errno(err, "cannot limit memory in the cgroup %s", path)))
        || advise(err);
}

bool cgroup_admit(struct cgroup *cgroup, const struct launch *launch, pid_t server,
                  struct error *err)
{
    if (!launch->cgroup)
        return true;
    AUTO_CLOSE int members = take_fd(&cgroup->members);
    AUTO_FREE char *pid = string_format("%d", (int)server);
    return io_write_all(members, pid, strlen(pid))
        || error_errno(err, "cannot move the server into the cgroup %s", launch->cgroup)
        || advise(err);
}

void cgroup_keep_events(struct cgroup *cgroup)
{
    close_fd(&cgroup->folder);
    close_fd(&cgroup->members);
}

bool cgroup_was_full(const struct cgroup *cgroup)
{
    char events[256] = "";
    return cgroup->events >= 0 && pread(cgroup->events, events, sizeof(events) - 1, 0) > 0
        && !strstr(events, "\noom 0\n");
}
