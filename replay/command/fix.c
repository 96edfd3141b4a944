/* `fix` appends the fixes of a run's gaps to its evaluation. It starts no server. */
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/gaps/amend.h"
#include "replay/oracle/gap_kinds.h"
#include "replay/output.h"
#include "replay/score/card.h"
#include "replay/score/print.h"
#include "replay/score/probe.h"

struct fixing {
    const struct invocation *invocation;
    char *path;
    struct buffer text;
    struct evaluation evaluation;
    struct card card;
};

enum choice {
    CHOICE_APPENDED,
    CHOICE_LEFT, /* It was asked for, but is not ready. */
    CHOICE_NONE,
};

static void fixing_free(struct fixing *fixing)
{
    free(fixing->path);
    buffer_free(&fixing->text);
    evaluation_free(&fixing->evaluation);
    card_free(&fixing->card);
}

static bool fits(const struct fixing *fixing, const char *name, struct span value)
{
    const struct invocation *invocation = fixing->invocation;
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].flag->name, name) == 0
            && span_matches(value, invocation->flags[i].value))
            return true;
    return !invocation_has(invocation, name);
}

static enum choice choose(const struct fixing *fixing, const struct json *gap)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (json_member(gap, "waived")
        || !fits(fixing, "rule", json_text(json_member(gap, "rule"), &scratch))
        || !fits(fixing, "tool", json_text(json_member(gap, "tool"), &scratch)))
        return CHOICE_NONE;
    bool taken =
        json_is_true(json_member(gap, "ready")) || invocation_has(fixing->invocation, "all");
    return taken ? CHOICE_APPENDED : CHOICE_LEFT;
}

static const struct json *gaps_of(const struct fixing *fixing)
{
    return json_member(fixing->card.document.root, "gaps");
}

static bool check_rule(const struct fixing *fixing, struct error *err)
{
    for (enum gap_kind kind = 0; kind < GAP_KIND_COUNT; kind++)
        if (fits(fixing, "rule", span_of(gap_kind_name(kind))))
            return true;
    error_store(err, ERROR_USAGE, "--rule names no kind of gap");
    return error_advise(err, "Give one as `bellglass eval` prints it, such as whole-body.");
}

static bool load(struct fixing *fixing, struct defects *defects, struct error *err)
{
    const char *place = flags_operand_or(fixing->invocation, ".");
    fixing->path = path_is_folder(place) ? path_join(place, RUN_EVALUATION) : string_copy(place);
    if (!path_is_file(fixing->path)) {
        error_store(err, ERROR_DEFECTS, "there is no file %s", fixing->path);
        return error_advise(err, "Name an evaluation's folder.");
    }
    if (!io_read_file(fixing->path, CONFIG_SIZE_MAX, &fixing->text, err))
        return error_recast(err, ERROR_DEFECTS);
    return evaluation_parse(&fixing->evaluation, fixing->path, buffer_span(&fixing->text), defects,
                            err);
}

static bool has_same_plan(const struct fixing *fixing)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(evaluation_free) struct evaluation sealed = { 0 };
    struct error ignored;
    return evaluation_load(&sealed, fixing->card.path, &defects, &ignored)
        && plans_agree(&fixing->evaluation.steps, &sealed.steps);
}

/* The run is scored afresh: a stored card may be a stranger's, and the oracles may have changed. */
static bool score_run(struct fixing *fixing, struct error *err)
{
    const char *name = invocation_value(fixing->invocation, "run");
    AUTO_FREE char *run = run_find(name ? name : "latest", fixing->path, err);
    if (!run && !err->message[0]) {
        error_store(err, ERROR_INVALID, "there is no run %s", name ? name : "to take fixes from");
        error_store_recovery(err, "Make one with `bellglass eval`, or give its path to --run.");
    }
    AUTO(scoring_free) struct scoring scoring = { 0 };
    if (!run || !scoring_start(&scoring, &fixing->evaluation, fixing->invocation, err))
        return false;
    card_identify(&fixing->card, run);
    if (!fixing->card.problem)
        card_make(&fixing->card, &scoring);
    return !fixing->card.problem || error_set(err, ERROR_INVALID, "%s", fixing->card.problem);
}

static bool check_run(const struct fixing *fixing, struct error *err)
{
    const struct json *clean = json_first(json_member(fixing->card.document.root, "probes"));
    if (!has_same_plan(fixing)) {
        error_store(err, ERROR_INVALID, "the run %s was made with another plan", fixing->card.path);
        return error_advise(err, "Run `bellglass eval` again first.");
    }
    if (probe_state_named(json_member(clean, "state")) == PROBE_PASSED_CLEAN)
        return true;
    error_store(err, ERROR_INVALID, "the clean control of %s does not pass", fixing->card.path);
    return error_advise(err,
                        "A fix would pin wrong answers. Mend the server or the oracle, and run "
                        "`bellglass eval` again.");
}

