/* What stays hidden or read-only inside the workspace and the grants. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/planted.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/survey.h"
#include "proxy/launch/trail.h"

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

static bool holds_mount(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->launch.mount_count; i++) {
        const struct mount *mount = &plan->launch.mounts[i];
        if (mount_has_source(mount->kind) && path_within(span_of(mount->path), path))
            return true;
    }
    return false;
}

/* A guard moves with its folder. Renaming that would leave the path bare for the next run. */
static void pin_parents(struct plan *plan, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    for (; plan_is_live(plan, folder); string_replace(&folder, path_parent(folder)))
        launch_add_mount(&plan->launch, MOUNT_PIN, folder, "");
}

static void freeze(struct plan *plan, const char *path)
{
    if (!plan_is_live(plan, path))
        return;
    launch_add_mount(&plan->launch, MOUNT_FREEZE, path, "");
    pin_parents(plan, path);
}

/*
 * Keeps the server from changing where a path leads, and returns that place, or NULL. A link that
 * a server planted does no harm here: a guard behind it can only take something away.
 */
static char *hold_trail(struct plan *plan, const char *path)
{
    AUTO(trail_free) struct trail trail = trail_follow(path);
    for (size_t i = 0; i < trail.links.count; i++)
        freeze(plan, trail.links.items[i]);
    return take_string(&trail.real);
}

static void freeze_through_links(struct plan *plan, const char *path)
{
    AUTO_FREE char *real = hold_trail(plan, path);
    if (real)
        freeze(plan, real);
}

static void hide(struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    bool omit = source->kind == MOUNT_WORKSPACE && strcmp(source->path, path) != 0;
    launch_add_mount(&plan->launch, omit ? MOUNT_OMIT : MOUNT_MASK, path, "");
    plan_note_hidden(plan, path);
    pin_parents(plan, path);
}

static bool is_grant(const struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    return source && strcmp(source->path, path) == 0;
}

/* A hidden folder that holds a grant is hidden around it, and takes no new entry. */
static void hide_path(struct plan *plan, const char *path)
{
    /* What lies in a closed folder is hidden unseen, because the server could open that again. */
    struct stat status = { 0 };
    if (!plan_source_of(plan, path) || (!disk_lstat(path, &status) && errno != EACCES)
        || plan_hides(plan, path) || (S_ISDIR(status.st_mode) && is_grant(plan, path)))
        return;
    DIR *folder =
        S_ISDIR(status.st_mode) && holds_mount(plan, path) ? disk_open_folder(path) : NULL;
    if (!folder) {
        hide(plan, path);
        return;
    }
    freeze(plan, path);
    for (const struct dirent *entry; (entry = disk_next_entry(folder, path));) {
        AUTO_FREE char *child = path_join(path, entry->d_name);
        if (!is_grant(plan, child))
            hide_path(plan, child);
    }
    closedir(folder);
}

/* `state` shows the host's folder at another path, so what is hidden in it is hidden there too. */
static void hide_literal(struct plan *plan, const char *path)
{
    const char *state = plan->policy->state;
    hide_path(plan, path);
    if (state && path_within(span_of(path), state) && strcmp(path, state) != 0) {
        AUTO_FREE char *inside = string_format(SANDBOX_HOME "%s", path + strlen(state));
        launch_add_mount(&plan->launch, MOUNT_MASK, inside, "");
        pin_parents(plan, inside);
    }
}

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
    AUTO_FREE char *real = hold_trail(walk->plan, entry->path);
    const char *path = entry->type == DT_LNK ? real : entry->path;
    const struct mount *source = path ? plan_source_of(walk->plan, path) : NULL;
    if (source && source->kind >= MOUNT_READ && !list_has(walk->roots, path))
        hide_path(walk->plan, path);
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
        freeze_through_links(walk->plan, link);
    else if (leads_to_literal(walk, link))
        free(hold_trail(walk->plan, link));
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
        freeze_through_links(plan, entry->path);
    } else if (entry->type == DT_LNK && plan_is_live(plan, entry->path)) {
        guard_link(walk, entry->path);
    } else if (is_writable_setuid(plan, entry)) {
        freeze(plan, entry->path);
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
    if (holds_mount(walk->plan, folder)) {
        string_replace(&walk->blind, string_copy(folder));
        return;
    }
    hide_path(walk->plan, folder);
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

struct pattern_search {
    struct plan *plan;
    const char *pattern;
};

static bool hide_if_matched(void *context, const struct survey_entry *entry)
{
    const struct pattern_search *search = context;
    if (entry->type != DT_LNK && span_matches(span_of(entry->path), search->pattern))
        hide_literal(search->plan, entry->path);
    return false;
}

static void hide_literals(struct plan *plan, const struct list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (paths->items[i][0] == '/')
            hide_literal(plan, paths->items[i]);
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
        if (is_grant(plan, path) && path_is_folder(path)) {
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
        freeze_through_links(plan, path);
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
            freeze(plan, real);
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
        pin_parents(plan, policy->read.items[i]);
    protect_own_programs(plan);
    protect_linked_dot_files(plan);

    AUTO(list_free) struct list roots = { 0 };
    list_roots(plan, &roots);
    if (!check_state(plan, &roots, err) || !guard_by_name(plan, &roots, err))
        return false;

    for (size_t i = 0; i < plan->hidden.count; i++) {
        if (plan->target && path_within(span_of(plan->target), plan->hidden.items[i])) {
            error_store(err, ERROR_USAGE, "the server %s is itself hidden", plan->target);
            return error_advise(err, "Grant it by name, with --read %s", plan->target);
        }
    }
    return true;
}
