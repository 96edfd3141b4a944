/* `wrap` gives each entry of a client's config a policy, and puts `run` around it. */
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/lasting.h"
#include "common/privacy.h"
#include "common/trace/store.h"
#include "replay/command/commands.h"
#include "replay/output.h"
#include "replay/policy/places.h"
#include "replay/wrap/backlink.h"
#include "replay/wrap/report.h"
#include "replay/wrap/rewrite.h"
#include "replay/wrap/save.h"
#include "replay/wrap/setup.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

struct wrap {
    struct wrap_report report;
    struct list names;
    struct policy given;
    bool has_grants; /* Among the flags. */
    bool read_only;
    char *program;
    int lock;
};

static void wrap_free(struct wrap *wrap)
{
    wrap_report_free(&wrap->report);
    list_free(&wrap->names);
    policy_free(&wrap->given);
    free(wrap->program);
    close_fd(&wrap->lock);
}

/* A link on PATH, such as a package manager keeps, outlasts the path of one version. */
static char *find_own_program(struct error *err)
{
    AUTO_FREE char *found = path_program("bellglass", err);
    AUTO_FREE char *real = found ? disk_real_path(found) : NULL;
    const char *search_path = getenv("PATH");
    for (struct span part, rest = span_of(search_path ? search_path : "");
         real && span_split(&rest, ':', &part);) {
        AUTO_FREE char *named = string_format("%.*s/bellglass", (int)part.size, part.data);
        AUTO_FREE char *its = named[0] == '/' ? disk_real_path(named) : NULL;
        if (its && strcmp(its, real) == 0)
            return take_string(&named);
    }
    return real ? take_string(&real) : take_string(&found);
}

/* A client may not have the shell's variables, and `status` must find the traces. */
static void fix_trace_folder(const struct stage *stage, struct list *flags)
{
    if (!getenv("XDG_STATE_HOME") && !stage_variable(stage, "XDG_STATE_HOME")
        && !stage_variable(stage, "HOME"))
        return;
    list_add(flags, "--trace-dir");
    list_take(flags, trace_default_folder());
}

static bool keep_policy(const struct wrap *wrap, struct entry_result *result,
                        const struct proposal *proposal, struct error *err)
{
    if (wrap->has_grants) {
        error_store(err, ERROR_USAGE, "it has a policy already, which flags do not change");
        return error_advise(err, "Add the grants to that file.");
    }
    if (!entry_result_load(result, err)
        || !policy_check_lasting(&result->policy, proposal->follows_folder ? NULL : CLIENT_FOLDER,
                                 err))
        return false;
    if (result->state == ENTRY_WRAPPED)
        list_add(&result->notes, "Its earlier policy is kept as it is. Delete it for a new one.");
    proposal_note_lacking(proposal, &result->policy, &result->notes);
    return true;
}

static bool make_policy(const struct wrap *wrap, struct entry_result *result,
                        struct proposal *proposal, struct error *err)
{
    if (wrap->report.is_dry_run) {
        result->policy = proposal->policy;
        proposal->policy = (struct policy){ 0 };
    } else {
        output_warn("starting %s, confined, to list its tools", result->entry->name);
        if (!setup_policy(proposal, &wrap->report.config, result->entry, result->file, err)
            || !entry_result_load(result, err))
            return false;
    }
    for (size_t i = 0; i < proposal->notes.count; i++)
        list_add(&result->notes, proposal->notes.items[i]);
    return true;
}

static bool check_wrapped(const struct entry_result *result, struct error *err)
{
    AUTO_FREE char *program = json_copy_text(json_member(result->entry->object, "command"));
    bool has_program = program[0] != '/' || path_is_file(program);
    if (has_program && path_is_file(result->file))
        return true;
    error_store(err, ERROR_HOST, "it is wrapped, but %s is gone",
                has_program ? result->file : program);
    return error_advise(err, "Run `bellglass unwrap` on this file, and then wrap it again.");
}

