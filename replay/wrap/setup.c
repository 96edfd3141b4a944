#include "replay/wrap/setup.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/policy/change.h"
#include "replay/policy/pin.h"
#include "replay/policy/places.h"
#include "replay/policy/readable.h"
#include "replay/store/catalog.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#define REFUSALS_NOTED_MAX ((size_t)8)

struct setup {
    struct proposal *proposal;
    const struct client_config *config;
    const struct entry *entry;
    const char *file;
    struct pin_entries pins;
};

/* A path goes in as the entry spells it, so that the server finds it through the same links. */
static void write_paths(struct readable *draft, const char *key, const struct list *paths,
                        const struct list *spellings)
{
    AUTO(list_free) struct list spelled = { 0 };
    for (size_t i = 0; i < paths->count; i++) {
        size_t before = spelled.count;
        for (size_t k = 0; k < spellings->count; k++) {
            AUTO_FREE char *real = disk_real_path(spellings->items[k]);
            if (real && strcmp(real, paths->items[i]) == 0)
                list_add(&spelled, spellings->items[k]);
        }
        if (spelled.count == before)
            list_add(&spelled, paths->items[i]);
    }
    readable_list(draft, key, &spelled);
}

static void write_tools(struct readable *draft, const struct pin_entries *pins)
{
    readable_comment(draft,
                     "Delete the lines of tools that you do not want. One that changes is hidden");
    readable_comment(draft,
                     "until you accept the change, with `bellglass policy pin` on this file.");
    readable_open(draft, "tools", '[');
    for (size_t i = 0; i < pins->count; i++) {
        AUTO(buffer_free) struct buffer entry = { 0 };
        policy_append_pinned(&entry, &pins->items[i]);
        readable_source(draft, NULL, buffer_span(&entry));
    }
    readable_close(draft, ']');
}

static bool write_policy(const struct setup *setup, const char *file, struct error *err)
{
    const struct policy *policy = &setup->proposal->policy;
    AUTO(readable_free) struct readable draft = { 0 };
    readable_comment(&draft, "What the server \"%s\" of %s may do.", setup->entry->name,
                     setup->config->path);
    readable_comment(&draft,
                     "This file is yours: `bellglass wrap` never writes it again. A change");
    readable_comment(&draft,
                     "holds from the server's next start. `bellglass status` says what it lacks.");
    readable_open(&draft, NULL, '{');
    readable_string(&draft, "kind", "mcp");
    readable_string(&draft, "interfaceId", policy->interface_id);
    write_tools(&draft, &setup->pins);
    readable_list(&draft, "resources", &policy->resources);
    readable_list(&draft, "prompts", &policy->prompts);
    readable_list(&draft, "clientFeatures", &policy->client_features);
    readable_list(&draft, "environmentKeys", &policy->environment);
    readable_list(&draft, "secretKeys", &policy->secret_keys);
    write_paths(&draft, "read", &policy->read, &policy->spellings);
    write_paths(&draft, "write", &policy->write, &policy->spellings);
    readable_list(&draft, "hide", &policy->hide);
    if (policy->workspace) {
        readable_comment(&draft,
                         "Its working folder. It does not start unless that is granted above.");
        readable_string(&draft, "workspace", policy->workspace);
    }
    readable_comment(&draft, "Its HOME, which it sees as /sandbox/home.");
    readable_string(&draft, "state", policy->state);
    readable_comment(&draft, "Such as \"api.example.com:443\".");
    readable_list(&draft, "hosts", &policy->hosts);
    if (policy->hosts.count == 0)
        readable_source(&draft, "hosts", span_of("[]"));
    readable_integer(&draft, "maxElapsedMs", policy->max_elapsed_ms);
    readable_close(&draft, '}');
    return io_replace_file(file, buffer_span(&draft.text), err);
}

