/* `select` asks models for the answers that are lacking, and scores their choice of tools. */
#include "common/disk.h"
#include "common/io.h"
#include "common/json/layout.h"
#include "common/memory.h"
#include "common/policy/keys.h"
#include "common/policy/run_flags.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/init/listing.h"
#include "replay/member.h"
#include "replay/output.h"
#include "replay/select/fulfil.h"
#include "replay/select/result.h"

#include <stdio.h>
#include <sys/stat.h>

#define TOOLS_SHOWN ((size_t)20)
#define MAX_CALLS_MAX 10000000

static bool is_flag(const struct given_flag *given, const char *name)
{
    return strcmp(given->flag->name, name) == 0;
}

static size_t count_flags(const struct invocation *invocation, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < invocation->flag_count; i++)
        count += is_flag(&invocation->flags[i], name);
    return count;
}

static bool names_server(const struct invocation *invocation)
{
    return invocation->command.count > 0 || invocation_has(invocation, "policy");
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return strcmp(a, b) == 0
        || (disk_stat(a, &first) && disk_stat(b, &second) && first.st_dev == second.st_dev
            && first.st_ino == second.st_ino);
}

/* Answers cost money and cases cost work, so no slip may write one file over another. */
static bool check_files(const struct invocation *invocation, struct error *err)
{
    static const char *const files[] = { "cases", "outputs", "tools", "save", "save-tools" };
    const struct given_flag *end = invocation->flags + invocation->flag_count;
    const struct given_flag **named = memory_new(invocation->flag_count, sizeof(void *));
    size_t count = 0;
    for (const struct given_flag *given = invocation->flags; given < end; given++)
        for (size_t i = 0; i < COUNT(files); i++)
            if (is_flag(given, files[i]))
                named[count++] = given;
    bool distinct = true;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i && distinct; j++)
            if (is_same_file(named[i]->value, named[j]->value))
                distinct = error_set(err, ERROR_USAGE, "--%s and --%s both name %s",
                                     named[j]->flag->name, named[i]->flag->name, named[i]->value);
    free(named);
    return distinct || error_advise(err, "Give each a file of its own.");
}

static bool check_usage(const struct invocation *invocation, struct error *err)
{
    bool asks = invocation_has(invocation, "model");
    if (count_flags(invocation, "cases") != 1 || !invocation_has(invocation, "outputs"))
        return flags_refuse("select needs one --cases FILE, and --outputs FILE",
                            "With --model, the outputs are written there.", err);
    if (asks && count_flags(invocation, "outputs") > 1)
        return flags_refuse("--model writes to one file", "Give --outputs once.", err);
    if (!asks
        && (invocation_has(invocation, "repeats") || invocation_has(invocation, "jobs")
            || invocation_has(invocation, "max-calls")))
        return flags_refuse("--repeats, --jobs and --max-calls are for asking a model",
                            "Name one with --model.", err);
    if (invocation_has(invocation, "tools") && names_server(invocation))
        return flags_refuse("--tools and a server would both give the tools", "Keep one of them.",
                            err);
    if (invocation_has(invocation, "save-tools") && !names_server(invocation))
        return flags_refuse("--save-tools needs a server", "Put its command after --.", err);
    return check_files(invocation, err);
}

static bool read_models(struct fulfilment *fulfilment, const struct invocation *invocation,
                        struct error *err)
{
    int64_t repeats = 1;
    if (!flags_read_number(invocation, "repeats", 1, FULFIL_REPEATS_MAX, &repeats, err))
        return false;
    fulfilment->repeats = (size_t)repeats;
    for (size_t i = 0; i < invocation->flag_count; i++) {
        if (!is_flag(&invocation->flags[i], "model"))
            continue;
        if (!fulfil_add(fulfilment, invocation->flags[i].value, err))
            return false;
        struct model *model = &fulfilment->entrants[fulfilment->count - 1].model;
        if (!flags_read_number(invocation, "jobs", 1, MODEL_CONCURRENCY_MAX, &model->concurrency,
                               err)
            || !flags_read_number(invocation, "max-calls", 1, MAX_CALLS_MAX, &model->max_calls,
                                  err))
            return false;
    }
    return true;
}

/* It does nothing without a path. */
static bool save(const char *path, const struct json *value, struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 }, safe = { 0 };
    if (!path)
        return true;
    json_layout(value, &text);
    output_escape_json(&safe, span_trim(buffer_span(&text)));
    buffer_append_byte(&safe, '\n');
    return io_replace_file(path, buffer_span(&safe), err);
}

static bool take_tools(struct toolset *tools, struct invocation *invocation, struct error *err)
{
    AUTO(records_free) struct records records = { 0 };
    AUTO(listing_free) struct listing listing = { 0 };
    if (invocation_has(invocation, "tools")) {
        records_open(&records, invocation_value(invocation, "tools"), &invocation->defects);
    } else if (!names_server(invocation)) {
        return true;
    } else if (listing_take(&listing, invocation, err)
               && save(invocation_value(invocation, "save-tools"), listing.tools, err)) {
        records_start(&records, "the server's tools", json_source(listing.tools),
                      &invocation->defects);
    } else {
        return false;
    }
    if (listing.unusable > 0)
        fprintf(stderr, "bellglass: left out %zu tool%s without a plain name\n", listing.unusable,
                text_plural(listing.unusable));
    toolset_read_all(tools, &records);
    return true;
}

