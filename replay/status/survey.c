#include "replay/status/survey.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/policy/lasting.h"
#include "replay/member.h"
#include "replay/output.h"
#include "replay/policy/change.h"
#include "replay/policy/places.h"
#include "replay/store/catalog.h"
#include "replay/wrap/backlink.h"

#define COMMAND_SHOWN ((size_t)120)

/* A wrapped server keeps its id if its entry is renamed. NULL where it is not wanted. */
static struct server_status *server_for(struct status_survey *survey, const char *name,
                                        const char *id)
{
    AUTO_FREE char *file = places_policy_of(id);
    bool is_wrapped = file && path_is_file(file);
    for (struct server_status *server = survey->servers; server < survey->servers + survey->count;
         server++)
        if (is_wrapped ? server->file && strcmp(server->file, file) == 0
                       : !server->file && strcmp(server->name, name) == 0)
            return server;
    if (survey->names->count > 0 && !list_has(survey->names, name))
        return NULL;
    if (survey->count == SURVEY_SERVERS_MAX) {
        list_unite(&survey->unreadable,
                   "there are more than 1,000 servers; name those that you want");
        return NULL;
    }
    struct server_status *server = ARRAY_PUSH(survey->servers, survey->count);
    *server = (struct server_status){ .name = string_copy(name),
                                      .id = id ? string_copy(id) : NULL,
                                      .file = is_wrapped ? take_string(&file) : NULL,
                                      .refused.since = survey->since };
    return server;
}

static void note_problem(struct server_status *server, const struct error *err)
{
    string_replace(&server->problem, string_copy(err->message));
    string_replace(&server->recovery, string_copy(err->recovery));
}

/* A server that `run` refuses to start leaves no trace, so these are looked at directly. */
static void add_wrapped(struct status_survey *survey, const char *file)
{
    AUTO(client_config_free) struct client_config config = { 0 };
    struct error err = { 0 };
    const struct entry *entry = backlink_find(file, &config, &err);
    const char *base = path_name(file);
    AUTO_FREE char *id = span_copy((struct span){ base, strlen(base) - strlen(".json") });
    const char *dash = strrchr(id, '-');
    AUTO_FREE char *stem = span_copy(span_head(span_of(id), dash ? (size_t)(dash - id) : SIZE_MAX));
    struct server_status *server = server_for(survey, entry ? entry->name : stem, id);
    if (!server)
        return;
    string_replace(&server->config, backlink_read(file));
    server->has_entry = entry;
    server->grants_folder = entry && entry->grants_folder;
    if (!entry)
        error_store_recovery(&err,
                             "If the server is still in use, it is unprotected: wrap it again. If "
                             "not, delete %s.origin beside the policy.",
                             id);
    if (!path_is_file(file)) {
        error_store(&err, ERROR_HOST, "its policy %s is gone", file);
        error_store_recovery(&err, "Unwrap its config, and wrap it again.");
    }
    if (!entry)
        note_problem(server, &err);
}

static char *name_of(const struct scan *scan)
{
    char *name = scan_copy_word(json_member(json_member(scan->header, "labels"), "server"));
    if (name || (name = scan_copy_word(json_member(scan->policy, "interfaceId"))))
        return name;
    AUTO(buffer_free) struct buffer command = { 0 };
    output_append_command(&command, member_list(scan->header, "command"), COMMAND_SHOWN);
    return span_copy(buffer_span(&command));
}

/* A later run shows that the server starts again. */
static void drop_old_exit(struct refusals *refused)
{
    for (size_t i = 0; i < refused->count; i++)
        if (refused->items[i].kind == REFUSAL_EXIT)
            refusals_remove(refused, i--);
}

static bool add_trace(struct status_survey *survey, const char *path, struct error *err)
{
    AUTO(scan_close) struct scan scan = { 0 };
    if (!scan_open(&scan, path, err))
        return false;
    if (json_text_is(json_member(scan.header, "mode"), "exec")
        || json_is_true(json_member(scan.policy, "listOnly")))
        return true;
    AUTO_FREE char *name = name_of(&scan);
    AUTO_FREE char *id = scan_copy_word(json_member(scan.policy, "interfaceId"));
    struct server_status *server = server_for(survey, name, id);
    if (!server)
        return true;
    server->runs++;
    server->last_run = scan.wall;
    drop_old_exit(&server->refused);
    struct scan_listener listener = refusals_listener(&server->refused);
    return scan_run(&scan, &listener, 1, err);
}

static void compare_with_policy(struct server_status *server)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(policy_free) struct policy policy;
    struct error err = { 0 };
    policy_init(&policy);
    if (!policy_add_reference(&policy, server->file, "/", &defects, &err)
        || !defects_none(&defects, &err)) {
        note_problem(server, &err);
        return;
    }
    if (server->has_entry
        && !policy_check_lasting(&policy, server->grants_folder ? NULL : CLIENT_FOLDER, &err))
        note_problem(server, &err);
    for (size_t i = 0; i < server->refused.count; i++) {
        if (change_is_made(&server->refused.items[i], &policy)) {
            refusals_remove(&server->refused, i--);
            server->allowed_since++;
        }
    }
}

static int compare_servers(const void *a, const void *b)
{
    const struct server_status *first = a, *second = b;
    return strcmp(first->name, second->name) ?: strcmp(first->file ?: "", second->file ?: "");
}

/* A live trace's file may be older than its journal. */
static bool is_recent(const struct catalog_entry *trace, int64_t since)
{
    AUTO_FREE char *journal = string_format("%s.journal", trace->path);
    return trace->changed >= since || trace->wall >= since || path_is_file(journal);
}

bool status_survey_take(struct status_survey *survey, const char *folder, struct error *err)
{
    AUTO(list_free) struct list wrapped = { 0 };
    AUTO(catalog_free) struct catalog catalog = { 0 };
    if (!catalog_read(&catalog, folder, err))
        return false;
    backlink_list(&wrapped);
    for (size_t i = 0; i < wrapped.count; i++)
        add_wrapped(survey, wrapped.items[i]);
    for (size_t i = 0; i < catalog.count; i++)
        if (is_recent(&catalog.entries[i], survey->since)
            && !add_trace(survey, catalog.entries[i].path, err))
            list_add(&survey->unreadable, err->message);
    for (size_t i = 0; i < survey->count; i++) {
        if (survey->servers[i].file)
            compare_with_policy(&survey->servers[i]);
        refusals_sort(&survey->servers[i].refused);
    }
    if (survey->count > 1)
        qsort(survey->servers, survey->count, sizeof(*survey->servers), compare_servers);
    return true;
}

void status_survey_free(struct status_survey *survey)
{
    for (size_t i = 0; i < survey->count; i++) {
        struct server_status *server = &survey->servers[i];
        char *texts[] = { server->name,   server->id,      server->file,
                          server->config, server->problem, server->recovery };
        for (size_t k = 0; k < COUNT(texts); k++)
            free(texts[k]);
        refusals_free(&server->refused);
    }
    free(survey->servers);
    list_free(&survey->unreadable);
}
