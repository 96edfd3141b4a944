/* `rerun` sends a trace's calls to a server again, and compares the two traces. */
#include "common/disk.h"
#include "common/io.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/policy/places.h"
#include "replay/rerun/diff.h"
#include "replay/rerun/report.h"
#include "replay/rerun/terms.h"
#include "replay/store/catalog.h"

#include <stdio.h>

struct rerun {
    struct list ignored_pointers;
    struct omissions omitted;
    struct policy own;  /* What the user's flags and files grant. */
    struct list traces; /* The recording, and then the new one. */
    struct script script;
    struct recap recorded;
    struct recap repeated;
    struct list left_out;
    char *folder;
    struct list arguments;
};

static void rerun_free(struct rerun *rerun)
{
    list_free(&rerun->ignored_pointers);
    list_free(&rerun->omitted.targets);
    list_free(&rerun->omitted.live);
    policy_free(&rerun->own);
    list_free(&rerun->traces);
    script_free(&rerun->script);
    recap_free(&rerun->recorded);
    recap_free(&rerun->repeated);
    list_free(&rerun->left_out);
    free(rerun->folder);
    list_free(&rerun->arguments);
}

static bool read_options(struct rerun *rerun, struct invocation *invocation, struct error *err)
{
    flags_collect(invocation, "ignore-effect", &rerun->omitted.targets);
    for (size_t i = 0; i < invocation->flag_count; i++) {
        struct given_flag given = invocation->flags[i];
        if (strcmp(given.flag->name, "ignore") != 0)
            continue;
        if (!given.value[0] || !json_pointer_is_valid(span_of(given.value))) {
            error_store(err, ERROR_USAGE, "--ignore: \"%s\" is no JSON Pointer", given.value);
            return error_advise(err, "Write it as the report does, such as /result/_meta/time.");
        }
        diff_ignore(&rerun->ignored_pointers, given.value);
    }
    if (!policy_add_invocation(&rerun->own, invocation, err))
        return false;
    for (size_t i = 0; i < rerun->own.write.count; i++)
        list_add(&rerun->omitted.live, rerun->own.write.items[i]);
    if (rerun->own.target)
        return true;
    error_store(err, ERROR_USAGE,
                "rerun needs a server, and never starts the one that a trace names");
    return error_advise(err, "Put its command after --, or name a policy with a \"target\".");
}

static bool read_recording(struct rerun *rerun, const struct invocation *invocation,
                           struct error *err)
{
    if (!catalog_find(invocation->operands.items[0], invocation_value(invocation, "trace-dir"),
                      &rerun->traces, err))
        return false;
    const char *path = rerun->traces.items[0];
    if (!script_read(&rerun->script, path, err)
        || !recap_read(&rerun->recorded, path, &rerun->omitted, err))
        return false;
    for (size_t i = 0; i < rerun->recorded.count; i++)
        if (rerun->recorded.calls[i].outcome != OUTCOME_DENIED)
            return true;
    error_store(err, ERROR_INVALID, "no call in %s reached its server", path);
    return error_advise(err, "Name another trace: `bellglass show` lists the calls in one.");
}

/* Apart from other traces, or `latest` would compare the next rerun with this one. */
static bool make_folder(struct rerun *rerun, const char *named, struct error *err)
{
    AUTO_FREE char *parent = named ? string_copy(named) : places_state("reruns");
    if (!io_make_folders(parent, err))
        return false;
    AUTO_FREE char *made = path_join(parent, "rerun-XXXXXX");
    rerun->folder = mkdtemp(made) ? disk_real_path(made) : NULL;
    return rerun->folder || error_errno(err, "cannot make a folder in %s", parent);
}

static bool is_for_run(const struct flag *flag)
{
    for (size_t i = 0; policy_flag(i); i++)
        if (policy_flag(i) == flag)
            return true;
    return strcmp(flag->name, "refresh") == 0;
}

