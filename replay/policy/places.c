#include "replay/policy/places.h"

#include "common/advice.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/policy.h"

#define ID_BYTES_MAX ((size_t)100)

char *places_policies(void)
{
    AUTO_FREE char *folder = path_xdg("XDG_CONFIG_HOME", ".config");
    return path_join(folder, "servers");
}

char *places_policy_of(const char *id)
{
    if (!id || !id[0] || strchr(id, '/') || strlen(id) > ID_BYTES_MAX)
        return NULL;
    AUTO_FREE char *folder = places_policies();
    return string_format("%s/%s.json", folder, id);
}

char *places_state(const char *name)
{
    AUTO_FREE char *folder = path_xdg("XDG_STATE_HOME", ".local/state");
    return path_join(folder, name);
}

char *places_of_server(const char *id, const char *part)
{
    AUTO_FREE char *servers = places_state("servers");
    AUTO_FREE char *path = string_format("%s/%s/%s", servers, id, part);
    return path_resolve_existing(path);
}

bool places_is_secret_name(struct span name)
{
    static struct policy usual;
    if (!usual.hide.count)
        policy_init(&usual);
    return list_matches(&usual.hide, name);
}

static void list_own(struct list *folders)
{
    list_take(folders, path_xdg("XDG_CONFIG_HOME", ".config"));
    list_take(folders, path_xdg("XDG_CACHE_HOME", ".cache"));
    list_take(folders, places_state("traces"));
    list_take(folders, places_state("backups"));
    for (size_t i = 0; i < folders->count; i++)
        string_replace(&folders->items[i], path_resolve_existing(folders->items[i]));
}

static bool meets_own(const char *path, bool or_holds)
{
    AUTO(list_free) struct list own = { 0 };
    list_own(&own);
    for (size_t i = 0; i < own.count; i++)
        if (path_within(span_of(path), own.items[i])
            || (or_holds && path_within(span_of(own.items[i]), path)))
            return true;
    return false;
}

bool places_is_own(const char *path)
{
    return meets_own(path, false);
}

const char *places_objection(const char *path)
{
    for (struct span name, rest = span_of(path); span_split(&rest, '/', &name);)
        if (places_is_secret_name(name))
            return "usually holds credentials";
    if (advice_is_too_broad_here(path))
        return "is a home or a shared folder, or holds one";
    return meets_own(path, true) ? "has bellglass's own files" : NULL;
}

bool places_match(struct span text, const char *const *patterns)
{
    while (*patterns && !span_matches(text, *patterns))
        patterns++;
    return *patterns;
}

const char *places_past_option(const char *word)
{
    const char *equals = word[0] == '-' ? strchr(word, '=') : NULL;
    return equals ? equals + 1 : word;
}
