/* The real paths that the policy grants. */
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/trail.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define CGROUPS "/sys/fs/cgroup"

bool plan_check_grant(const char *path, struct error *err)
{
    static const char *const own[] = { "/proc", "/dev", PLACE_OWN };

    bool is_shared_memory = span_starts_with(span_of(path), "/dev/shm/");
    for (size_t i = 0; i < COUNT(own) && !is_shared_memory; i++) {
        if (path_within(span_of(path), own[i]) || strcmp(path, "/") == 0) {
            error_store(err, ERROR_USAGE, "cannot grant %s, because the sandbox has its own", path);
            return error_advise(err, "Grant the folders that the server needs, one by one.");
        }
    }
    struct stat status;
    if (!disk_stat(path, &status) || S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))
        return true;
    error_store(err, ERROR_USAGE, "cannot grant %s, which is neither a file nor a folder", path);
    return error_advise(err,
                        "The host's sockets and devices stay out of reach. For a service, "
                        "use its TCP port with --allow-host.");
}

bool plan_check_links(const struct plan *plan, const char *path, struct error *err)
{
    AUTO(trail_free) struct trail trail = trail_follow(path);
    for (size_t i = 0; i < trail.links.count; i++) {
        const char *link = trail.links.items[i];
        if (plan_is_writable(plan, link)) {
            AUTO_FREE char *real = path_resolve_existing(path);
            error_store(err, ERROR_USAGE, "%s is a link in a folder that the server may write",
                        link);
            return error_advise(err, "If you made it, name the path that it leads to: %s", real);
        }
    }
    return true;
}

/* Yesterday's server may have swapped a granted path for a link to something else. */
static bool follow_spelling(struct plan *plan, const char *spelled, struct error *err)
{
    AUTO(trail_free) struct trail trail = trail_follow(spelled);
    for (size_t i = 0; i < trail.links.count; i++)
        list_unite(&plan->links, trail.links.items[i]);
    return plan_check_links(plan, spelled, err);
}

static bool has_tilde_argument(const struct policy *policy)
{
    for (size_t i = 0; i < policy->target_args.count; i++)
        if (policy->target_args.items[i][0] == '~' || strstr(policy->target_args.items[i], "=~/"))
            return true;
    return false;
}

static bool is_sought_in_home(const struct plan *plan, const char *path)
{
    const char *prefix = has_tilde_argument(plan->policy) ? "/" : "/.";
    return path_within(span_of(path), plan->home)
        && span_starts_with(span_skip(span_of(path), strlen(plan->home)), prefix);
}

/* Programs look for ~/.config/NAME, or an argument ~/NAME, under a HOME that is another folder. */
static void link_into_home(struct plan *plan, const char *source)
{
    if (plan->policy->state || !is_sought_in_home(plan, source))
        return;
    AUTO_FREE char *parent = path_parent(source);
    const struct mount *outer = plan_source_of(plan, parent);
    AUTO_FREE char *path = string_format(SANDBOX_HOME "%s", source + strlen(plan->home));
    if (!outer || !is_sought_in_home(plan, outer->path))
        launch_add_mount(&plan->launch, MOUNT_LINK, path, source);
}

static bool add_grants(struct plan *plan, const struct list *paths, enum mount_kind kind,
                       struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (!plan_check_grant(paths->items[i], err))
            return false;
        launch_add_mount(&plan->launch, kind, paths->items[i], paths->items[i]);
    }
    return true;
}

static bool add_state(struct plan *plan, struct error *err)
{
    const char *state = plan->policy->state;
    if (plan_is_too_broad(plan, state)) {
        error_store(err, ERROR_USAGE, "%s cannot be the server's private HOME", state);
        return error_advise(err, "Give it a folder of its own, such as %s/state.", state);
    }
    if (!plan_check_grant(state, err) || !io_make_folders(state, err))
        return false;
    if (!path_is_folder(state))
        return error_set(err, ERROR_USAGE, "the state %s is not a folder", state);
    launch_add_mount(&plan->launch, MOUNT_WRITE, SANDBOX_HOME, state);
    return true;
}

static bool overlaps(const char *path, const char *other)
{
    return path_within(span_of(path), other) || path_within(span_of(other), path);
}

/* The named cgroup may be mounted anywhere. */
static bool reaches_cgroups(const char *path, const char *named)
{
    struct statfs system;
    return overlaps(path, CGROUPS) || overlaps(path, named)
        || (statfs(path, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC);
}

/* A server that may write to the cgroups could leave its own, or raise its ceiling. */
static bool check_cgroups_closed(const struct plan *plan, struct error *err)
{
    if (!plan->launch.cgroup)
        return true;
    /* The supervisor works in the root folder. */
    AUTO_FREE char *spelled = string_format("/%s", plan->launch.cgroup);
    AUTO_FREE char *named = path_resolve_existing(spelled);
    const struct list *paths = &plan->policy->write;
    for (size_t i = 0; i <= paths->count; i++) {
        const char *path = i < paths->count ? paths->items[i] : plan->policy->state;
        if (path && reaches_cgroups(path, named)) {
            error_store(err, ERROR_USAGE, "writing %s would let the server leave its cgroup", path);
            return error_advise(err, "Grant it with --read, or unset " LAUNCH_CGROUP_VARIABLE ".");
        }
    }
    return true;
}

bool plan_grants(struct plan *plan, struct error *err)
{
    const struct policy *policy = plan->policy;
    for (size_t i = 0; i < policy->spellings.count; i++)
        if (!follow_spelling(plan, policy->spellings.items[i], err))
            return false;
    if (!check_cgroups_closed(plan, err) || !add_grants(plan, &policy->read, MOUNT_READ, err)
        || !add_grants(plan, &policy->write, MOUNT_WRITE, err))
        return false;
    for (size_t i = 0; i < policy->read.count; i++)
        link_into_home(plan, policy->read.items[i]);
    for (size_t i = 0; i < policy->write.count; i++)
        link_into_home(plan, policy->write.items[i]);
    return !policy->state || add_state(plan, err);
}