/* The server may have written its state before, so no link in it is followed. */
static bool link_into_home(const char *state, const char *word, struct error *err)
{
    AUTO_FREE char *named = path_expand("/", word);
    AUTO(buffer_free) struct buffer tail = { 0 };
    path_tidy(span_of(word + 1), &tail);
    AUTO_CLOSE int folder = open(state, O_PATH | O_DIRECTORY | O_CLOEXEC);
    errno = 0;
    for (struct span part, rest = span_skip(buffer_span(&tail), 1);
         folder >= 0 && span_split(&rest, '/', &part) && part.size > 0;) {
        AUTO_FREE char *name = span_copy(part);
        struct stat old;
        if (rest.size == 0 && fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0
            && S_ISLNK(old.st_mode))
            unlinkat(folder, name, 0);
        if (rest.size == 0 && symlinkat(named, folder, name) == 0)
            return true;
        if (rest.size == 0)
            break;
        mkdirat(folder, name, 0700);
        AUTO_CLOSE int parent = folder;
        folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    error_store(err, ERROR_USAGE, "its private HOME cannot lead to %s", word);
    return error_advise(err, "Write %s in the entry instead.", named);
}

static bool make_folders(const struct proposal *proposal, struct error *err)
{
    const struct policy *policy = &proposal->policy;
    AUTO_FREE char *backups = places_state("backups");
    bool needs_work = list_has(&policy->write, proposal->work)
        || strcmp(proposal->stage->folder, proposal->work) == 0;
    if (!io_make_folders(policy->state, err) || !io_make_folders(backups, err)
        || (needs_work && !io_make_folders(proposal->work, err)))
        return false;
    for (size_t i = 0; i < proposal->home_links.count; i++)
        if (!link_into_home(policy->state, proposal->home_links.items[i], err))
            return false;
    return true;
}

/* Nothing that it does during this start lasts. */
static bool list_tools(struct setup *setup, const char *trial, const char *traces,
                       struct error *err)
{
    static const char *const fixed[] = { "--allow-tool=*", "--list-only", "--disposable", "--quiet",
                                         "--max-elapsed-ms=30000" };

    const struct proposal *proposal = setup->proposal;
    AUTO(list_free) struct list arguments = { 0 };
    list_take(&arguments, string_format("--policy=%s", trial));
    list_take(&arguments, string_format("--trace-dir=%s", traces));
    for (size_t i = 0; i < COUNT(fixed); i++)
        list_add(&arguments, fixed[i]);
    for (size_t i = 0; i < proposal->listing_flags.count; i++)
        list_add(&arguments, proposal->listing_flags.items[i]);
    stage_add_command(proposal->stage, &arguments);

    AUTO(stage_leave) struct stage_visit visit = { 0 };
    if (!stage_enter(proposal->stage, &visit, err))
        return false;
    if (policy_pin_afresh(setup->file, &arguments, &setup->pins, err))
        return true;
    return error_advise(err,
                        "Its stderr is above. Add what it needs with --server and --read, --write, "
                        "--allow-host or --env.%s",
                        proposal->flags.count > 0 ? " Run this in a project that it can serve."
                                                  : "");
}

static void note_offers(void *policy, const struct scan *scan, const struct trace_record *record)
{
    const struct json *offers = json_member(json_member(scan->message, "result"), "capabilities");
    if (!json_text_is(json_member(record->fields, "from"), "server"))
        return;
    if (json_is(json_member(offers, "resources"), JSON_OBJECT))
        list_unite(&((struct policy *)policy)->resources, "*");
    if (json_is(json_member(offers, "prompts"), JSON_OBJECT))
        list_unite(&((struct policy *)policy)->prompts, "*");
}

static void note_old_data(struct proposal *proposal, const char *old)
{
    AUTO_FREE char *new = path_join(proposal->policy.state, proposal->known->data_file);
    if (!path_is_file(old))
        return;
    AUTO(buffer_free) struct buffer note = { 0 };
    buffer_append_string(&note, "It has kept data elsewhere until now. To carry that over: cp ");
    text_append_shell_word(&note, span_of(old));
    buffer_append_byte(&note, ' ');
    text_append_shell_word(&note, span_of(new));
    list_unite(&proposal->notes, buffer_string(&note));
}

static void find_old_data(struct proposal *proposal, const struct json *header)
{
    const struct known_server *known = proposal->known;
    if (!known || !known->data_variable
        || list_has(&proposal->policy.environment, known->data_variable))
        return;
    const struct word *relative = stage_variable(proposal->stage, known->data_variable);
    AUTO_FREE char *code = scan_copy_word(json_member(json_member(header, "target"), "path"));
    AUTO_FREE char *folder = path_parent(code ? code : "/");
    AUTO_FREE char *beside = path_join(folder, relative ? relative->value : known->data_file);
    note_old_data(proposal, beside);

    AUTO_FREE char *pattern = path_join(path_home(), known->data_in_home);
    glob_t found;
    if (!json_member(header, "package") || glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        note_old_data(proposal, found.gl_pathv[i]);
    globfree(&found);
}

static bool study_start(struct setup *setup, const char *traces, struct error *err)
{
    struct proposal *proposal = setup->proposal;
    AUTO(list_free) struct list latest = { 0 };
    AUTO(scan_close) struct scan scan = { 0 };
    AUTO(refusals_free) struct refusals refused = { 0 };
    struct scan_listener listeners[] = { { &proposal->policy, note_offers, NULL },
                                         refusals_listener(&refused) };
    if (!catalog_find("latest", traces, &latest, err) || !scan_open(&scan, latest.items[0], err)
        || !scan_run(&scan, listeners, COUNT(listeners), err))
        return false;
    find_old_data(proposal, scan.header);
    refusals_sort(&refused);
    for (size_t i = 0; i < size_min(refused.count, REFUSALS_NOTED_MAX); i++) {
        AUTO(buffer_free) struct buffer note = { 0 };
        buffer_append_string(&note, "At its start, ");
        change_describe_refusal(&refused.items[i], &note);
        buffer_append_string(&note, ". If it needs that, ");
        change_describe(&refused.items[i], setup->file, &note);
        list_add(&proposal->notes, buffer_string(&note));
    }
    return true;
}

/* The trial has another name, so that a run that is cut short leaves no policy without tools. */
bool setup_policy(struct proposal *proposal, const struct client_config *config,
                  const struct entry *entry, const char *file, struct error *err)
{
    struct setup setup = { proposal, config, entry, file, { 0 } };
    AUTO_FREE char *trial = string_format("%s.trial", file);
    AUTO_FREE char *traces = places_state("listings");
    bool is_done = make_folders(proposal, err) && write_policy(&setup, trial, err)
        && list_tools(&setup, trial, traces, err) && study_start(&setup, traces, err)
        && write_policy(&setup, file, err);
    unlink(trial);
    pin_entries_free(&setup.pins);
    if (!is_done) {
        AUTO_FREE char *own = path_parent(proposal->work);
        rmdir(proposal->work);
        rmdir(proposal->policy.state);
        rmdir(own);
    }
    return is_done;
}
