/* `calibrate` measures an evaluation's judge against its examples, and writes the stamp. */
#include "common/io.h"
#include "common/json/layout.h"
#include "common/json/members.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/judge/stamp.h"
#include "replay/oracle/evaluation.h"
#include "replay/output.h"
#include "replay/run/run.h"
#include "replay/store/own.h"

static bool check_ready(struct evaluation *evaluation, const struct invocation *invocation,
                        struct error *err)
{
    struct config *config = &evaluation->config;
    const struct json *calibration = json_member(config->root, "calibration");
    AUTO_FREE char *obstacle = agreement_obstacle(evaluation->judge);
    if (obstacle)
        config_defect(config, calibration ? calibration : config->root,
                      "List good and bad answers under \"calibration\": {\"examples\": "
                      "[{\"oracle\": ID, \"answer\": TEXT, \"label\": 0.9}]}.",
                      "%s", obstacle);
    if (!defects_none(config->defects, err))
        return false;
    AUTO_FREE char *folder = path_parent(config->name);
    if (run_is_folder(folder)) {
        error_store(err, ERROR_USAGE, "a run is sealed, and cannot take a stamp");
        return error_advise(err, "Name the evaluation's own folder.");
    }
    if (invocation_has(invocation, "trust"))
        return true;
    error_store(err, ERROR_USAGE, "the evaluation's judge is asked only with --trust");
    return error_advise(err,
                        "Read its \"judge\", which gets a key or runs a command. If you "
                        "agree to that, pass --trust.");
}

/* A provider's failure says nothing of the judge, so it leaves the old stamp as it is. */
static bool measure(struct judge *judge, struct document *stamp, struct error *err)
{
    AUTO_FREE const struct opinion **opinions = memory_new(judge->example_count, sizeof(void *));
    for (size_t i = 0; i < judge->example_count; i++)
        opinions[i] = judge_consult(judge, &judge->examples[i].question);
    judge_settle(judge);
    if (judge_failure(judge)) {
        *err = *judge_failure(judge);
        return error_recast(err, ERROR_HOST);
    }
    stamp_write(judge, opinions, &stamp->text);
    document_parse(stamp);
    return true;
}

static void print_text(const struct json *stamp, const char *path)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    if (json_first(json_member(stamp, "worst")))
        buffer_append_string(&out, "Furthest from their labels:\n");
    JSON_EACH (example, json_member(stamp, "worst")) {
        buffer_append_string(&out, "  ");
        output_append_column(&out, json_member(example, "id"), 20);
        buffer_append_string(&out, "label ");
        output_append_column(&out, json_member(example, "label"), 4);
        buffer_append_string(&out, "score ");
        output_append_column(&out, json_member(example, "score"), 4);
        output_append_value(&out, json_member(example, "reason"), 200);
        buffer_append_byte(&out, '\n');
    }
    buffer_append_string(&out, "Stamp: ");
    text_append_safe(&out, span_of(path));
    buffer_append_byte(&out, '\n');
    stamp_append_status(&out, stamp);
    output_text(&out);
}

static void print_json(const struct json *stamp, const char *path)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_members(&writer, stamp, NULL);
    json_put_string(&writer, "stamp", path);
    json_close_object(&writer);
    output_json(&writer);
}

static bool run_calibrate(struct invocation *invocation, struct error *err)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    const char *place = flags_operand_or(invocation, ".");
    if (!evaluation_load(&evaluation, place, &invocation->defects, err)
        || !check_ready(&evaluation, invocation, err))
        return false;
    struct judge *judge = evaluation.judge;
    judge->leave = JUDGE_TRUSTED;
    judge->forgets = invocation_has(invocation, "fresh");

    AUTO(document_free) struct document stamp = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO_FREE char *path = path_join(judge_home(judge), STAMP_FILE);
    if (!own_check(path, ERROR_USAGE, err) || !measure(judge, &stamp, err))
        return false;
    json_layout(stamp.root, &text);
    if (!span_ends_with(buffer_span(&text), "\n"))
        buffer_append_byte(&text, '\n');
    if (!io_replace_file(path, buffer_span(&text), err))
        return false;
    (invocation_has(invocation, "json") ? print_json : print_text)(stamp.root, path);
    if (!json_text_is(json_member(stamp.root, "state"), "calibrated"))
        invocation->status = EXIT_GATE_FAILED;
    return true;
}

static const struct flag flags[] = {
    { "trust", NULL, "Let the evaluation's judge get its key, or run its command", 0 },
    { "fresh", NULL, "Ask the judge again, even where its reply is cached", 0 },
    { "json", NULL, "Print the stamp as JSON", 0 },
    { 0 },
};

const struct command calibrate_command = {
    .name = "calibrate",
    .usage = "--trust [OPTIONS] [DIR]",
    .description =
        "Have the judge of DIR/evaluation.json score its labelled examples, and write how well it\n"
        "agrees with the labels to DIR/" STAMP_FILE ". Commit that file.\n"
        "Exits 0 if it passes, 1 if not, 10 for a bad evaluation, and 12 if the judge cannot be\n"
        "reached.",
    .example = "bellglass calibrate --trust evals/search",
    .flags = flags,
    .max_operands = 1,
    .run = run_calibrate,
};
