#include "replay/wrap/config.h"

#include "common/digest.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"

#include <ctype.h>
#include <poll.h>

#define READS_MAX 20
#define READ_PAUSE_MS 7
#define ID_NAME_BYTES ((size_t)48)

static void read_wrapping(struct entry *entry)
{
    AUTO_FREE char *command = json_copy_text(json_member(entry->object, "command"));
    const struct json *args = json_member(entry->object, "args");
    entry->is_bellglass = command && strcmp(path_name(command), "bellglass") == 0;
    if (!entry->is_bellglass || !json_is(args, JSON_ARRAY)
        || !json_text_is(json_first(args), "run"))
        return;

    AUTO_FREE char *policy = NULL;
    bool has_label = false;
    const struct json *word = json_first(args), *next;
    for (; (next = json_next(args, word)) && !json_text_is(word, "--"); word = next) {
        AUTO_FREE char *value = json_copy_text(next);
        if (!policy && json_text_is(word, "--policy"))
            policy = take_string(&value);
        entry->grants_folder |= (json_text_is(word, "--read") || json_text_is(word, "--write"))
            && json_text_is(next, ".");
        if (!value || !json_text_is(word, "--label"))
            continue;
        has_label |= span_starts_with(span_of(value), "server=");
        if (span_starts_with(span_of(value), "added="))
            string_replace(&entry->added, string_copy(value + strlen("added=")));
    }
    if (has_label && policy && policy[0] == '/' && json_is(next, JSON_STRING)) {
        entry->policy = take_string(&policy);
        entry->command = next;
    }
}

/* Gives whether `place` names an object of servers. */
static bool add_entries(struct client_config *config, const char *place, const char *project)
{
    const struct json *servers = json_at(config->editor.config.root, span_of(place));
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, json_is(servers, JSON_OBJECT) ? servers : NULL) {
        if (config->count > CLIENT_ENTRIES_MAX || !json_is(json_value_of(key), JSON_OBJECT))
            continue;
        AUTO(buffer_free) struct buffer own = { 0 };
        buffer_append_string(&own, place);
        json_pointer_append(&own, json_text(key, &scratch));
        struct entry *entry = ARRAY_PUSH(config->entries, config->count);
        *entry = (struct entry){ .name = json_copy_text(key),
                                 .place = string_copy(buffer_string(&own)),
                                 .project = project ? string_copy(project) : NULL,
                                 .object = json_value_of(key) };
        read_wrapping(entry);
    }
    return json_is(servers, JSON_OBJECT);
}

/* The same names in the home are for every project. */
static char *project_of(const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *home = path_resolve_existing(path_home());
    if (strcmp(path_name(folder), ".vscode") == 0 || strcmp(path_name(folder), ".cursor") == 0)
        string_replace(&folder, path_parent(folder));
    else if (strcmp(path_name(path), ".mcp.json") != 0)
        return NULL;
    return strcmp(folder, home) == 0 ? NULL : take_string(&folder);
}

static bool find_entries(struct client_config *config)
{
    static const char *const places[] = { "/mcpServers", "/servers", "/mcp/servers",
                                          "/mcp.servers" };

    AUTO_FREE char *project = project_of(config->path);
    bool is_config = false;
    for (size_t i = 0; i < COUNT(places); i++)
        is_config |= add_entries(config, places[i], project);

    const struct json *projects = json_member(config->editor.config.root, "projects");
    JSON_EACH (key, json_is(projects, JSON_OBJECT) ? projects : NULL) {
        if (!json_first(json_member(json_value_of(key), "mcpServers")))
            continue;
        AUTO_FREE char *folder = json_copy_text(key);
        AUTO_FREE char *real = folder[0] == '/' ? path_resolve_existing(folder) : NULL;
        AUTO(buffer_free) struct buffer place = { 0 };
        buffer_append_string(&place, "/projects");
        json_pointer_append(&place, span_of(folder));
        buffer_append_string(&place, "/mcpServers");
        add_entries(config, buffer_string(&place), real);
    }
    return is_config || json_is(projects, JSON_OBJECT);
}

