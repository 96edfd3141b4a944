#include "replay/wrap/backlink.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "replay/policy/places.h"

#include <dirent.h>
#include <limits.h>

#define SUFFIX ".origin"

static char *note_of(const char *policy)
{
    struct span path = span_of(policy);
    size_t stem = path.size - (span_ends_with(path, ".json") ? strlen(".json") : 0);
    return string_format("%.*s" SUFFIX, (int)stem, policy);
}

bool backlink_store(const char *policy, const char *config, struct error *err)
{
    AUTO_FREE char *note = note_of(policy);
    AUTO_FREE char *line = string_format("%s\n", config);
    return io_replace_file(note, span_of(line), err);
}

void backlink_remove(const char *policy)
{
    AUTO_FREE char *note = note_of(policy);
    unlink(note);
}

char *backlink_read(const char *policy)
{
    AUTO_FREE char *note = note_of(policy);
    AUTO(buffer_free) struct buffer line = { 0 };
    bool is_read = disk_read_if_any(note, PATH_MAX, &line);
    return is_read && line.size > 1 ? span_copy(span_head(buffer_span(&line), line.size - 1))
                                    : NULL;
}

const struct entry *backlink_find(const char *policy, struct client_config *config,
                                  struct error *err)
{
    AUTO_FREE char *path = backlink_read(policy);
    AUTO_FREE char *real = disk_real_path(policy);
    if (path && !client_config_load(config, path, err))
        return NULL;
    for (size_t i = 0; real && i < config->count; i++) {
        const struct entry *entry = &config->entries[i];
        AUTO_FREE char *its = entry->policy ? disk_real_path(entry->policy) : NULL;
        if (its && strcmp(its, real) == 0)
            return entry;
    }
    error_store(err, ERROR_USAGE, "no entry in %s has this policy any more",
                path ? path : "a config");
    error_store_recovery(err, "Wrap the config again, or give the server's command after --.");
    return NULL;
}

void backlink_list(struct list *policies)
{
    AUTO_FREE char *path = places_policies();
    DIR *folder = disk_open_folder(path);
    for (const struct dirent *item; folder && (item = disk_next_entry(folder, path));)
        if (span_ends_with(span_of(item->d_name), SUFFIX))
            list_take(policies,
                      string_format("%s/%.*s.json", path,
                                    (int)(strlen(item->d_name) - strlen(SUFFIX)), item->d_name));
    if (folder)
        closedir(folder);
    list_sort(policies);
}
