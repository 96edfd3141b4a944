/* What stays hidden or read-only inside the workspace and the grants. */
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/survey.h"
#include "proxy/launch/trail.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

/* The host runs what these hold, with all the user's rights: git, a shell, or an MCP client. */
static const char *const run_by_host[] = {
    ".git",
    ".gitconfig",
    ".gitmodules",
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".envrc",
    "config.fish",
    ".mcp.json",
    "mcp.json",
    "mcp_config.json",
    "claude_desktop_config.json",
    ".claude.json",
    ".claude",
    ".cursor",
    ".codex",
    ".gemini",
    ".vscode",
    ".zed",
    ".idea",
};

struct walk {
    struct plan *plan;
    const struct list *roots;
};

static bool is_run_by_host(const char *name)
{
    for (size_t i = 0; i < COUNT(run_by_host); i++)
        if (strcmp(name, run_by_host[i]) == 0)
            return true;
    return false;
}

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
    for (const struct mount *source; (source = plan_source_of(plan, folder));
         string_replace(&folder, path_parent(folder)))
        if (source->kind == MOUNT_WRITE && strcmp(source->path, folder) != 0)
            launch_add_mount(&plan->launch, MOUNT_PIN, folder, "");
}

static void hide(struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    bool omit = source->kind == MOUNT_WORKSPACE && strcmp(source->path, path) != 0;
    launch_add_mount(&plan->launch, omit ? MOUNT_OMIT : MOUNT_MASK, path, "");
    list_add(&plan->hidden, path);
}

static bool is_grant(const struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    return source && strcmp(source->path, path) == 0;
}

/* A hidden folder that holds a grant is hidden around it. */
static void hide_path(struct plan *plan, const char *path)
{
    struct stat status;
    if (!plan_source_of(plan, path) || lstat(path, &status) < 0 || list_has(&plan->hidden, path))
        return;
    if (!S_ISDIR(status.st_mode) || !holds_mount(plan, path)) {
        hide(plan, path);
        pin_parents(plan, path);
        return;
    }
    DIR *folder = is_grant(plan, path) ? NULL : opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        AUTO_FREE char *child = path_join(path, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0
            && !is_grant(plan, child))
            hide_path(plan, child);
    }
    if (folder)
        closedir(folder);
}

