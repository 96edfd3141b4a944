/* The search of the workspace and the grants for what is hidden or read-only by its name. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/cover.h"
#include "proxy/launch/planted.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/survey.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

/* How far inside a frozen folder a link is followed: as far as .git/hooks/pre-commit. */
#define LINK_DEPTH_MAX 2

/* Each guard in a live grant is a mount, and the kernel's cost grows faster than their number. */
#define GUARDS_MAX ((size_t)4000)

struct walk {
    struct plan *plan;
    const struct list *roots;
    size_t literal_count; /* The first so many of plan->hidden were named by path. */
    char *blind;          /* A folder that cannot be searched, and cannot be hidden either. */
};

static bool is_template(struct span name)
{
    return span_is(name, ".env.example") || span_is(name, ".env.sample")
        || span_is(name, ".env.template");
}

/* `**` is no more than `*`, which crosses folders too; but between slashes it may match none. */
static bool matches_path(const char *path, const char *pattern)
{
    const char *any = strstr(pattern, "/**/");
    AUTO_FREE char *shorter =
        any ? string_format("%.*s%s", (int)(any - pattern), pattern, any + 3) : NULL;
    return span_matches(span_of(path), pattern) || (shorter && matches_path(path, shorter));
}

/* Most patterns are told from an entry by their first bytes, and every entry meets them all. */
static bool may_match(const char *text, const char *pattern)
{
    for (; *pattern == *text && *pattern && *pattern != '*'; text++)
        pattern++;
    return *pattern == '*' || *pattern == *text;
}

static bool matches_any(const struct list *patterns, const struct survey_entry *entry)
{
    struct span name = span_of(entry->name);
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        if (!may_match(pattern[0] == '/' ? entry->path : entry->name, pattern))
            continue;
        if (pattern[0] == '/' ? matches_path(entry->path, pattern)
                              : span_matches(name, pattern)
                    && !(strcmp(pattern, ".env.*") == 0 && is_template(name)))
            return true;
    }
    return false;
}

static bool is_secret(const struct plan *plan, const struct survey_entry *entry)
{
    return matches_any(&plan->policy->hide, entry)
        && !(strcmp(entry->name, ".env") == 0 && path_has_entry(entry->path, "pyvenv.cfg"));
}

static void hide_entry(const struct walk *walk, const struct survey_entry *entry)
{
    AUTO_FREE char *real = cover_hold_trail(walk->plan, entry->path);
    const char *path = entry->type == DT_LNK ? real : entry->path;
    const struct mount *source = path ? plan_source_of(walk->plan, path) : NULL;
    if (source && source->kind >= MOUNT_READ && !list_has(walk->roots, path))
        cover_hide(walk->plan, path);
}

static bool lies_in_frozen_folder(const struct plan *plan, const char *path)
{
    AUTO_FREE char *folder = string_copy(path);
    for (int depth = 0; depth < LINK_DEPTH_MAX; depth++) {
        string_replace(&folder, path_parent(folder));
        if (planted_is_name(path_name(folder)) && plan_is_live(plan, folder))
            return true;
    }
    return false;
}

static bool leads_to_literal(const struct walk *walk, const char *link)
{
    AUTO_FREE char *real = walk->literal_count > 0 ? disk_real_path(link) : NULL;
    for (size_t i = 0; real && i < walk->literal_count; i++)
        if (path_within(span_of(walk->plan->hidden.items[i]), real))
            return true;
    return false;
}

/* The policy may spell a hidden path through this link, and must find the same one next time. */
static void guard_link(const struct walk *walk, const char *link)
{
    if (lies_in_frozen_folder(walk->plan, link))
        cover_freeze_through_links(walk->plan, link);
    else if (leads_to_literal(walk, link))
        free(cover_hold_trail(walk->plan, link));
}

/* A write clears such a bit, but a change through a shared mapping keeps it. */
static bool is_writable_setuid(const struct plan *plan, const struct survey_entry *entry)
{
    struct stat status;
    return entry->type == DT_REG && plan_is_writable(plan, entry->path)
        && disk_lstat(entry->path, &status) && (status.st_mode & (S_ISUID | S_ISGID));
}

