#include "proxy/launch/planted.h"

#include "common/disk.h"
#include "common/memory.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/survey.h"

#include <sys/stat.h>

/* clang-format off */
const char *const planted_names[] = {
    /* git */
    ".git", ".gitconfig", ".gitmodules",
    /* Shells */
    ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
    ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".envrc", "config.fish",
    /* MCP clients */
    ".mcp.json", "mcp.json", "mcp_config.json", "claude_desktop_config.json", ".claude.json",
    ".claude", ".cursor", ".codex", ".gemini", ".vscode", ".zed", ".idea",
    NULL,
};
/* clang-format on */

struct search {
    const struct plan *plan;
    struct list *planted;
    char *unsearched;
};

bool planted_is_name(const char *name)
{
    for (const char *const *known = planted_names; *known; known++)
        if (name[0] == (*known)[0] && strcmp(name, *known) == 0)
            return true;
    return false;
}

/* Through links, so that one which led nowhere and now leads to a file counts as new. */
static uint64_t inode_behind(const char *path)
{
    struct stat status;
    return disk_stat(path, &status) ? status.st_ino : 0;
}

void planted_note_existing(struct plan *plan, const char *path)
{
    *ARRAY_PUSH(plan->guarded, plan->guarded_count) =
        (struct guarded_entry){ string_copy(path), inode_behind(path) };
}

static bool was_there(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->guarded_count; i++)
        if (strcmp(plan->guarded[i].path, path) == 0)
            return plan->guarded[i].inode == inode_behind(path);
    return false;
}

static bool note_if_new(void *context, const struct survey_entry *entry)
{
    const struct search *search = context;
    const struct plan *plan = search->plan;
    if (!planted_is_name(entry->name) || !plan_is_live(plan, entry->path))
        return !list_has(&plan->policy->write, entry->path) && !plan_hides(plan, entry->path);
    if (!was_there(plan, entry->path))
        list_unite(search->planted, entry->path);
    return false;
}

static void note_unsearched(void *context, const char *folder)
{
    struct search *search = context;
    if (!search->unsearched)
        search->unsearched = string_copy(folder);
}

char *planted_find(const struct plan *plan, struct list *planted)
{
    const struct list *grants = &plan->policy->write;
    struct search search = { plan, planted, NULL };
    struct survey survey = { note_if_new, note_unsearched, &search,
                             plan->policy->limits[LIMIT_HIDE_ENTRIES] };
    AUTO_FREE char *left = survey_run(survey, grants);
    if (left) {
        note_unsearched(&search, left);
        survey_tops(survey, grants);
    }
    return search.unsearched;
}
