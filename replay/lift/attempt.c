#include "replay/lift/attempt.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/format.h"
#include "replay/eval/patch.h"
#include "replay/lift/aftermath.h"
#include "replay/lift/confined.h"
#include "replay/setup/registry.h"
#include "replay/tree.h"

#include <fcntl.h>
#include <stdio.h>

struct sitting {
    const struct attempt_order *order;
    struct attempt *attempt;
    char *stem;    /* Of the paths of its traces and its output. */
    char *changes; /* The folder of the files that the harness changed. */
    struct list server_traces;
    struct list hidden_from_checks;
    struct confined harness;
    struct aftermath aftermath;
    size_t sandboxes;    /* So far. */
    size_t check_number; /* Of the one at hand, from 1. */
    bool check_broke;    /* Through no fault of the harness. */
};

const char *attempt_state_name(enum attempt_state state)
{
    static const char *const names[] = { "error", "not-started", "passed", "failed", "timed-out" };
    return names[state];
}

static void sitting_free(struct sitting *sitting)
{
    free(sitting->stem);
    free(sitting->changes);
    list_free(&sitting->server_traces);
    list_free(&sitting->hidden_from_checks);
    confined_free(&sitting->harness);
    aftermath_free(&sitting->aftermath);
}

/* Each sandbox has a policy file of its own. */
static bool add_arguments(struct sitting *sitting, struct policy *policy, const char *patch,
                          struct list *words, struct error *err)
{
    struct errand errand = sitting->order->errand;
    AUTO_FREE char *name = string_format("%s.%zu", errand.name, sitting->sandboxes++);
    errand.name = name;
    return errand_add_arguments(&errand, policy, patch, words, err);
}

static bool prepare_harness(struct sitting *sitting, const char *trace, struct list *words,
                            struct error *err)
{
    const struct attempt_order *order = sitting->order;
    const struct errand *errand = &order->errand;
    struct harness *harness = &errand->setup->study->harness;
    harness_aim(harness, order->task->prompt, &order->side->servers);
    harness->policy.max_session_ms = order->task->timeout_ms;
    list_unite_all(&harness->policy.hide, order->covered);
    list_unite_all(&sitting->hidden_from_checks, &harness->policy.hide);
    list_unite_all(&harness->policy.hide, &errand->setup->study->check_files);

    AUTO(buffer_free) struct buffer text = { 0 };
    harness_write_config(&order->side->servers, &text);
    AUTO_FREE char *config = string_format("%s/%s.mcp.json", errand->work_folder, errand->name);
    AUTO_FREE char *nothing = string_format("%s/%s.start", errand->work_folder, errand->name);
    list_take(words, string_format("--trace=%s", trace));
    list_take(words, string_format("--keep-workspace=%s", sitting->changes));
    list_take(words, string_format("--mcp-config=%s", config));
    return io_replace_file(config, buffer_span(&text), err) && io_make_folders(nothing, err)
        && add_arguments(sitting, &harness->policy, nothing, words, err);
}

static bool run_with_servers(struct sitting *sitting, struct error *err)
{
    const struct errand *errand = &sitting->order->errand;
    const struct list *names = &sitting->order->side->servers;
    struct list arguments[SERVERS_MAX] = { 0 };
    struct usher usher = { .names = names, .arguments = arguments, .trace_stem = sitting->stem };
    bool ran = usher_open(&usher, err);
    for (size_t i = 0; ran && i < names->count; i++) {
        struct registry_entry *server =
            &errand->setup->servers[registry_find(errand->setup, names->items[i])];
        ran = add_arguments(sitting, &server->policy, errand->patch, &arguments[i], err);
    }
    sitting->harness.usher = &usher;
    ran = ran && confined_run(&sitting->harness, err);
    sitting->harness.usher = NULL;
    usher_close(&usher);

    for (size_t i = 0; i < usher.starts; i++) {
        AUTO_FREE char *trace = usher_trace(&usher, i);
        if (path_is_file(trace))
            list_add(&sitting->server_traces, trace);
    }
    for (size_t i = 0; i < names->count; i++)
        list_free(&arguments[i]);
    sitting->attempt->starts = sitting->server_traces.count;
    sitting->attempt->refused_starts = usher.refused;
    return ran && (!usher.failed || error_set(err, ERROR_HOST, "a server could not be started"));
}