/* `state` shows the host's folder at another path, so what is hidden in it is hidden there too. */
static void hide_literal(struct plan *plan, const char *path)
{
    const char *state = plan->policy->state;
    hide_path(plan, path);
    if (state && path_within(span_of(path), state) && strcmp(path, state) != 0) {
        AUTO_FREE char *inside = string_format(PLAN_HOME "%s", path + strlen(state));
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

static bool matches_any(const struct list *patterns, const struct survey_entry *entry)
{
    struct span name = span_of(entry->name);
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        if (pattern[0] == '/' ? matches_path(entry->path, pattern)
                              : span_matches(name, pattern)
                    && !(strcmp(pattern, ".env.*") == 0 && is_template(name)))
            return true;
    }
    return false;
}

/* The file that a link leads to, if the same grant shows it. Guarding that can only narrow. */
static char *file_behind(const struct plan *plan, const char *link)
{
    AUTO_FREE char *real = realpath(link, NULL);
    bool is_beside =
        real && path_is_file(real) && plan_source_of(plan, real) == plan_source_of(plan, link);
    return is_beside ? take_string(&real) : NULL;
}

static void freeze(struct plan *plan, const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    launch_add_mount(&plan->launch, MOUNT_FREEZE, path, "");
    *ARRAY_PUSH(plan->guarded, plan->guarded_count) =
        (struct guarded_entry){ string_copy(path), status.st_ino };
}

static bool is_live(const struct plan *plan, const char *path)
{
    const struct mount *source = plan_source_of(plan, path);
    return source && source->kind == MOUNT_WRITE && strcmp(source->path, path) != 0;
}

/* What the policy names as a grant of its own is neither hidden nor frozen. */
static bool guard_entry(void *context, const struct survey_entry *entry)
{
    const struct walk *walk = context;
    struct plan *plan = walk->plan;
    bool is_folder = entry->type == DT_DIR;
    bool is_secret = (matches_any(&plan->policy->hide, entry)
                      && !(is_folder && trail_exists(entry->path, "pyvenv.cfg")))
        || matches_any(&plan->private_paths, entry);
    bool is_code = is_run_by_host(entry->name) && is_live(plan, entry->path);
    if (!is_folder && !is_secret && !is_code)
        return false;
    if (list_has(walk->roots, entry->path) || list_has(&plan->hidden, entry->path))
        return false;

    AUTO_FREE char *behind = entry->type == DT_LNK ? file_behind(plan, entry->path) : NULL;
    if (is_code) {
        freeze(plan, entry->path);
        if (behind)
            freeze(plan, behind);
    }
    if (is_secret && is_folder && holds_mount(plan, entry->path))
        hide_path(plan, entry->path);
    else if (is_secret && (behind || entry->type != DT_LNK))
        hide(plan, behind ? behind : entry->path);
    return !is_secret;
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

static void guard_by_name(struct plan *plan)
{
    AUTO(list_free) struct list roots = { 0 };
    list_roots(plan, &roots);
    int64_t budget = plan->policy->limits[LIMIT_HIDE_ENTRIES];
    struct walk walk = { plan, &roots };
    AUTO_FREE char *left = survey_run((struct survey){ guard_entry, &walk, budget }, &roots);
    if (!left)
        return;
    list_take(&plan->notices,
              string_format("the search for files to hide or protect stopped after %" PRId64
                            " entries, in %s. To search on, raise --limit hideEntries=N.",
                            budget, left));

    /* A server must not lift the guards of a grant's top by filling it with files. */
    const struct list *write = &plan->policy->write;
    for (size_t i = 0; i < write->count; i++) {
        for (size_t n = 0; n < COUNT(run_by_host); n++) {
            AUTO_FREE char *path = path_join(write->items[i], run_by_host[n]);
            if (is_live(plan, path))
                freeze(plan, path);
        }
    }
}

static void hide_literals(struct plan *plan, const struct list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (paths->items[i][0] == '/')
            hide_literal(plan, paths->items[i]);
}

static void protect_own_programs(struct plan *plan)
{
    static const char *const names[] = { "bellglass", "bellglass-supervisor", "bellglass-replay" };

    for (size_t i = 0; i < COUNT(names) && plan->policy->write.count > 0; i++) {
        struct error ignored;
        AUTO_FREE char *found = path_program(names[i], &ignored);
        AUTO_FREE char *real = found ? realpath(found, NULL) : NULL;
        if (real && is_live(plan, real)) {
            freeze(plan, real);
            pin_parents(plan, real);
        }
    }
}

bool plan_guards(struct plan *plan, struct error *err)
{
    const struct policy *policy = plan->policy;
    hide_literals(plan, &plan->private_paths);
    hide_literals(plan, &policy->files);
    hide_literals(plan, &policy->hide);
    for (size_t i = 0; i < policy->read.count; i++)
        pin_parents(plan, policy->read.items[i]);
    protect_own_programs(plan);
    guard_by_name(plan);

    for (size_t i = 0; i < plan->hidden.count; i++) {
        if (plan->target && path_within(span_of(plan->target), plan->hidden.items[i])) {
            error_store(err, ERROR_USAGE, "the server %s is itself hidden", plan->target);
            return error_advise(err, "Grant it by name, with --read %s", plan->target);
        }
    }
    return true;
}

struct search {
    const struct plan *plan;
    struct list *planted;
};

static bool note_if_planted(void *context, const struct survey_entry *entry)
{
    const struct search *search = context;
    const struct plan *plan = search->plan;
    if (list_has(&plan->policy->write, entry->path) || list_has(&plan->hidden, entry->path))
        return false;
    struct stat status;
    if (!is_run_by_host(entry->name) || !is_live(plan, entry->path)
        || lstat(entry->path, &status) < 0)
        return true;
    for (size_t i = 0; i < plan->guarded_count; i++)
        if (plan->guarded[i].inode == status.st_ino)
            return false;
    list_add(search->planted, entry->path);
    return false;
}

void plan_find_planted(const struct plan *plan, struct list *planted)
{
    struct search search = { plan, planted };
    struct survey survey = { note_if_planted, &search, plan->policy->limits[LIMIT_HIDE_ENTRIES] };
    free(survey_run(survey, &plan->policy->write));
}
