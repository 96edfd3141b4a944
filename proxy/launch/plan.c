#include "proxy/launch/steps.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/trail.h"

#include <search.h>

const struct mount *plan_source_of(const struct plan *plan, const char *path)
{
    const struct mount *deepest = NULL;
    for (size_t i = 0; i < plan->launch.mount_count; i++) {
        const struct mount *mount = &plan->launch.mounts[i];
        if (mount_has_source(mount->kind) && path_within(span_of(path), mount->path)
            && (!deepest || strlen(mount->path) >= strlen(deepest->path)))
            deepest = mount;
    }
    return deepest;
}

bool plan_is_live(const struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    return source && source->kind == MOUNT_WRITE && strcmp(source->path, path) != 0;
}

bool plan_is_writable(const struct plan *plan, const char *path)
{
    const struct policy *policy = plan->policy;
    for (size_t i = 0; i < policy->write.count; i++)
        if (path_within(span_of(path), policy->write.items[i]))
            return true;
    return policy->state && path_within(span_of(path), policy->state);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

void plan_note_hidden(struct plan *plan, const char *path)
{
    list_add(&plan->hidden, path);
    if (!tsearch(plan->hidden.items[plan->hidden.count - 1], &plan->hidden_index, compare_strings))
        memory_fail();
}

bool plan_hides(const struct plan *plan, const char *path)
{
    return tfind(path, &plan->hidden_index, compare_strings);
}

bool plan_is_too_broad(const struct plan *plan, const char *path)
{
    return place_is_too_broad(plan->home, path);
}

void plan_infer(struct plan *plan, const char *path, const char *why, bool may_hold_secrets)
{
    if (plan_source_of(plan, path) || plan_is_too_broad(plan, path))
        return;
    launch_add_mount(&plan->launch, MOUNT_READ, path, path);
    *ARRAY_PUSH(plan->grants, plan->grant_count) =
        (struct inferred_grant){ string_copy(path), why, may_hold_secrets };
}

/* A link is made only where the sandbox has nothing else. */
static void add_links(struct plan *plan)
{
    for (size_t i = 0; i < plan->links.count; i++) {
        const char *path = plan->links.items[i];
        bool is_free = !path_within(span_of(path), "/proc");
        for (size_t m = 0; m < plan->launch.mount_count; m++)
            is_free &= !path_within(span_of(plan->launch.mounts[m].path), path);
        AUTO_FREE char *text = is_free ? trail_read_link(path) : NULL;
        if (text)
            launch_add_mount(&plan->launch, MOUNT_LINK, path, text);
    }
}

static int rank(enum mount_kind kind)
{
    static const int ranks[MOUNT_KINDS] = {
        [MOUNT_WORKSPACE] = 1, [MOUNT_READ] = 2, [MOUNT_WRITE] = 3, [MOUNT_PIN] = 4,
        [MOUNT_FREEZE] = 5,    [MOUNT_MASK] = 6, [MOUNT_OMIT] = 6,
    };
    return ranks[kind];
}

/* Parents first, and what lies in a folder right after it. At one path, the winner comes last. */
static int compare_mounts(const void *a, const void *b)
{
    const struct mount *first = a, *second = b;
    const unsigned char *x = (const void *)first->path, *y = (const void *)second->path;
    for (; *x && *x == *y; x++)
        y++;
    if (*x == *y)
        return rank(first->kind) - rank(second->kind);
    return (*x == '/' ? 1 : *x * 2) - (*y == '/' ? 1 : *y * 2);
}

static bool is_guard(enum mount_kind kind)
{
    return kind >= MOUNT_MASK;
}

/* `above` is the nearest mount before it that is kept and covers it; `next` follows it. */
static bool is_needless(const struct mount *mount, const struct mount *above,
                        const struct mount *next)
{
    if (next && strcmp(next->path, mount->path) == 0
        && is_guard(next->kind) == is_guard(mount->kind))
        return true;
    if (above && (above->kind == MOUNT_MASK || above->kind == MOUNT_OMIT))
        return true;
    bool is_made = mount->kind == MOUNT_LINK || mount->kind == MOUNT_FILE;
    return (is_made || mount->kind == MOUNT_SYSTEM) && above
        && (mount_has_source(above->kind) || is_guard(above->kind));
}

static void settle_mounts(struct launch *launch)
{
    struct mount *mounts = launch->mounts;
    qsort(mounts, launch->mount_count, sizeof(*mounts), compare_mounts);
    AUTO_FREE size_t *covering = memory_new(launch->mount_count, sizeof(*covering));
    size_t kept = 0, depth = 0;
    for (size_t i = 0; i < launch->mount_count; i++) {
        while (depth > 0 && !path_within(span_of(mounts[i].path), mounts[covering[depth - 1]].path))
            depth--;
        if (is_needless(&mounts[i], depth > 0 ? &mounts[covering[depth - 1]] : NULL,
                        i + 1 < launch->mount_count ? &mounts[i + 1] : NULL)) {
            free(mounts[i].path);
            free(mounts[i].source);
            continue;
        }
        covering[depth++] = kept;
        mounts[kept++] = mounts[i];
    }
    launch->mount_count = kept;
}

static void copy_settings(struct plan *plan)
{
    const struct policy *policy = plan->policy;
    plan->launch.settings = (struct launch_settings){
        .memory_mib = policy->limits[LIMIT_MEMORY_MIB],
        .processes = policy->limits[LIMIT_PROCESSES],
        .disk_mib = policy->limits[LIMIT_DISK_MIB],
        .trace_syscalls = strcmp(policy->tracer, "none") != 0,
        .disposable = policy->disposable,
        .trace_by_bpf = strcmp(policy->tracer, "bpf") == 0,
        .decoys = policy->decoys,
        .copy_workspace = policy->copy_workspace,
    };
    for (size_t i = 0; i < policy->hosts.count; i++)
        list_add(&plan->launch.hosts, policy->hosts.items[i]);
    const char *cgroup = getenv(LAUNCH_CGROUP_VARIABLE);
    plan->launch.cgroup = cgroup && cgroup[0] ? string_copy(cgroup) : NULL;
}

bool plan_make(struct plan *plan, struct error *err)
{
    plan->cwd = disk_current_folder();
    if (!plan->cwd)
        return error_errno(err, "cannot find the current folder");
    plan->home = path_resolve_existing(path_home());
    copy_settings(plan);
    plan_system(plan);
    if (!plan_grants(plan, err) || !plan_workspace(plan, err) || !plan_command(plan, err))
        return false;
    plan_git(plan);
    add_links(plan);
    if (!plan_guards(plan, err) || !plan_decoys(plan, err) || !plan_bridge(plan, err))
        return false;
    settle_mounts(&plan->launch);
    plan_environment(plan);
    return true;
}

void plan_free(struct plan *plan)
{
    launch_free(&plan->launch);
    free(plan->cwd);
    free(plan->home);
    free(plan->target);
    for (size_t i = 0; i < plan->grant_count; i++)
        free(plan->grants[i].path);
    free(plan->grants);
    for (size_t i = 0; i < plan->guarded_count; i++)
        free(plan->guarded[i].path);
    free(plan->guarded);
    for (size_t i = 0; i < plan->decoy_count; i++) {
        free(plan->decoys[i].place);
        free(plan->decoys[i].value);
    }
    free(plan->decoys);
    for (size_t i = 0; i < plan->hidden.count; i++)
        tdelete(plan->hidden.items[i], &plan->hidden_index, compare_strings);
    struct list *lists[] = { &plan->private_paths, &plan->hidden, &plan->notices, &plan->links,
                             &plan->path_first };
    for (size_t i = 0; i < COUNT(lists); i++)
        list_free(lists[i]);
}
