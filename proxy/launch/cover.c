#include "proxy/launch/cover.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/trail.h"

#include <dirent.h>
#include <sys/stat.h>

bool cover_holds_mount(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->launch.mount_count; i++) {
        const struct mount *mount = &plan->launch.mounts[i];
        if (mount_has_source(mount->kind) && path_within(span_of(mount->path), path))
            return true;
    }
    return false;
}

void cover_pin_parents(struct plan *plan, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    for (; plan_is_live(plan, folder); string_replace(&folder, path_parent(folder)))
        launch_add_mount(&plan->launch, MOUNT_PIN, folder, "");
}

void cover_freeze(struct plan *plan, const char *path)
{
    if (!plan_is_live(plan, path))
        return;
    launch_add_mount(&plan->launch, MOUNT_FREEZE, path, "");
    cover_pin_parents(plan, path);
}

/* A link that a server planted does no harm here: a guard behind it can only take away. */
char *cover_hold_trail(struct plan *plan, const char *path)
{
    AUTO(trail_free) struct trail trail = trail_follow(path);
    for (size_t i = 0; i < trail.links.count; i++)
        cover_freeze(plan, trail.links.items[i]);
    return take_string(&trail.real);
}

void cover_freeze_through_links(struct plan *plan, const char *path)
{
    AUTO_FREE char *real = cover_hold_trail(plan, path);
    if (real)
        cover_freeze(plan, real);
}

static void hide(struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    bool omit = source->kind == MOUNT_WORKSPACE && strcmp(source->path, path) != 0;
    launch_add_mount(&plan->launch, omit ? MOUNT_OMIT : MOUNT_MASK, path, "");
    plan_note_hidden(plan, path);
    cover_pin_parents(plan, path);
}

bool cover_is_grant(const struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    return source && strcmp(source->path, path) == 0;
}

void cover_hide(struct plan *plan, const char *path)
{
    /* What lies in a closed folder is hidden unseen, because the server could open that again. */
    struct stat status = { 0 };
    if (!plan_source_of(plan, path) || (!disk_lstat(path, &status) && errno != EACCES)
        || plan_hides(plan, path) || (S_ISDIR(status.st_mode) && cover_is_grant(plan, path)))
        return;
    DIR *folder =
        S_ISDIR(status.st_mode) && cover_holds_mount(plan, path) ? disk_open_folder(path) : NULL;
    if (!folder) {
        hide(plan, path);
        return;
    }
    cover_freeze(plan, path);
    for (const struct dirent *entry; (entry = disk_next_entry(folder, path));) {
        AUTO_FREE char *child = path_join(path, entry->d_name);
        if (!cover_is_grant(plan, child))
            cover_hide(plan, child);
    }
    closedir(folder);
}

void cover_hide_literal(struct plan *plan, const char *path)
{
    const char *state = plan->policy->state;
    cover_hide(plan, path);
    if (state && path_within(span_of(path), state) && strcmp(path, state) != 0) {
        AUTO_FREE char *inside = string_format(SANDBOX_HOME "%s", path + strlen(state));
        launch_add_mount(&plan->launch, MOUNT_MASK, inside, "");
        cover_pin_parents(plan, inside);
    }
}
