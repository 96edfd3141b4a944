/* What lies in a wrapped server's grants, and is not for it. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/privacy.h"
#include "replay/policy/places.h"
#include "replay/wrap/proposal.h"

#define TOKEN_SIZE_MIN ((size_t)12)

static bool has_long_value(const struct json *object)
{
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL) {
        struct span value = json_source(json_value_of(key));
        if (value.size >= TOKEN_SIZE_MIN && !span_starts_with(value, "\"/")
            && !span_contains(value, span_of("${")))
            return true;
    }
    return false;
}

static bool has_token_argument(const struct json *args)
{
    AUTO_FREE char *before = NULL;
    JSON_EACH (item, json_is(args, JSON_ARRAY) ? args : NULL) {
        AUTO_FREE char *word = json_copy_text(item);
        if (word && privacy_find_token(before ? before : "", word).size > 0)
            return true;
        string_replace(&before, take_string(&word));
    }
    return false;
}

static bool holds_tokens(const struct client_config *config)
{
    for (size_t i = 0; i < config->count; i++) {
        const struct json *entry = config->entries[i].object;
        if (has_long_value(json_member(entry, "env"))
            || has_long_value(json_member(entry, "headers"))
            || has_token_argument(json_member(entry, "args")))
            return true;
    }
    return false;
}

static bool is_shown(const struct policy *policy, const char *path)
{
    return path && (path_within_any(&policy->read, path) || path_within_any(&policy->write, path));
}

/* People use several clients, in the home as in a project. */
static void hide_configs_in(struct policy *policy, const char *folder)
{
    static const char *const names[] = {
        ".mcp.json",
        ".claude.json",
        ".cursor/mcp.json",
        ".vscode/mcp.json",
        ".vscode/settings.json",
        ".config/Claude/claude_desktop_config.json",
        ".config/Code/User/mcp.json",
        ".config/Code/User/settings.json",
    };

    for (size_t i = 0; i < COUNT(names); i++) {
        AUTO_FREE char *path = path_join(folder, names[i]);
        AUTO_FREE char *real = disk_real_path(path);
        AUTO(client_config_free) struct client_config config = { 0 };
        AUTO(disk_check_error) struct error ignored = { 0 };
        if (is_shown(policy, real) && client_config_load(&config, real, &ignored)
            && holds_tokens(&config))
            list_unite(&policy->hide, real);
    }
}

static void hide_tokens(struct proposal *proposal, const struct client_config *config)
{
    struct policy *policy = &proposal->policy;
    AUTO_FREE char *real = holds_tokens(config) ? disk_real_path(config->path) : NULL;
    const char *files[] = { real, proposal->stage->variable_file };
    for (size_t i = 0; i < COUNT(files); i++)
        if (is_shown(policy, files[i]))
            list_unite(&policy->hide, files[i]);
    hide_configs_in(policy, path_home());
    for (size_t i = 0; i < policy->read.count; i++)
        hide_configs_in(policy, policy->read.items[i]);
    for (size_t i = 0; i < policy->write.count; i++)
        hide_configs_in(policy, policy->write.items[i]);
}

void proposal_hide(struct proposal *proposal, const struct client_config *config)
{
    hide_tokens(proposal, config);

    /* No folder can be both hidden and granted, so a client in the home grants nothing. */
    bool follows = proposal->flags.count > 0;
    if (follows) {
        list_add(&proposal->flags, "--hide");
        list_take(&proposal->flags, path_resolve_existing(path_home()));
    }

    /* Neither a broad grant nor a client in ~/.config may let it rewrite policies. */
    char *own[] = { places_policies(), places_state("backups") };
    for (size_t i = 0; i < COUNT(own); i++) {
        AUTO_FREE char *path = path_resolve_existing(own[i]);
        if (follows || is_shown(&proposal->policy, path))
            list_unite(&proposal->policy.hide, path);
        free(own[i]);
    }
}