static bool append_part(struct fixing *fixing, const char *key, struct error *err)
{
    AUTO(document_free) struct document items = { 0 };
    struct json_writer writer = document_begin(&items);
    json_open_array(&writer, NULL);
    JSON_EACH (gap, gaps_of(fixing))
        if (choose(fixing, gap) == CHOICE_APPENDED)
            JSON_EACH (item, json_member(json_member(gap, "fix"), key))
                json_put_value(&writer, NULL, item);
    json_close_array(&writer);
    if (amend_list(&fixing->text, key, document_parse(&items)))
        return true;
    error_store(err, ERROR_DEFECTS, "%s cannot take the fixes", fixing->path);
    return error_advise(err, "Save it as UTF-8, or choose fewer with --rule or --tool.");
}

static bool apply(struct fixing *fixing, struct defects *defects, struct error *err)
{
    AUTO(evaluation_free) struct evaluation amended = { 0 };
    size_t size = fixing->text.size;
    if (!append_part(fixing, "plan", err) || !append_part(fixing, "oracles", err)
        || !evaluation_parse(&amended, "the evaluation with the fixes", buffer_span(&fixing->text),
                             defects, err))
        return false;
    return fixing->text.size == size || invocation_has(fixing->invocation, "dry-run")
        || io_replace_file(fixing->path, buffer_span(&fixing->text), err);
}

static void print_json(const struct fixing *fixing)
{
    static const char *const names[CHOICE_NONE] = { "appended", "left" };

    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "evaluation", fixing->path);
    json_put_string(&writer, "run", fixing->card.path);
    json_put_boolean(&writer, "dryRun", invocation_has(fixing->invocation, "dry-run"));
    for (enum choice choice = 0; choice < CHOICE_NONE; choice++) {
        json_open_array(&writer, names[choice]);
        JSON_EACH (gap, gaps_of(fixing))
            if (choose(fixing, gap) == choice)
                json_put_value(&writer, NULL, gap);
        json_close_array(&writer);
    }
    json_close_object(&writer);
    output_json(&writer);
}

static size_t append_gaps(struct buffer *out, const struct fixing *fixing, enum choice choice)
{
    size_t count = 0;
    JSON_EACH (gap, gaps_of(fixing)) {
        if (choose(fixing, gap) == choice) {
            score_append_gap(out, gap);
            count++;
        }
    }
    return count;
}

static void print_text(const struct fixing *fixing)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    size_t left = append_gaps(&out, fixing, CHOICE_LEFT);
    if (left > 0)
        buffer_format(&out,
                      "Left out %zu fix%s not seen to work. Write the steps yourself, or pass "
                      "--all.\n\n",
                      left, left == 1 ? " that was" : "es that were");
    size_t count = append_gaps(&out, fixing, CHOICE_APPENDED);
    buffer_format(&out, "%s %zu fix%s to ",
                  invocation_has(fixing->invocation, "dry-run") ? "Would append" : "Appended",
                  count, count == 1 ? "" : "es");
    text_append_safe(&out, span_of(fixing->path));
    buffer_append_string(&out, ".\n");
    if (count > 0)
        buffer_append_string(&out, "A fix expects what the server did, right or wrong: read it.\n");
    output_text(&out);
}

static bool run_fix(struct invocation *invocation, struct error *err)
{
    AUTO(fixing_free) struct fixing fixing = { .invocation = invocation };
    if (!check_rule(&fixing, err) || !load(&fixing, &invocation->defects, err)
        || !score_run(&fixing, err) || !check_run(&fixing, err)
        || !apply(&fixing, &invocation->defects, err))
        return false;
    (invocation_has(invocation, "json") ? print_json : print_text)(&fixing);
    return true;
}

static const struct flag flags[] = {
    { "run", "RUN", "Take the gaps of this run, by path or id, not of the latest", 0 },
    { "rule", "PATTERN", "Only gaps of this kind, such as whole-body; repeatable", 0 },
    { "tool", "PATTERN", "Only gaps of this tool; repeatable", 0 },
    { "all", NULL, "Also append the fixes that are untried, or known to fail", 0 },
    { "dry-run", NULL, "Show what would be appended, and change nothing", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command fix_command = {
    .name = "fix",
    .usage = "[OPTIONS] [DIR]",
    .description =
        "Append to DIR/evaluation.json the steps and oracles that close the gaps of its latest "
        "run.\nComments and layout stay. It starts no server.\n"
        "Exits 3 if there is no run of this plan whose clean control passes.",
    .example = "bellglass fix evals/grader --rule whole-body --dry-run",
    .flags = flags,
    .max_operands = 1,
    .run = run_fix,
};