static bool run_harness(struct sitting *sitting, const char *trace, struct error *err)
{
    AUTO(list_free) struct list words = { 0 };
    AUTO_FREE char *output = string_format("%s.stdout.txt", sitting->stem);
    bool has_servers = sitting->order->side->servers.count > 0;
    sitting->harness.arguments = &words;
    bool ran = prepare_harness(sitting, trace, &words, err)
        && (has_servers ? run_with_servers(sitting, err) : confined_run(&sitting->harness, err));
    sitting->harness.arguments = NULL;
    if (!ran)
        return false;
    aftermath_read(&sitting->aftermath, trace);
    sitting->attempt->status = sitting->harness.status;
    sitting->attempt->elapsed_ms = sitting->aftermath.elapsed_ns / NS_PER_MS;
    AUTO_FREE char *folder = path_parent(output);
    return tree_write(folder, path_name(output), buffer_span(&sitting->harness.output), 0600)
        || error_errno(err, "cannot write %s", output);
}

/* A check sees what the harness saw at its end. What one check changes, the next does not see. */
static enum truth run_check(void *context, struct policy *policy, struct buffer *output)
{
    struct sitting *sitting = context;
    const struct errand *errand = &sitting->order->errand;
    AUTO_FREE char *trace =
        string_format("%s.check-%zu" TRACE_SUFFIX, sitting->stem, sitting->check_number);
    AUTO_FREE char *passing =
        string_format("%s/%s.check" TRACE_SUFFIX, errand->work_folder, errand->name);
    const char *path = output ? passing : trace; /* Reading a file is not worth a trace. */
    AUTO(list_free) struct list words = { 0 };
    list_take(&words, string_format("--trace=%s", path));
    for (size_t i = 0; i < sitting->aftermath.deleted.count; i++)
        if (!study_keeps_for_checks(errand->setup->study, sitting->aftermath.deleted.items[i]))
            list_take(&words, string_format("--omit=%s", sitting->aftermath.deleted.items[i]));
    list_unite_all(&policy->hide, &sitting->hidden_from_checks);

    AUTO(confined_free) struct confined check = { .arguments = &words };
    AUTO(aftermath_free) struct aftermath ending = { 0 };
    struct error err;
    if (add_arguments(sitting, policy, sitting->changes, &words, &err)
        && confined_run(&check, &err))
        aftermath_read(&ending, path);
    unlink(passing);
    bool cannot_start = check.status == EXIT_NOT_FOUND || check.status == EXIT_NOT_RUNNABLE;
    /* A deletion or a link can break a check, and must not take a failure out of the count. */
    bool may_be_harness = sitting->aftermath.deleted.count + sitting->aftermath.active.count > 0;
    sitting->check_broke = ending.finish == FINISH_FAILED && !cannot_start && !may_be_harness;
    /* `cat` and `test` say with 1 that there is no such file. Any other end says nothing. */
    bool has_read = ending.finish == FINISH_EXITED && check.status <= 1 && !check.output_is_cut;
    if (ending.finish == FINISH_FAILED || (output && !has_read))
        return TRUTH_NOT_CHECKED;
    if (output)
        buffer_append(output, buffer_span(&check.output));
    return ending.finish == FINISH_EXITED && check.status == 0 ? TRUTH_PASS : TRUTH_FAIL;
}

