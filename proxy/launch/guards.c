/* What stays hidden or read-only inside the workspace and the grants, by its path. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/cover.h"
#include "proxy/launch/planted.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/survey.h"

#include <sys/stat.h>

struct pattern_search {
    struct plan *plan;
    const char *pattern;
};

static bool hide_if_matched(void *context, const struct survey_entry *entry)
{
    const struct pattern_search *search = context;
    if (entry->type != DT_LNK && span_matches(span_of(entry->path), search->pattern))
        cover_hide_literal(search->plan, entry->path);
    return false;
}

static void hide_literals(struct plan *plan, const struct list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (paths->items[i][0] == '/')
            cover_hide_literal(plan, paths->items[i]);
}

/* A relative path does not start at the workspace, so it is easy to name the wrong place. */
static void note_if_absent(struct plan *plan, const char *hidden)
{
    const char *star = strchr(hidden, '*');
    AUTO_FREE char *head = span_copy(span_head(span_of(hidden), strcspn(hidden, "*") + 1));
    AUTO_FREE char *place = star ? path_parent(head) : string_copy(hidden);
    struct stat status;
    if (!disk_lstat(place, &status) && errno != EACCES)
        list_take(&plan->notices,
                  string_format("nothing is hidden by %s, because there is no such %s. A relative "
                                "path starts at the policy file's folder, or for --hide at the "
                                "current one.",
                                hidden, star ? "folder" : "path"));
}

/* No path that the policy hides may stay in view without a word. */
static bool check_hidden_paths(struct plan *plan, struct error *err)
{
    const struct list *paths = &plan->policy->hide;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        if (path[0] != '/')
            continue;
        if (cover_is_grant(plan, path) && path_is_folder(path)) {
            error_store(err, ERROR_USAGE, "%s is to be hidden, but the server is also given it",
                        path);
            return error_advise(err, "Hide what lies in it, or leave out the grant.");
        }
        note_if_absent(plan, path);
    }
    return true;
}

static bool is_shown(const struct plan *plan, const char *path)
{
    if (plan->policy->state && path_within(span_of(path), plan->policy->state))
        return true;
    const struct mount *source = plan_source_of(plan, path);
    AUTO_FREE char *folder = string_copy(path);
    for (; source && !plan_hides(plan, folder); string_replace(&folder, path_parent(folder)))
        if (strcmp(folder, source->path) == 0)
            return true;
    return false;
}

/* Earlier traces are named by a pattern for one folder. No budget may leave them bare. */
static void hide_private_patterns(struct plan *plan)
{
    for (size_t i = 0; i < plan->private_paths.count; i++) {
        struct pattern_search search = { plan, plan->private_paths.items[i] };
        if (search.pattern[0] != '/')
            continue;
        AUTO(list_free) struct list folders = { 0 };
        list_take(&folders, path_parent(search.pattern));
        if (is_shown(plan, folders.items[0]) && strchr(path_name(search.pattern), '*'))
            survey_tops((struct survey){ .visit = hide_if_matched, .context = &search }, &folders);
    }
}

/* A folder of dot-files is granted without the home whose links lead into it. */
static void protect_linked_dot_files(struct plan *plan)
{
    for (const char *const *name = planted_names; *name && plan->policy->write.count > 0; name++) {
        AUTO_FREE char *path = path_join(plan->home, *name);
        cover_freeze_through_links(plan, path);
    }
}

static void protect_own_programs(struct plan *plan)
{
    static const char *const names[] = { "bellglass", "bellglass-supervisor", "bellglass-replay" };

    for (size_t i = 0; i < COUNT(names) && plan->policy->write.count > 0; i++) {
        struct error ignored;
        AUTO_FREE char *found = path_program(names[i], &ignored);
        AUTO_FREE char *real = found ? disk_real_path(found) : NULL;
        if (real)
            cover_freeze(plan, real);
    }
}

bool plan_guards(struct plan *plan, struct error *err)
{
    const struct policy *policy = plan->policy;
    if (!check_hidden_paths(plan, err))
        return false;
    hide_literals(plan, &plan->private_paths);
    hide_literals(plan, &policy->files);
    hide_literals(plan, &policy->hide);
    hide_literals(plan, &policy->omitted);
    hide_private_patterns(plan); /* After those, so that a hidden folder spares a guard for each. */
    for (size_t i = 0; i < policy->read.count; i++)
        cover_pin_parents(plan, policy->read.items[i]);
    protect_own_programs(plan);
    protect_linked_dot_files(plan);
    if (!plan_guards_by_name(plan, err))
        return false;

    for (size_t i = 0; i < plan->hidden.count; i++) {
        if (plan->target && path_within(span_of(plan->target), plan->hidden.items[i])) {
            error_store(err, ERROR_USAGE, "the server %s is itself hidden", plan->target);
            return error_advise(err, "Grant it by name, with --read %s", plan->target);
        }
    }
    return true;
}
