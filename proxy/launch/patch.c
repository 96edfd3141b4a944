/* The folder of files that --patch lays over the workspace's copy. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"

static bool refuse(const char *cause, const char *remedy, struct error *err)
{
    error_store(err, ERROR_USAGE, "--patch needs a disposable workspace, but %s", cause);
    return error_advise(err, "%s", remedy);
}

/* A grant inside the workspace would cover the patch. The copy serves it just as well. */
bool plan_patch(struct plan *plan, const char *workspace, struct error *err)
{
    struct launch *launch = &plan->launch;
    if (!workspace)
        return refuse("there is none", "Name one with --workspace DIR.", err);
    for (size_t i = launch->mount_count; i-- > 0;) {
        struct mount *mount = &launch->mounts[i];
        if (!path_within(span_of(mount->path), workspace))
            continue;
        if (mount->kind == MOUNT_READ) {
            mount->kind = MOUNT_FREEZE;
        } else if (mount->kind == MOUNT_WRITE) {
            if (!plan->policy->disposable)
                return refuse("--write makes part of it live", "Add --disposable.", err);
            free(mount->path);
            free(mount->source);
            *mount = launch->mounts[--launch->mount_count];
        }
    }
    launch->patch = string_copy(plan->policy->patch);
    list_add(&plan->private_paths, launch->patch);
    return true;
}

char *plan_patched(const struct plan *plan, const char *path)
{
    const struct launch *launch = &plan->launch;
    AUTO_FREE char *place = launch->patch ? path_resolve_existing(path) : NULL;
    if (!place || !path_within(span_of(place), launch->folder))
        return NULL;
    AUTO_FREE char *file = string_format("%s%s", launch->patch, place + strlen(launch->folder));

    /* A link of the patch may lead to another of its files, but never to one of the host. */
    AUTO_FREE char *real = disk_real_path(file);
    return real && path_within(span_of(real), launch->patch) && path_is_file(real)
        ? take_string(&real)
        : NULL;
}

char *plan_view(const struct plan *plan, const char *path)
{
    char *patched = plan_patched(plan, path);
    return patched ? patched : string_copy(path);
}

bool plan_has_file(const struct plan *plan, const char *path)
{
    AUTO_FREE char *view = plan_view(plan, path);
    return path_is_file(view);
}