bool client_config_parse(struct client_config *config, const char *path, struct span bytes,
                         struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    config->path = string_copy(path);
    buffer_append(&config->bytes, bytes);
    bool is_json = editor_parse(&config->editor, path, bytes, &defects);
    config->editor.config.defects = NULL;
    if (!is_json)
        return defects_none(&defects, err);
    if (!find_entries(config)) {
        error_store(err, ERROR_DEFECTS, "%s has no \"mcpServers\" or \"servers\" object", path);
        return error_advise(err,
                            "Name a client's config, such as .mcp.json, ~/.claude.json or "
                            ".vscode/mcp.json.");
    }
    if (config->count <= CLIENT_ENTRIES_MAX)
        return true;
    error_store(err, ERROR_DEFECTS, "%s has more than %zu servers", path, CLIENT_ENTRIES_MAX);
    return error_advise(err, "Remove those that you no longer use.");
}

bool client_config_load(struct client_config *config, const char *path, struct error *err)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO_FREE char *named = path_parent(path);
    AUTO_FREE char *folder = disk_real_path(named);
    if (!folder || !path_is_file(path)) {
        error_store(err, ERROR_USAGE, "there is no file %s", path);
        return error_advise(err, "Name the client's config file; --help lists the usual ones.");
    }
    AUTO_FREE char *absolute = path_join(folder, path_name(path));
    for (int tries = 1;; tries++) {
        bytes.size = 0;
        if (!io_read_file(absolute, CLIENT_CONFIG_BYTES_MAX, &bytes, err))
            return false;
        if (client_config_parse(config, absolute, buffer_span(&bytes), err))
            return true;
        /* A client that saves in place leaves it cut short for a moment. */
        if (config->editor.config.reader.flaw != JSON_ENDS_EARLY || tries == READS_MAX)
            return false;
        client_config_free(config);
        poll(NULL, 0, READ_PAUSE_MS);
    }
}

void client_config_free(struct client_config *config)
{
    for (struct entry *entry = config->entries; entry < config->entries + config->count; entry++) {
        char *texts[] = { entry->name, entry->place, entry->project, entry->policy, entry->added };
        for (size_t i = 0; i < COUNT(texts); i++)
            free(texts[i]);
    }
    free(config->entries);
    free(config->path);
    buffer_free(&config->bytes);
    editor_free(&config->editor);
    *config = (struct client_config){ 0 };
}

const struct entry *client_config_find(const struct client_config *config, const char *place)
{
    for (size_t i = 0; i < config->count; i++)
        if (strcmp(config->entries[i].place, place) == 0)
            return &config->entries[i];
    return NULL;
}

bool client_config_check_names(const struct client_config *config, const struct list *names,
                               struct error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        struct suggestion suggestion = { .typed = span_of(names->items[i]) };
        size_t at = 0;
        for (; at < config->count && !span_is(suggestion.typed, config->entries[at].name); at++)
            suggestion_offer(&suggestion, config->entries[at].name);
        if (at < config->count)
            continue;
        error_store(err, ERROR_USAGE, "%s has no server \"%s\"", config->path, names->items[i]);
        return suggestion.best ? error_advise(err, "Did you mean \"%s\"?", suggestion.best)
                               : error_advise(err, "`wrap --dry-run` lists its servers.");
    }
    return true;
}

char *entry_id(const struct client_config *config, const struct entry *entry)
{
    AUTO_FREE char *where = string_format("%s#%s", config->path, entry->place);
    struct digest digest = digest_of(span_of(where));
    AUTO_FREE char *name = span_copy(span_head(span_of(entry->name), ID_NAME_BYTES));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '-' || at == name))
            *at = '_';
    return string_format("%s-%.8s", name[0] ? name : "_", digest_format(&digest).hex);
}
