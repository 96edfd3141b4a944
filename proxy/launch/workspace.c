/* The server's working folder, and whether it is a copy, the real thing, or empty. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/trail.h"

#include <sys/stat.h>

#define MOUNT_POINT_FIELD 5

/* Clients start servers from wherever they happen to be, which is no reason to show that place. */
static const char *choose(struct plan *plan)
{
    const struct policy *policy = plan->policy;
    if (policy->no_workspace)
        return NULL;
    if (policy->workspace)
        return policy->workspace;
    const struct mount *granted = plan_source_of(plan, plan->cwd);
    const char *objection =
        granted && granted->kind >= MOUNT_READ ? NULL : place_objection(plan->home, plan->cwd);
    if (objection)
        list_take(&plan->notices,
                  string_format("the workspace is empty, because %s %s. Name one with --workspace "
                                "DIR, or pass --no-workspace.",
                                plan->cwd, objection));
    return objection ? NULL : plan->cwd;
}

static void append_as_in_mountinfo(struct buffer *out, const char *path)
{
    for (; *path; path++) {
        if (strchr(" \t\n\\", *path))
            buffer_format(out, "\\%03o", (unsigned)*path);
        else
            buffer_append_byte(out, *path);
    }
}

static bool holds_mount(const char *folder)
{
    AUTO(buffer_free) struct buffer table = { 0 };
    AUTO(buffer_free) struct buffer prefix = { 0 };
    disk_read_if_any("/proc/self/mountinfo", 64 * MIB, &table);
    append_as_in_mountinfo(&prefix, folder);
    buffer_append_byte(&prefix, '/');
    for (struct span line, rest = buffer_span(&table); span_split(&rest, '\n', &line);) {
        struct span field = line;
        for (int i = 0; i < MOUNT_POINT_FIELD; i++)
            span_split(&line, ' ', &field);
        if (span_starts_with(field, buffer_string(&prefix)))
            return true;
    }
    return false;
}

/* An overlay does not show mounts, and cannot change a file whose owner or group is unmapped. */
static bool needs_full_copy(const char *folder)
{
    struct stat status;
    bool is_foreign = geteuid() != 0 && disk_stat(folder, &status)
        && (status.st_uid != geteuid() || status.st_gid != getegid());
    return (is_foreign && disk_allows(folder, W_OK)) || holds_mount(folder);
}

/* A client may name the folder as the shell does, through a link. NULL if $PWD is another. */
static const char *shell_spelling(const char *folder)
{
    const char *spelled = getenv("PWD");
    AUTO_FREE char *real = spelled && *spelled == '/' ? disk_real_path(spelled) : NULL;
    return real && strcmp(real, folder) == 0 ? spelled : NULL;
}

static void keep_links(struct plan *plan, const char *spelled)
{
    AUTO(trail_free) struct trail trail = trail_follow(spelled);
    for (size_t i = 0; i < trail.links.count; i++)
        list_unite(&plan->links, trail.links.items[i]);
}

bool plan_workspace(struct plan *plan, struct error *err)
{
    const char *folder = choose(plan);
    plan->launch.folder = string_copy(folder ? folder : PLAN_EMPTY_WORKSPACE);
    if (plan->policy->patch && !plan_patch(plan, folder, err))
        return false;
    if (!folder) {
        plan->workspace_kind = "empty";
        launch_add_mount(&plan->launch, MOUNT_SCRATCH, PLAN_EMPTY_WORKSPACE, "");
        return true;
    }
    const char *spelled = shell_spelling(folder);
    if (spelled)
        keep_links(plan, spelled);
    const struct mount *granted = plan_source_of(plan, folder);
    if (granted && granted->kind >= MOUNT_READ && !plan->policy->patch) {
        plan->workspace_kind = granted->kind == MOUNT_WRITE ? "live" : "read-only";
        return true;
    }
    if (spelled && !plan->policy->workspace && !plan_check_links(plan, spelled, err))
        return false;
    plan->launch.settings.copy_workspace |= needs_full_copy(folder);
    launch_add_mount(&plan->launch, MOUNT_WORKSPACE, folder, folder);
    return plan_check_grant(folder, err);
}
