/* `check` lists an evaluation's authoring defects. */
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/eval/options.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/setup/study.h"

static void print_json(const struct setup *setup)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_boolean(&writer, "ok", true);
    json_put_string(&writer, "evaluation", setup->folder);
    json_put_string(&writer, "root", setup->root);
    json_put_source(&writer, "defects", span_of("[]"));
    json_put_integer(&writer, "servers", (int64_t)setup->server_count);
    json_put_integer(&writer, "steps", (int64_t)setup->evaluation.steps.count);
    json_put_integer(&writer, "oracles", (int64_t)setup->evaluation.oracle_count);
    json_put_integer(&writer, "mutants", (int64_t)setup->declared.count);
    json_put_integer(&writer, "tasks", (int64_t)setup->study->task_count);
    json_put_list(&writer, "mutableFiles", &setup->mutable_files);
    json_put_list(&writer, "notices", &setup->notices);
    json_close_object(&writer);
    output_json(&writer);
}

static bool run_check(struct invocation *invocation, struct error *err)
{
    AUTO(setup_free) struct setup setup = { 0 };
    if (!options_load_setup(&setup, invocation, err))
        return false;
    if (invocation_has(invocation, "json")) {
        print_json(&setup);
        return true;
    }
    setup_tell(&setup);
    AUTO(buffer_free) struct buffer out = { 0 };
    text_append_safe(&out, span_of(flags_operand_or(invocation, setup.folder)));
    buffer_append_string(&out, " has no authoring defects\n");
    output_text(&out);
    return true;
}

static const struct flag flags[] = {
    FLAG_TRUST,
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command check_command = {
    .name = "check",
    .usage = "[OPTIONS] [DIR]",
    .description = "List every authoring defect of DIR/evaluation.json, with its line and column.\n"
                   "It runs nothing. Exits 0 if there is none, and 10 otherwise.",
    .example = "bellglass check evals/grader",
    .flags = flags,
    .max_operands = 1,
    .run = run_check,
};
