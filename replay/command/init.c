/* `init` drafts an evaluation from a server or from a trace. */
#include "common/disk.h"
#include "common/mask/secrets.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/places.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/init/choose.h"
#include "replay/init/listing.h"
#include "replay/init/places.h"
#include "replay/init/recorded.h"
#include "replay/init/rehearsal.h"
#include "replay/init/summary.h"
#include "replay/rerun/terms.h"
#include "replay/store/catalog.h"

#include <stdio.h>

struct init {
    const struct invocation *invocation;
    struct policy policy;
    struct list wanted; /* Each --allow-tool. */
    char *here;
    char *root;
    struct destination destination;
    struct init_plan plan;
    struct list review;
    struct init_document document;
    bool needs_trust;
};

static void init_free(struct init *init)
{
    policy_free(&init->policy);
    list_free(&init->wanted);
    free(init->here);
    free(init->root);
    destination_close(&init->destination);
    init_plan_free(&init->plan);
    list_free(&init->review);
}

/* A policy for daily use may keep the user's own data in its state, and see no project. */
static void fit_policy_to_trials(struct init *init)
{
    struct policy *policy = &init->policy;
    policy->no_workspace = invocation_has(init->invocation, "no-workspace");
    policy->list_only = policy->disposable = false;
    if (policy->state && !invocation_has(init->invocation, "state")
        && !path_within(span_of(policy->state), init->root))
        free(take_string(&policy->state));
}

static bool find_root(struct init *init, struct error *err)
{
    AUTO_FREE char *home = path_resolve_existing(path_home());
    const char *root = init->policy.workspace ?: init->here;
    const char *objection = place_objection(home, root);
    if (objection && invocation_has(init->invocation, "no-workspace")) {
        root = init->destination.folder;
        objection = place_objection(home, root);
    }
    init->root = string_copy(root);
    if (!objection)
        return true;
    error_store(err, ERROR_USAGE, "%s cannot be the project: it %s", root, objection);
    return error_advise(err, "Go to the server's project, or name it with --workspace DIR.");
}

/* The file names a secret and `eval` takes it from its environment, so that must have it now. */
static bool keep_secrets_out(const struct policy *policy, struct error *err)
{
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *variable = policy->environment.items[i];
        if (!init_variable_is_secret(policy, variable))
            continue;
        AUTO_FREE char *name = span_copy((struct span){ variable, strcspn(variable, "=") });
        if (strchr(variable, '='))
            setenv(name, strchr(variable, '=') + 1, 1);
        const char *value = getenv(name) ?: "";
        for (size_t j = 0; strlen(value) >= SECRET_SIZE_MIN && j < policy->target_args.count; j++) {
            if (strstr(policy->target_args.items[j], value)) {
                error_store(err, ERROR_USAGE, "the command holds the value of %s", name);
                return error_advise(err,
                                    "The command is written into the evaluation, so give "
                                    "the server its secret only in the variable.");
            }
        }
    }
    return true;
}

static bool read_options(struct init *init, struct invocation *invocation, struct error *err)
{
    flags_collect(invocation, "allow-tool", &init->wanted);
    if (!destination_open(&init->destination, invocation->operands.items[0], err)
        || !policy_add_invocation(&init->policy, invocation, err))
        return false;
    if (!init->policy.target && !invocation_has(invocation, "from")) {
        error_store(err, ERROR_USAGE, "init needs a server or a trace");
        return error_advise(err, "Put the server's command after --, or give --from TRACE.");
    }
    if (!(init->here = disk_current_folder()))
        return error_errno(err, "cannot find the current folder");
    if (!find_root(init, err) || !keep_secrets_out(&init->policy, err))
        return false;
    fit_policy_to_trials(init);
    init->document = (struct init_document){
        .entry = { &init->policy, init->root, init->here, &init->plan.tools },
        .folder = init->destination.folder,
        .plan = &init->plan,
        .review = &init->review,
    };
    return true;
}

static bool choose_tools(struct init *init, const struct json *tools, struct error *err)
{
    for (size_t i = 0; i < init->wanted.count; i++)
        if (!init_choose_matching(tools, init->wanted.items[i], &init->plan.tools, err))
            return false;
    if (init->wanted.count > 0)
        return true;
    if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO)) {
        init_choose_at_prompt(tools, &init->plan.tools);
    } else {
        AUTO(buffer_free) struct buffer out = { 0 };
        init_describe_tools(tools, &out);
        fputs(buffer_string(&out), stderr);
    }
    if (init->plan.tools.count > 0)
        return true;
    AUTO_FREE char *first = json_copy_text(json_member(json_first(tools), "name"));
    AUTO(buffer_free) struct buffer example = { 0 };
    text_append_shell_word(&example, span_of(first));
    error_store(err, ERROR_USAGE,
                "no tool is confirmed, so none was called and nothing is written");
    return error_advise(err,
                        "Name each tool that may be called, as in --allow-tool %s, or all of them "
                        "with --allow-tool '*'.",
                        buffer_string(&example));
}

