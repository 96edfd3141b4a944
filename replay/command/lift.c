/* `lift` makes an experiment, or reads a sealed one again, and gates on its result. */
#include "common/io.h"
#include "common/json/document.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/eval/options.h"
#include "replay/flags.h"
#include "replay/lift/result.h"
#include "replay/member.h"
#include "replay/output.h"

#include <math.h>

#define JOBS_MAX 256
#define RESULT_BYTES_MAX (512 * MIB)

/* NAN where there is no gate. */
static bool read_gate(const struct invocation *invocation, double *min_lift, struct error *err)
{
    const char *text = invocation_value(invocation, "min-lift");
    *min_lift = NAN;
    return !text || flags_parse_decimal(text, -1, 1, min_lift)
        || flags_refuse_value("min-lift", text,
                              "Give a difference of pass rates from -1 to 1, such as 0.25.", err);
}

static bool choose_task(struct experiment *experiment, const char *id, struct error *err)
{
    const struct study *study = experiment->setup->study;
    AUTO(buffer_free) struct buffer ids = { 0 };
    for (size_t i = 0; id && i < study->task_count; i++) {
        if (strcmp(study->tasks[i].id, id) == 0)
            experiment->options.only = &study->tasks[i];
        buffer_format(&ids, "%s%s", i ? ", " : "", study->tasks[i].id);
    }
    if (!id || experiment->options.only)
        return true;
    error_store(err, ERROR_USAGE, "there is no task \"%s\"", id);
    return error_advise(err, "Choose from: %s.", buffer_string(&ids));
}

static bool read_options(struct experiment *experiment, const struct invocation *invocation,
                         struct error *err)
{
    const struct list *operands = &invocation->operands;
    const char *task =
        operands->count > 1 ? operands->items[1] : invocation_value(invocation, "task");
    int64_t jobs = 1, runs = 0;
    if (!flags_read_number(invocation, "jobs", 1, JOBS_MAX, &jobs, err)
        || !flags_read_number(invocation, "runs", 1, TRIALS_MAX, &runs, err))
        return false;
    struct study *study = experiment->setup->study;
    for (size_t i = 0; runs > 0 && i < study->task_count; i++)
        study->tasks[i].runs = (size_t)runs;
    experiment->options.jobs = (size_t)jobs;
    experiment->options.verbose = invocation_has(invocation, "verbose");
    return choose_task(experiment, task, err);
}

/* These two give the result's text, and the folder that it is kept in. */
static bool measure(struct invocation *invocation, struct buffer *result, char **folder,
                    struct error *err)
{
    AUTO(setup_free) struct setup setup = { 0 };
    AUTO(secret_key_free) struct secret_key *key = NULL;
    AUTO(experiment_close) struct experiment experiment = { .setup = &setup };
    const char *key_file = invocation_value(invocation, "sign");
    if (!options_load_setup(&setup, invocation, err) || !study_check_runnable(&setup, err)
        || !read_options(&experiment, invocation, err)
        || (key_file && !(key = secret_key_load(key_file, err))))
        return false;
    experiment.options.key = key;
    if (!experiment_run(&experiment, err))
        return false;
    result_write(&experiment, result);
    if (!experiment_publish(&experiment, buffer_span(result), err))
        return false;
    *folder = string_copy(experiment.draft.run.path);
    return true;
}

static bool recall(const char *path, struct buffer *result, char **folder, struct error *err)
{
    AUTO(run_free) struct run run = { 0 };
    if (!run_open_sealed(&run, path, err))
        return false;
    if (run.arm_count > 0) {
        error_store(err, ERROR_USAGE, "%s was made by `eval`, and has no lift", path);
        return error_advise(err, "Name the evaluation's folder, or one in its " LIFTS_FOLDER "/.");
    }
    AUTO_FREE char *file = run_path(&run, RUN_LIFT);
    *folder = string_copy(run.path);
    return io_read_file(file, RESULT_BYTES_MAX, result, err);
}

static void print_json(const struct json *result, const char *folder, const struct list *misses)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", RESULT_FORMAT);
    json_put_string(&writer, "run", folder);
    json_put_value(&writer, "tasks", json_member(result, "tasks"));
    json_put_value(&writer, "notices", json_member(result, "notices"));
    if (misses)
        json_put_list(&writer, "belowMinLift", misses);
    json_close_object(&writer);
    output_json(&writer);
}

static void print_text(const struct json *result, const char *folder, const struct list *misses)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    result_describe(result, &out);
    JSON_EACH (notice, json_member(result, "notices")) {
        output_append_toned(&out, TONE_DOUBT, "Note: ");
        output_append_value(&out, notice, KIB);
        buffer_append_byte(&out, '\n');
    }
    for (size_t i = 0; misses && i < misses->count; i++) {
        output_append_toned(&out, TONE_BAD, "Not shown to reach --min-lift: ");
        text_append_safe(&out, span_of(misses->items[i]));
        buffer_append_byte(&out, '\n');
    }
    buffer_append_string(&out, "Attempts: ");
    text_append_safe(&out, span_of(folder));
    buffer_append_byte(&out, '\n');
    output_text(&out);
}

static bool run_lift(struct invocation *invocation, struct error *err)
{
    AUTO(document_free) struct document result = { 0 };
    AUTO_FREE char *folder = NULL;
    const char *place = flags_operand_or(invocation, ".");
    double min_lift;
    if (!read_gate(invocation, &min_lift, err)
        || !(run_is_folder(place) ? recall(place, &result.text, &folder, err)
                                  : measure(invocation, &result.text, &folder, err)))
        return false;
    document_parse(&result);
    if (member_number(result.root, "format") != RESULT_FORMAT
        || !json_first(json_member(result.root, "tasks")))
        return error_set(err, ERROR_INVALID, "this version cannot read the result in %s", folder);

    AUTO(list_free) struct list misses = { 0 };
    if (!isnan(min_lift))
        result_list_misses(result.root, min_lift, &misses);
    invocation->status = misses.count > 0 ? EXIT_GATE_FAILED : EXIT_DONE;
    (invocation_has(invocation, "json") ? print_json : print_text)(
        result.root, folder, isnan(min_lift) ? NULL : &misses);
    return true;
}

static const struct flag flags[] = {
    { "task", "ID", "Do only this task", 0 },
    { "runs", "N", "Make this many attempts in each arm, whatever the tasks say", 0 },
    { "min-lift", "X", "Exit 1 unless every variant raises the pass rate by X, such as 0.25", 0 },
    { "jobs", "N", "Make this many attempts at a time (1)", 'j' },
    { "trust", NULL, "Let the harness's policy, hosts and grants outside the root take effect", 0 },
    { "sign", "KEYFILE", "Sign the manifest and the traces with this secret key", 0 },
    { "verbose", NULL, "Show what each attempt prints on stderr", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command lift_command = {
    .name = "lift",
    .usage = "[OPTIONS] [DIR [TASK]]",
    .description =
        "Have an agent do the tasks of DIR/evaluation.json without the server and with it, each\n"
        "time in a fresh copy of the project, and say whether the server helped. The attempts\n"
        "are sealed in DIR/lifts. Name one of those as DIR to check it and see its result again.\n"
        "Exits 1 below --min-lift, 10 for a bad evaluation, and 12 if a server or the harness\n"
        "does not start.",
    .example = "bellglass lift evals --runs 8",
    .flags = flags,
    .max_operands = 2,
    .run = run_lift,
};