/* What the policy names as a grant of its own is neither hidden nor frozen. */
static bool guard_entry(void *context, const struct survey_entry *entry)
{
    const struct walk *walk = context;
    struct plan *plan = walk->plan;
    if (plan->launch.mount_count > GUARDS_MAX || list_has(walk->roots, entry->path))
        return false;
    if (planted_is_name(entry->name) && plan_is_live(plan, entry->path)) {
        planted_note_existing(plan, entry->path);
        cover_freeze_through_links(plan, entry->path);
    } else if (entry->type == DT_LNK && plan_is_live(plan, entry->path)) {
        guard_link(walk, entry->path);
    } else if (is_writable_setuid(plan, entry)) {
        cover_freeze(plan, entry->path);
    }
    if (is_secret(plan, entry) || matches_any(&plan->private_paths, entry)) {
        hide_entry(walk, entry);
        return false;
    }
    return entry->type == DT_DIR && !plan_hides(plan, entry->path);
}

/* One server could close a folder to the search, and the next one open it again. */
static void guard_closed_folder(void *context, const char *folder)
{
    struct walk *walk = context;
    struct stat status;
    bool is_deep = survey_is_too_deep(folder);
    if (!is_deep && (!disk_lstat(folder, &status) || status.st_uid != geteuid()))
        return;
    if (cover_holds_mount(walk->plan, folder)) {
        string_replace(&walk->blind, string_copy(folder));
        return;
    }
    cover_hide(walk->plan, folder);
    list_take(&walk->plan->notices,
              string_format("hid %s, which cannot be searched for files to hide or protect. To "
                            "show it, give it %s.",
                            folder, is_deep ? "a shorter path" : "mode u+rx"));
}

static void list_roots(const struct plan *plan, struct list *roots)
{
    const struct policy *policy = plan->policy;
    for (size_t i = 0; i < policy->write.count; i++)
        list_unite(roots, policy->write.items[i]);
    if (!plan->workspace_kind)
        list_unite(roots, plan->launch.folder);
    for (size_t i = 0; i < policy->read.count; i++)
        list_unite(roots, policy->read.items[i]);
    for (size_t i = 0; i < plan->grant_count; i++)
        if (plan->grants[i].may_hold_secrets)
            list_unite(roots, plan->grants[i].path);
}

/* HOME would show such a folder a second time, writable and without its guards. */
static bool check_state(const struct plan *plan, const struct list *roots, struct error *err)
{
    const char *state = plan->policy->state;
    for (size_t i = 0; state && i < roots->count; i++) {
        if (path_within(span_of(roots->items[i]), state)) {
            error_store(err, ERROR_USAGE, "the state %s holds %s, which the server sees already",
                        state, roots->items[i]);
            return error_advise(err, "Give the state a folder of its own.");
        }
    }
    return true;
}

static bool guard_by_name(struct plan *plan, const struct list *roots, struct error *err)
{
    int64_t budget = plan->policy->limits[LIMIT_HIDE_ENTRIES];
    struct walk walk = { plan, roots, plan->hidden.count, NULL };
    struct survey survey = { guard_entry, guard_closed_folder, &walk, budget };
    AUTO_FREE char *left = survey_run(survey, roots);
    if (left) {
        list_take(&plan->notices,
                  string_format("the search for files to hide or protect stopped after %" PRId64
                                " entries, in %s. To search on, raise --limit hideEntries=N.",
                                budget, left));
        /* A server must not lift the guards of a grant's top by filling it with files. */
        survey_tops(survey, &plan->policy->write);
    }

    AUTO_FREE char *blind = walk.blind;
    if (plan->launch.mount_count > GUARDS_MAX) {
        error_store(err, ERROR_USAGE,
                    "more than %zu files and folders would need a guard, such as %s", GUARDS_MAX,
                    plan->launch.mounts[GUARDS_MAX].path);
        return error_advise(err,
                            "Grant less, or hide the folder that holds them with --hide PATH.");
    }
    if (!blind)
        return true;
    error_store(err, ERROR_USAGE, "cannot search %s for files to hide or protect", blind);
    return error_advise(err, "Give it mode u+rx.");
}

bool plan_guards_by_name(struct plan *plan, struct error *err)
{
    AUTO(list_free) struct list roots = { 0 };
    list_roots(plan, &roots);
    return check_state(plan, &roots, err) && guard_by_name(plan, &roots, err);
}