/* Drops what the harness put in the place of `checkFiles`. False if it took away their folder. */
static bool restore_check_files(const struct sitting *sitting)
{
    const struct setup *setup = sitting->order->errand.setup;
    const struct list *files = &setup->study->check_files, *gone = &sitting->aftermath.gone;
    for (size_t i = 0; i < files->count; i++) {
        for (size_t g = 0; g < gone->count; g++)
            if (path_within(span_of(files->items[i]), gone->items[g])
                && strcmp(files->items[i], gone->items[g]) != 0)
                return false;
        const char *inside = files->items[i] + strlen(setup->root) + 1;
        AUTO_FREE char *copy = path_join(sitting->changes, inside);
        if (faccessat(AT_FDCWD, copy, F_OK, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT)
            continue;
        AUTO_CLOSE int parent = tree_open_parent(sitting->changes, inside); /* Through no link. */
        if (parent < 0)
            return false;
        tree_remove(copy);
    }
    return true;
}

static bool judge(struct sitting *sitting, struct error *err)
{
    const struct attempt_order *order = sitting->order;
    struct attempt *attempt = sitting->attempt;
    AUTO_FREE struct placement *placements = NULL;
    AUTO(transcript_free)
    struct transcript calls = { .steps = &order->errand.setup->evaluation.steps };
    if (!aftermath_read_calls(&calls, &sitting->server_traces, &placements, err))
        return false;
    attempt->calls = calls.started;

    struct evidence evidence = { buffer_span(&sitting->harness.output),
                                 sitting->harness.output_is_cut, &calls, run_check, sitting };
    enum finish finish = sitting->aftermath.finish;
    bool is_checkable = restore_check_files(sitting);
    bool passed = finish == FINISH_EXITED && is_checkable, broke = false, lost = !passed;
    for (size_t i = 0; i < order->task->criterion_count; i++) {
        struct criterion *criterion = &order->task->criteria[i];
        sitting->check_number = i + 1;
        sitting->check_broke = false;
        attempt->truths[i] = TRUTH_NOT_CHECKED;
        if (is_checkable && criterion_applies(criterion, order->side->id))
            attempt->truths[i] = (unsigned char)criterion_judge(criterion, &evidence);
        if (criterion->arm)
            continue;
        passed &= attempt->truths[i] == TRUTH_PASS;
        lost |= attempt->truths[i] == TRUTH_FAIL;
        broke |= sitting->check_broke;
    }
    /* As a failure of the baseline, it would count in the server's favour. */
    if (broke && !lost)
        return error_set(err, ERROR_HOST, "a check's sandbox failed");
    if (!is_checkable)
        snprintf(attempt->reason, sizeof(attempt->reason),
                 "the harness removed a folder that holds \"checkFiles\"");
    if (finish == FINISH_LIMIT)
        snprintf(attempt->reason, sizeof(attempt->reason), "the harness reached a limit");
    if (finish == FINISH_TIMED_OUT)
        attempt->state = ATTEMPT_TIMED_OUT;
    else
        attempt->state = passed ? ATTEMPT_PASSED : ATTEMPT_FAILED;
    return true;
}

/* A script that cannot find its agent exits as `exec` does when it cannot find the script. */
static bool never_started(const struct sitting *sitting)
{
    int status = sitting->harness.status;
    return (status == EXIT_NOT_FOUND || status == EXIT_NOT_RUNNABLE)
        && sitting->aftermath.changes == 0 && sitting->server_traces.count == 0;
}

static bool sit(struct sitting *sitting, struct error *err)
{
    const char *root = sitting->order->errand.setup->root;
    AUTO_FREE char *trace = string_format("%s.harness" TRACE_SUFFIX, sitting->stem);
    if (!run_harness(sitting, trace, err))
        return false;
    if (never_started(sitting)) {
        sitting->attempt->state = ATTEMPT_NOT_STARTED;
        return error_set(err, ERROR_HOST, "the harness could not start");
    }
    if (sitting->aftermath.finish == FINISH_FAILED)
        return error_set(err, ERROR_HOST, "the harness's sandbox failed");
    bool judged = patch_complete(root, sitting->changes, trace, err) && judge(sitting, err);
    aftermath_disarm(&sitting->aftermath, root, sitting->changes);
    return judged;
}

void attempt_perform(const struct attempt_order *order, struct attempt *attempt)
{
    const struct errand *errand = &order->errand;
    AUTO(sitting_free)
    struct sitting sitting = {
        .order = order,
        .attempt = attempt,
        .stem = string_format("%s/" RUN_TRACES "/%s", errand->run_folder, errand->name),
        .changes = string_format("%s/" RUN_CHANGES "/%s", errand->run_folder, errand->name),
    };
    struct error err;
    if (!sit(&sitting, &err))
        snprintf(attempt->reason, sizeof(attempt->reason), "%.250s", err.message);
}