static bool prepare(const struct wrap *wrap, struct entry_result *result, struct error *err)
{
    const struct client_config *config = &wrap->report.config;
    const struct entry *entry = result->entry;
    AUTO_FREE char *id = entry_id(config, entry);
    AUTO_FREE char *spare = places_of_server(id, "work");
    AUTO(stage_free) struct stage stage = { 0 };
    AUTO(proposal_free)
    struct proposal proposal = { .stage = &stage,
                                 .given = &wrap->given,
                                 .read_only = wrap->read_only };
    result->state = entry->policy ? ENTRY_ALREADY_WRAPPED : ENTRY_WRAPPED;
    result->file = entry->policy ? string_copy(entry->policy) : places_policy_of(id);
    bool has_policy = path_is_file(result->file);
    if ((entry->policy && !check_wrapped(result, err))
        || !stage_read(&stage, config, entry, spare, err))
        return false;

    /* A policy that exists has the user's answer on a path that needs one. */
    if (!proposal_make(&proposal, config, id, err)) {
        if (!has_policy)
            return false;
        list_take(&result->notes,
                  string_format("Check that the policy is right: %s.", err->message));
    }
    if (!(has_policy ? keep_policy(wrap, result, &proposal, err)
                     : make_policy(wrap, result, &proposal, err)))
        return false;
    result->flags = proposal.flags;
    proposal.flags = (struct list){ 0 };
    fix_trace_folder(&stage, &result->flags);
    result->search_path = stage_search_path(&stage);
    return true;
}

/* A stranger's config can give any program that name. */
static void check_program(const struct wrap *wrap, struct entry_result *result)
{
    AUTO_FREE char *command = json_copy_text(json_member(result->entry->object, "command"));
    AUTO_FREE char *its = command[0] == '/' ? disk_real_path(command) : NULL;
    AUTO_FREE char *own = disk_real_path(wrap->program);
    if (!(its && own && strcmp(its, own) == 0))
        list_take(
            &result->notes,
            string_format("Its command is %s, and this bellglass is %s. Check that it is one.",
                          command, wrap->program));
    if (!result->entry->policy)
        list_add(&result->notes, "`wrap` did not write it, and has not checked its grants.");
}

static int consider(const struct wrap *wrap, struct entry_result *result)
{
    const struct entry *entry = result->entry;
    const char *obstacle = known_obstacle(entry);
    struct error err = { 0 };
    if (wrap->names.count > 0 && !list_has(&wrap->names, entry->name))
        return EXIT_DONE;
    if (entry->is_bellglass)
        check_program(wrap, result);
    if (entry->is_bellglass && !entry->policy) {
        result->state = ENTRY_ALREADY_WRAPPED;
    } else if (obstacle) {
        result->state = ENTRY_UNPROTECTED;
        result->reason = string_copy(obstacle);
    } else if (!prepare(wrap, result, &err)) {
        entry_result_fail(result, &err);
        if (result->file && !path_is_file(result->file))
            string_replace(&result->file, NULL);
        return err.kind == ERROR_HOST ? EXIT_HOST : EXIT_GATE_FAILED;
    }
    return EXIT_DONE;
}

/* Listing takes a while, so the file is read afresh, and an entry that has changed is left. */
static bool edit(void *context, struct client_config *now, struct buffer *out, struct error *err)
{
    const struct wrap *wrap = context;
    for (size_t i = 0; i < wrap->report.config.count; i++) {
        struct entry_result *result = &wrap->report.results[i];
        if (result->state != ENTRY_WRAPPED)
            continue;
        const struct entry *entry = client_config_find(now, result->entry->place);
        if (entry && json_same(entry->object, result->entry->object)) {
            rewrite_wrap(now, entry,
                         &(struct wrapping){ wrap->program, result->file, &result->flags,
                                             result->search_path });
        } else {
            error_store(err, ERROR_HOST, "the entry changed meanwhile");
            error_store_recovery(err, "Run this again.");
            entry_result_fail(result, err);
        }
    }
    editor_write(&now->editor, out);
    return true;
}

static bool save(struct wrap *wrap, struct invocation *invocation, struct error *err)
{
    struct wrap_report *report = &wrap->report;
    if (!client_config_update(report->config.path, edit, wrap, &report->backup, err))
        return false;
    for (size_t i = 0; i < report->config.count; i++) {
        const struct entry_result *result = &report->results[i];
        if (result->state == ENTRY_FAILED && invocation->status == EXIT_DONE)
            invocation->status = EXIT_HOST;
        if (result->state == ENTRY_WRAPPED
            && !backlink_store(result->file, report->config.path, err))
            return false;
    }
    return true;
}