static bool draft_from_server(struct init *init, struct error *err)
{
    AUTO(listing_free) struct listing listing = { 0 };
    if (!listing_take(&listing, init->invocation, err) || !choose_tools(init, listing.tools, err))
        return false;
    if (listing.unusable > 0)
        list_add(&init->plan.left_out, "tools with a * or hidden text in their names have no step");
    AUTO(init_places_free) struct init_places places = { 0 };
    places = init_find_places(&init->document.entry, init->destination.folder);
    init_plan_from_schemas(&init->plan, listing.tools, places);
    return init_rehearse(&init->destination, &init->document, &init->plan, &init->needs_trust, err);
}

/* A trace may be a stranger's. Its command is only written down, and its grants are not taken. */
static void read_header(void *context, const struct trace_record *record)
{
    struct init *init = context;
    struct policy *policy = &init->policy;
    if (record->seq != 0)
        return;
    const struct json *command = json_member(record->fields, "command");
    if (!policy->target && json_is(command, JSON_ARRAY)) {
        list_add(&init->review,
                 "The command is the one that the trace names. Read it before you run it.");
        AUTO_FREE char *folder = json_copy_text(json_member(record->fields, "cwd"));
        init_adopt_command(policy, command, folder);
    }
    AUTO(list_free) struct list flags = { 0 };
    terms_list_left_out(record->fields, policy, &flags);
    for (size_t i = 0; i < flags.count; i++)
        list_take(&init->review,
                  string_format("Recorded with, but not given here: %s", flags.items[i]));
}

static bool draft_from_trace(struct init *init, const char *name, struct error *err)
{
    static const struct steps no_steps = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    if (!catalog_find(name, invocation_value(init->invocation, "trace-dir"), &paths, err))
        return false;
    AUTO(transcript_free) struct transcript transcript = { .steps = &no_steps, .keeps_all = true };
    struct transcript_observer observer = { .calls.context = init, .record = read_header };
    transcript_start(&transcript);
    if (!transcript_read(&transcript, paths.items[0], &observer, err))
        return false;
    transcript_finish(&transcript);
    init_plan_from_calls(&init->plan, &transcript, &init->wanted);
    if (init->policy.target)
        return true;
    error_store(err, ERROR_USAGE, "the trace names no server");
    return error_advise(err, "Put its command after --.");
}

static bool refuse_empty_plan(const struct init *init, bool recorded, struct error *err)
{
    const struct list *notes = &init->plan.left_out;
    error_store(err, recorded ? ERROR_INVALID : ERROR_HOST, "there is no step to draft: %s",
                notes->count ? notes->items[0] : "the trace has no such call");
    if (recorded)
        return error_advise(err, "Name another trace: `bellglass show` lists the calls in one.");
    return error_advise(err,
                        "Call the tools with `bellglass call` and arguments of your own, and "
                        "draft from that with --from latest.");
}

static bool run_init(struct invocation *invocation, struct error *err)
{
    AUTO(init_free) struct init init = { .invocation = invocation };
    policy_init(&init.policy);
    const char *trace = invocation_value(invocation, "from");
    if (!read_options(&init, invocation, err)
        || !(trace ? draft_from_trace(&init, trace, err) : draft_from_server(&init, err)))
        return false;
    if (init.plan.count == 0)
        return refuse_empty_plan(&init, trace, err);
    if (!destination_write(&init.destination, &init.document, err))
        return false;
    init.destination.kept = true;
    init.needs_trust |= init_needs_trust(init.destination.evaluation, &init.policy);

    struct init_summary summary = { &init.document, invocation->operands.items[0],
                                    init.needs_trust };
    if (invocation_has(invocation, "json"))
        init_print_json(&summary);
    else
        init_print_text(&summary);
    return true;
}

static const struct flag flags[] = {
    { "from", "TRACE", "Draft from the calls in a trace, and run nothing", 0 },
    FLAG_TRACE_DIR,
    { "json", NULL, "Print what was written as JSON", 0 },
    { 0 },
};

const struct command init_command = {
    .name = "init",
    .usage = "DIR [OPTIONS] -- COMMAND...\nDIR [OPTIONS] --from TRACE",
    .description =
        "Draft DIR/evaluation.json for the project in the current folder, and a requirements "
        "file.\n"
        "It lists the server's tools, asks which may be called unless --allow-tool says, and "
        "calls\n"
        "those twice in disposable copies. What both runs agree on becomes the oracles.\n"
        "The policy's flags go into the registry entry. No evaluation is ever "
        "overwritten.\n" HELP_TRACE_NAMES,
    .example = "bellglass init evals --allow-tool 'search_*' -- node server.js",
    .flags = flags,
    .more_flags = policy_flag,
    .min_operands = 1,
    .max_operands = 1,
    .takes_command = true,
    .run = run_init,
};