/* The recorded rules come first, so that the user's own values win. */
static void list_arguments(struct rerun *rerun, const struct invocation *invocation,
                           const char *rules)
{
    struct list *arguments = &rerun->arguments;
    list_take(arguments, string_format("--policy=%s", rules));
    for (size_t i = 0; i < invocation->flag_count; i++) {
        struct given_flag given = invocation->flags[i];
        if (is_for_run(given.flag))
            list_take(arguments,
                      string_format("--%s%s%s", given.flag->name, given.value ? "=" : "",
                                    given.value ? given.value : ""));
    }
    list_add(arguments, "--disposable");
    list_add(arguments, "--quiet");
    list_take(arguments, string_format("--trace-dir=%s", rerun->folder));
    if (invocation->command.count > 0)
        list_add(arguments, "--");
    for (size_t i = 0; i < invocation->command.count; i++)
        list_add(arguments, invocation->command.items[i]);
}

static void announce_left_out(const struct list *flags)
{
    if (flags->count == 0)
        return;
    fputs("bellglass: a trace grants nothing, so parts of the recorded policy are left out. Add "
          "those that you trust:\n",
          stderr);
    for (size_t i = 0; i < flags->count; i++)
        fprintf(stderr, "  %s\n", flags->items[i]);
}

static bool prepare(struct rerun *rerun, const struct invocation *invocation, struct error *err)
{
    if (!make_folder(rerun, invocation_value(invocation, "into"), err))
        return false;
    AUTO(quoted_free) struct quoted quoted = { 0 };
    const struct json *header = script_load(&rerun->script, rerun->script.header, &quoted);
    AUTO_FREE char *rules = path_join(rerun->folder, "rules.json");
    if (!terms_save(header, rules, err))
        return false;
    list_arguments(rerun, invocation, rules);
    terms_list_left_out(header, &rerun->own, &rerun->left_out);
    announce_left_out(&rerun->left_out);
    return true;
}

/* A server that the client's probe ended was started again, so the last trace is the one. */
static bool read_repetition(struct rerun *rerun, struct error *err)
{
    return catalog_find("latest", rerun->folder, &rerun->traces, err)
        && recap_read(&rerun->repeated, rerun->traces.items[1], &rerun->omitted, err);
}

static bool run_rerun(struct invocation *invocation, struct error *err)
{
    AUTO(rerun_free) struct rerun rerun = { 0 };
    policy_init(&rerun.own);
    if (!read_options(&rerun, invocation, err) || !read_recording(&rerun, invocation, err)
        || !prepare(&rerun, invocation, err))
        return false;
    AUTO_FREE int64_t *sendings = memory_new(rerun.recorded.count, sizeof(int64_t));
    if (!perform_calls(&rerun.script, &rerun.recorded, &rerun.arguments, sendings, err)
        || !read_repetition(&rerun, err))
        return false;

    enum sameness verdict = rerun_report_print(&(struct comparison){
        .recorded_path = rerun.traces.items[0],
        .rerun_path = rerun.traces.items[1],
        .recorded = &rerun.recorded,
        .rerun = &rerun.repeated,
        .sendings = sendings,
        .ignored = &rerun.ignored_pointers,
        .left_out = &rerun.left_out,
        .as_json = invocation_has(invocation, "json"),
    });
    if (verdict == SAMENESS_CHANGED
        || (verdict == SAMENESS_NOT_CHECKED && invocation_has(invocation, "strict")))
        invocation->status = EXIT_GATE_FAILED;
    return true;
}

static const struct flag flags[] = {
    { "ignore", "POINTER", "Skip this part of each answer; a step of * is any step", 0 },
    { "ignore-effect", "PATTERN", "Skip effects on these targets; * matches any text", 0 },
    { "strict", NULL, "Exit 1 too where something could not be compared", 0 },
    { "into", "DIR", "Keep the new trace below DIR (~/.local/state/bellglass/reruns)", 0 },
    { "refresh", NULL, "Fetch an npx or uvx package again", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command rerun_command = {
    .name = "rerun",
    .usage = "[OPTIONS] TRACE -- COMMAND...",
    .description =
        "Send a trace's calls to a server again, and show what changed in answers and effects.\n"
        "The trace gives the tools and time bounds. Paths, hosts and variables come only from your "
        "own\noptions, and every write goes to a disposable copy. Exits 1 on a "
        "difference.\n" HELP_TRACE_NAMES,
    .example = "bellglass rerun latest --ignore /generatedAt -- node server.js .",
    .flags = flags,
    .more_flags = policy_flag,
    .min_operands = 1,
    .max_operands = 1,
    .takes_command = true,
    .run = run_rerun,
};
