#include "common/advice.h"

#include "common/disk.h"
#include "common/host.h"
#include "common/memory.h"
#include "common/path.h"

#include <sys/stat.h>

#define REMEMBERED_MAX ((size_t)256)

bool advice_is_too_broad_here(const char *path)
{
    AUTO_FREE char *home = path_resolve_existing(path_home());
    return place_is_too_broad(home, path);
}

bool advice_exists(const char *path)
{
    struct stat status;
    return disk_stat(path, &status);
}

bool advice_is_grantable(const char *path)
{
    struct span text = span_of(path);
    bool is_own = span_is(text, "/") || path_within(text, "/proc") || path_within(text, PLACE_OWN)
        || (path_within(text, "/dev") && !span_starts_with(text, "/dev/shm/"));
    return !is_own && (path_is_file(path) || path_is_folder(path));
}

char *advice_for_write(struct span target, char **unmade)
{
    AUTO_FREE char *path = span_copy(target);
    AUTO_FREE char *missing = NULL;
    while (!advice_exists(path) && strcmp(path, "/") != 0 && strcmp(path, ".") != 0) {
        string_replace(&missing, take_string(&path));
        path = path_parent(missing);
    }
    bool is_broad = advice_is_too_broad_here(path);
    if (is_broad && missing && !path_within(span_of(missing), PLACE_OWN))
        string_replace(unmade, take_string(&missing));

    AUTO_FREE char *named_cache = path_xdg("XDG_CACHE_HOME", ".cache");
    AUTO_FREE char *cache = path_resolve_existing(named_cache);
    bool helps = !is_broad && advice_is_grantable(path) && !path_within(span_of(path), cache);
    return helps ? take_string(&path) : NULL;
}

char *advice_tree_of(const char *path, const char *name)
{
    AUTO_FREE char *part = string_format("/%s/", name);
    const char *found = strstr(path, part);
    size_t size = found ? (size_t)(found - path) + strlen(part) - 1 : strlen(path);
    return span_copy((struct span){ path, size });
}

const char *advice_remember(struct list *list, struct span text)
{
    AUTO_FREE char *item = span_copy(text);
    if (list_has(list, item))
        return NULL;
    if (list->count < REMEMBERED_MAX) {
        list_take(list, take_string(&item));
    } else {
        free(list->items[0]);
        memmove(list->items, list->items + 1, (list->count - 1) * sizeof(*list->items));
        list->items[list->count - 1] = take_string(&item);
    }
    return list->items[list->count - 1];
}

void advice_note_stand_in(struct list *stand_ins, struct span address, struct span name)
{
    if (address.size == 0 || address.size > HOST_NAME_SIZE || name.size > HOST_NAME_SIZE)
        return;
    AUTO_FREE char *pair =
        string_format("%.*s:%.*s", (int)address.size, address.data, (int)name.size, name.data);
    advice_remember(stand_ins, span_of(pair));
}

/* A look-up has no port, so the usual one is a guess. */
char *advice_for_host(const struct list *stand_ins, struct span target)
{
    AUTO_FREE char *text = span_copy(target);
    size_t host_size = strcspn(text, ":");
    if (!text[host_size])
        string_replace(&text, string_format("%s:443", text));
    for (size_t i = 0; i < stand_ins->count; i++) {
        const char *pair = stand_ins->items[i];
        if (strncmp(pair, text, host_size + 1) == 0) {
            string_replace(&text, string_format("%s%s", pair + host_size + 1, text + host_size));
            break;
        }
    }
    struct host_rule rule;
    return host_rule_parse(text, &rule) && rule.kind != HOST_PATTERN ? take_string(&text) : NULL;
}
