/* `unwrap` restores the entries that `wrap` changed, and says where their data is. */
#include "common/advice.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/command/commands.h"
#include "replay/wrap/backlink.h"
#include "replay/wrap/report.h"
#include "replay/wrap/rewrite.h"
#include "replay/wrap/save.h"

#include <dirent.h>

static bool holds_anything(const char *path)
{
    DIR *folder = disk_open_folder(path);
    bool has_entry = folder && disk_next_entry(folder, path);
    if (folder)
        closedir(folder);
    return has_entry;
}

/* A policy with defects still says most of this. */
static void find_data(struct entry_result *result)
{
    struct error ignored;
    entry_result_load(result, &ignored);
    const struct policy *policy = &result->policy;
    if (!policy->state)
        return;
    AUTO_FREE char *own = path_parent(policy->state);
    AUTO_FREE char *work = path_join(own, "work");
    list_add(&result->data, policy->state);
    if (list_has(&policy->write, work) && holds_anything(work))
        list_add(&result->data, work);
    list_add(&result->notes,
             holds_anything(policy->state) || result->data.count > 1
                 ? "Unwrapped, it uses your own home again, and does not see what it kept there."
                 : "It has kept nothing there. What it wrote in its grants is in place.");

    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *variable = policy->environment.items[i];
        const char *value = strstr(variable, "=" SANDBOX_HOME "/");
        if (value)
            list_take(&result->notes,
                      string_format("To go on with its data, set %.*s to %s%s in the entry's "
                                    "\"env\".",
                                    (int)(value - variable), variable, policy->state,
                                    value + strlen("=" SANDBOX_HOME)));
    }
}

static bool edit(void *places, struct client_config *now, struct buffer *out, struct error *err)
{
    return rewrite_unwrap(now, places, out, err);
}

static bool run_unwrap(struct invocation *invocation, struct error *err)
{
    AUTO(wrap_report_free) struct wrap_report report = { 0 };
    AUTO(list_free) struct list names = { 0 };
    AUTO(list_free) struct list places = { 0 };
    if (!wrap_report_start(&report, invocation, &names, err))
        return false;
    for (size_t i = 0; i < report.config.count; i++) {
        struct entry_result *result = &report.results[i];
        const struct entry *entry = result->entry;
        if (names.count > 0 && !list_has(&names, entry->name))
            continue;
        result->state = entry->policy ? ENTRY_UNWRAPPED : ENTRY_NOT_WRAPPED;
        if (entry->policy) {
            result->file = string_copy(entry->policy);
            list_add(&places, entry->place);
            find_data(result);
        } else {
            result->reason =
                string_copy(entry->is_bellglass ? "`wrap` did not write it" : "it is not wrapped");
        }
    }
    if (!report.is_dry_run
        && !client_config_update(report.config.path, edit, &places, &report.backup, err))
        return false;
    for (size_t i = 0; report.backup && i < report.config.count; i++) {
        const char *file = report.results[i].file;
        AUTO_FREE char *origin = file ? backlink_read(file) : NULL;
        if (origin && strcmp(origin, report.config.path) == 0)
            backlink_remove(file);
    }
    wrap_report_print(&report, invocation_has(invocation, "json"));
    return true;
}

static const struct flag flags[] = {
    { "dry-run", NULL, "Say what would be restored, and write nothing", 0 },
    { "server", "NAME", "Unwrap only this entry", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command unwrap_command = {
    .name = "unwrap",
    .usage = "[OPTIONS] CONFIG",
    .description =
        "Restore the entries that `wrap` changed, and say where each server's data is.\n"
        "Policies, data and traces are kept, so wrapping again goes on where you left off.",
    .example = "bellglass unwrap ~/.claude.json",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_unwrap,
};