static bool take_turn(struct wrap *wrap, struct error *err)
{
    AUTO_FREE char *folder = places_policies();
    if (!io_make_folders(folder, err))
        return error_advise(err, "Set XDG_CONFIG_HOME to a folder that you may write.");
    wrap->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (wrap->lock >= 0 && TEMP_FAILURE_RETRY(flock(wrap->lock, LOCK_EX)) == 0)
        || error_errno(err, "cannot lock %s", folder);
}

static bool read_options(struct wrap *wrap, struct invocation *invocation, struct error *err)
{
    const struct policy *given = &wrap->given;
    if (!policy_add_invocation(&wrap->given, invocation, err))
        return false;
    for (size_t i = 0; i < given->environment.count; i++) {
        const char *variable = given->environment.items[i];
        if (!privacy_is_secret_setting(variable))
            continue;
        error_store(err, ERROR_USAGE, "the value of %.*s looks secret, and a policy holds none",
                    (int)strcspn(variable, "="), variable);
        return error_advise(err, "Put it in the entry's \"env\", and leave out this --env.");
    }
    wrap->read_only = invocation_has(invocation, "read-only");
    wrap->has_grants =
        given->read.count + given->write.count + given->hosts.count + given->environment.count > 0;
    if (!wrap->has_grants || invocation_has(invocation, "server"))
        return true;
    error_store(err, ERROR_USAGE, "a grant would go to every server in the file");
    return error_advise(err, "Name the one that it is for, with --server NAME.");
}

static bool run_wrap(struct invocation *invocation, struct error *err)
{
    AUTO(wrap_free) struct wrap wrap = { .lock = -1 };
    struct wrap_report *report = &wrap.report;
    policy_init(&wrap.given);
    wrap.program = find_own_program(err);
    if (!wrap.program && invocation_has(invocation, "dry-run"))
        wrap.program = string_copy("bellglass"); /* It is neither started nor written. */
    if (!wrap.program || !read_options(&wrap, invocation, err)
        || (!invocation_has(invocation, "dry-run") && !take_turn(&wrap, err))
        || !wrap_report_start(report, invocation, &wrap.names, err))
        return false;
    for (size_t i = 0; i < report->config.count; i++) {
        int status = consider(&wrap, &report->results[i]);
        invocation->status = status > invocation->status ? status : invocation->status;
    }
    if (!report->is_dry_run && !save(&wrap, invocation, err))
        return false;
    wrap_report_print(report, invocation_has(invocation, "json"));
    return true;
}

static const struct flag *grant_flag(size_t index)
{
    static const char *const names[] = { "read", "write", "allow-host", "env" };
    const struct flag *flag = NULL;
    for (size_t i = 0; index < COUNT(names) && (flag = policy_flag(i)); i++)
        if (strcmp(flag->name, names[index]) == 0)
            break;
    return flag;
}

static const struct flag flags[] = {
    { "dry-run", NULL, "Show the grants; start nothing and write nothing", 0 },
    { "read-only", NULL, "Let servers read the paths that they name, but not change them", 0 },
    { "server", "NAME", "Wrap only this entry; the options of `run` below need it", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command wrap_command = {
    .name = "wrap",
    .usage = "[OPTIONS] CONFIG",
    .description =
        "Put `bellglass run` around each stdio server in a client's config, with a policy of its\n"
        "own: the paths and variables that its entry names, and its tools, pinned. It prints each\n"
        "grant. A server that cannot be wrapped is left as it was, and the exit status is 1 or "
        "12.\n\n"
        "  Claude Code      ~/.claude.json, .mcp.json\n"
        "  Claude Desktop   ~/.config/Claude/claude_desktop_config.json\n"
        "  Cursor           ~/.cursor/mcp.json, .cursor/mcp.json\n"
        "  VS Code          ~/.config/Code/User/mcp.json, .vscode/mcp.json, settings.json",
    .example = "bellglass wrap --dry-run ~/.claude.json",
    .flags = flags,
    .more_flags = grant_flag,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_wrap,
};
