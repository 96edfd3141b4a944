#include "replay/init/places.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/tree.h"

#include <sys/stat.h>

/* What is read ends up in an oracle, so it should be short and meant for reading. */
#define FILE_SIZE_MAX ((off_t)64 * 1024)
#define FILE_ENDINGS ".txt,.md"
#define DULL_FOLDERS "node_modules,build,dist,target,vendor,venv,runs,scores,baseline"

static char *find_base(const struct init_entry *entry)
{
    const struct list *arguments = &entry->policy->target_args;
    for (size_t i = 0; i < arguments->count; i++) {
        AUTO_FREE char *joined = path_join(entry->root, arguments->items[i]);
        AUTO_FREE char *path = path_resolve_existing(joined);
        if (path_is_folder(path) && path_within(span_of(path), entry->root))
            return take_string(&path);
    }
    return string_copy(entry->root);
}

static bool ends_with_any(const char *name, const char *endings)
{
    for (struct span rest = span_of(endings), ending; span_split(&rest, ',', &ending);)
        if (span_equals(span_skip(span_of(name), strlen(name) - ending.size), ending))
            return true;
    return false;
}

struct init_places init_find_places(const struct init_entry *entry, const char *own)
{
    struct init_places places = { 0 };
    AUTO_FREE char *base = find_base(entry);
    AUTO(list_free) struct list names = { 0 };
    if (!entry->policy->no_workspace)
        tree_names(base, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *path = path_join(base, name);
        struct stat status;
        if (name[0] == '.' || !init_name_is_plain(span_of(name)) || !disk_lstat(path, &status)
            || list_matches(&entry->policy->hide, span_of(name))
            || list_has(&entry->policy->hide, path) || path_within(span_of(own), path))
            continue;
        if (!places.file && S_ISREG(status.st_mode) && status.st_size <= FILE_SIZE_MAX
            && ends_with_any(name, FILE_ENDINGS))
            places.file = string_copy(name);
        if (!places.folder && S_ISDIR(status.st_mode) && !ends_with_any(name, DULL_FOLDERS))
            places.folder = string_copy(name);
    }
    return places;
}

void init_places_free(struct init_places *places)
{
    free(places->folder);
    free(places->file);
}