static bool ask(struct fulfilment *fulfilment, struct cases *cases, struct invocation *invocation,
                struct error *err)
{
    if (invocation->defects.total == 0)
        cases_require_tools(cases);
    return defects_none(&invocation->defects, err)
        && fulfil_run(fulfilment, cases, invocation_value(invocation, "outputs"),
                      &invocation->defects, err);
}

static bool require_answers(const struct json *result, const struct fulfilment *fulfilment,
                            struct error *err)
{
    double stale = 0, failed = 0;
    JSON_EACH (name, json_member(result, "models")) {
        if (member_number(json_value_of(name), "cases") > 0)
            return true;
        stale += member_number(json_value_of(name), "stale");
        failed += member_number(json_value_of(name), "failedRequests");
    }
    if (fulfilment->unanswered > 0) {
        *err = fulfilment->cause;
        return error_recast(err, ERROR_HOST);
    }
    const char *cause = failed > 0 ? "the outputs are providers' errors" : "there are no outputs";
    error_store(err, ERROR_INVALID, "there is no answer to score: %s",
                stale > 0 ? "the outputs are for other prompts or tools" : cause);
    return error_advise(err, "Ask a model with --model%s.",
                        stale > 0 ? ", or give the cases and tools that it was asked with" : "");
}

static void deliver(const struct json *result, const struct fulfilment *fulfilment,
                    struct invocation *invocation)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    bool is_complete = json_is_true(json_member(result, "complete"));
    if (invocation_has(invocation, "json")) {
        buffer_append(&out, json_source(result));
        output_json(&(struct json_writer){ .out = &out });
    } else {
        select_result_append(&out, result,
                             invocation_has(invocation, "all") ? SIZE_MAX : TOOLS_SHOWN);
        output_text(&out);
    }
    fflush(stdout);
    if (fulfilment->unanswered > 0) {
        output_warn("%s", fulfilment->cause.message);
        fprintf(stderr, "  Requests still unanswered: %zu. The same command asks only for those.\n",
                fulfilment->unanswered);
        invocation->status = EXIT_HOST;
    } else if (!is_complete) {
        output_warn("some cases have no answer, and the figures leave them out");
        invocation->status = invocation_has(invocation, "strict") ? EXIT_GATE_FAILED : EXIT_DONE;
    }
}

static bool run_select(struct invocation *invocation, struct error *err)
{
    AUTO(fulfil_free) struct fulfilment fulfilment = { 0 };
    AUTO(cases_free) struct cases cases = { 0 };
    AUTO(outputs_free) struct outputs outputs = { .cases = &cases };
    AUTO(document_free) struct document result = { 0 };
    if (!check_usage(invocation, err) || !read_models(&fulfilment, invocation, err)
        || !take_tools(&cases.shared, invocation, err))
        return false;
    cases_read(&cases, invocation_value(invocation, "cases"), &invocation->defects);
    for (size_t i = 0; i < cases.notices.count; i++)
        output_warn("%s", cases.notices.items[i]);
    if (fulfilment.count > 0 && !ask(&fulfilment, &cases, invocation, err))
        return false;
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (is_flag(&invocation->flags[i], "outputs"))
            fulfil_read(&fulfilment, &outputs, invocation->flags[i].value, &invocation->defects);
    if (!defects_none(&invocation->defects, err) || !select_result_make(&result, &outputs, err)
        || !require_answers(result.root, &fulfilment, err)
        || !save(invocation_value(invocation, "save"), result.root, err))
        return false;
    deliver(result.root, &fulfilment, invocation);
    return true;
}

static const struct flag flags[] = {
    { "cases", "FILE", "The prompts, each with the call that it should lead to", 0 },
    { "outputs", "FILE", "What models answered. Repeat it to score several files", 0 },
    { "tools", "FILE", "Offer these tools in every case; a server after -- does too", 0 },
    { "model", "[NAME=]MODEL", "Ask for what the outputs lack, such as openai:gpt-5; repeatable",
      0 },
    { "repeats", "N", "Have N answers to each case from each model (1)", 0 },
    { "jobs", "N", "Make at most N requests at once (4)", 'j' },
    { "max-calls", "N", "Stop after N calls to each model (1000)", 0 },
    { "save", "FILE", "Write the result to FILE, for `compare` and `report`", 0 },
    { "save-tools", "FILE", "Write the server's tools to FILE, for --tools", 0 },
    { "all", NULL, "Show every tool, not only the 20 that fared worst", 0 },
    { "strict", NULL, "Exit 1 if a case has no answer", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command select_command = {
    .name = "select",
    .usage = "--cases FILE --outputs FILE [OPTIONS] [-- COMMAND...]",
    .description =
        "Score how well models choose tools and fill in their arguments. With --model, first ask\n"
        "for the answers that the outputs lack, so a run that was interrupted goes on. A server\n"
        "is started confined, only to list its tools, and the options of `run` apply to it.\n"
        "Exits 10 for defects in a file, and 12 if a provider left a request unanswered.",
    .example = "bellglass select --cases cases.jsonl --outputs outputs.jsonl \\\n"
               "      --model openai:gpt-5 --save after.json -- node server.js",
    .flags = flags,
    .more_flags = run_any_flag,
    .takes_command = true,
    .run = run_select,
};
