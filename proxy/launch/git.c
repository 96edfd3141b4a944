/* What git needs beyond the workspace. */
#include "common/disk.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/trail.h"

#include <fnmatch.h>

#define INCLUDES_MAX 4

/* Reads a file of git's that holds one path after `label`, and resolves that path. */
static char *read_pointer(const char *folder, const char *name, const char *label)
{
    AUTO_FREE char *file = path_join(folder, name);
    AUTO(buffer_free) struct buffer text = { 0 };
    if (!disk_read_if_any(file, 8 * KIB, &text) || !span_starts_with(buffer_span(&text), label))
        return NULL;
    AUTO_FREE char *written = span_copy(span_trim(span_skip(buffer_span(&text), strlen(label))));
    AUTO_FREE char *path = path_join(folder, written);
    return disk_real_path(path);
}

/* The workspace may be a stranger's, so its word counts only if the repository points back. */
static void grant_repository(struct plan *plan)
{
    const char *workspace = plan->launch.folder;
    AUTO_FREE char *own = read_pointer(workspace, ".git", "gitdir:");
    AUTO_FREE char *back = own ? read_pointer(own, "gitdir", "") : NULL;
    AUTO_FREE char *expected = path_join(workspace, ".git");
    if (!back || strcmp(back, expected) != 0 || path_within(span_of(own), workspace)
        || list_has(&plan->policy->hide, expected) || list_has(&plan->policy->hide, ".git"))
        return;
    AUTO_FREE char *worktrees = path_parent(own);
    AUTO_FREE char *repository = path_parent(worktrees);
    if (strcmp(path_name(worktrees), "worktrees") == 0 && path_has_entry(repository, "objects"))
        plan_infer(plan, repository, "the repository of this git worktree", false);
}

static bool is_word(struct span text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static struct span unquote(struct span text)
{
    text = span_trim(text);
    struct span quoted = span_skip(text, 1);
    if (span_starts_with(text, "\""))
        span_split(&quoted, '"', &text);
    return text;
}

/* `[include]`, or `[includeIf "gitdir:PATTERN"]`, by which people keep a second address. */
static bool includes(struct span section, const char *folder, const char *repository)
{
    struct span name = section, kind;
    if (!span_split(&section, ' ', &name) || !is_word(name, "[includeIf"))
        return is_word(name, "[include");
    struct span written = unquote(section);
    if (!span_split(&written, ':', &kind) || !span_starts_with(kind, "gitdir"))
        return false;
    AUTO_FREE char *text = span_copy(written);
    bool is_beside = span_starts_with(written, "./");
    AUTO_FREE char *whole = path_expand(is_beside ? folder : "*", is_beside ? text + 2 : text);
    AUTO_FREE char *pattern = string_format("%s%s", whole, span_ends_with(written, "/") ? "*" : "");
    return fnmatch(pattern, repository, span_is(kind, "gitdir/i") ? FNM_CASEFOLD : 0) == 0;
}

/* Copies the lines as they are, so that git reads their quotes and comments as it would have. */
static void copy_identity(const char *file, const char *repository, int includes_left,
                          struct buffer *out)
{
    AUTO_FREE char *folder = path_parent(file);
    AUTO(buffer_free) struct buffer text = { 0 };
    if (!disk_read_if_any(file, MIB, &text))
        return;
    struct span section = span_of("");
    for (struct span line, rest = buffer_span(&text); span_split(&rest, '\n', &line);) {
        line =
            span_trim(span_skip(line, span_starts_with(line, UTF8_MARK) ? strlen(UTF8_MARK) : 0));
        if (span_starts_with(line, "["))
            span_split(&line, ']', &section);
        struct span key = { 0 }, value = line;
        if (!span_split(&value, '=', &key) || span_ends_with(value, "\\"))
            continue;
        key = span_trim(key);
        if (is_word(section, "[user") && (is_word(key, "name") || is_word(key, "email")))
            buffer_format(out, "%.*s\n", (int)line.size, line.data);
        if (is_word(key, "path") && includes_left > 0 && includes(section, folder, repository)) {
            AUTO_FREE char *name = span_copy(unquote(value));
            AUTO_FREE char *included = path_expand(folder, name);
            copy_identity(included, repository, includes_left - 1, out);
        }
    }
}

/* The name and address alone: the rest of a git configuration may hold tokens. */
static void lend_identity(struct plan *plan, const char *repository)
{
    const char *xdg = getenv("XDG_CONFIG_HOME");
    AUTO_FREE char *modern = xdg && xdg[0] == '/' ? path_join(xdg, "git/config")
                                                  : path_join(plan->home, ".config/git/config");
    AUTO_FREE char *classic = path_join(plan->home, ".gitconfig");
    AUTO(buffer_free) struct buffer config = { 0 };
    buffer_append_string(&config, "[user]\n");
    copy_identity(modern, repository, INCLUDES_MAX, &config);
    copy_identity(classic, repository, INCLUDES_MAX, &config);
    launch_add_mount(&plan->launch, MOUNT_FILE, "/etc/gitconfig", buffer_string(&config));
}

void plan_git(struct plan *plan)
{
    if (plan->policy->untrusted)
        return;
    grant_repository(plan);
    const struct list *write = &plan->policy->write;
    for (size_t i = 0; i < write->count; i++) {
        if (strcmp(path_name(write->items[i]), ".git") == 0) {
            lend_identity(plan, write->items[i]);
            return;
        }
    }
}
