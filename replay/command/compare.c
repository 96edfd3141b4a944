/* `compare` sets two standings, or two results of `select`, side by side. */
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/score/obtain.h"
#include "replay/select/result.h"
#include "replay/select/versus.h"
#include "replay/track/baseline.h"
#include "replay/track/comparison.h"

static bool load_side(struct document *standing, const char *name, struct invocation *invocation,
                      struct error *err)
{
    if (baseline_exists(name))
        return baseline_load(standing, name, err);
    AUTO(score_free) struct score score = { 0 };
    if (!score_obtain(&score, name, invocation, err) || !score_require_valid(&score, name, err))
        return false;
    standing_make(standing, &score, false);
    return true;
}

static void print(struct document *comparison, const struct invocation *invocation,
                  void (*append)(struct buffer *out, const struct json *comparison))
{
    AUTO(buffer_free) struct buffer text = { 0 };
    if (invocation_has(invocation, "json")) {
        output_json(&(struct json_writer){ .out = &comparison->text });
    } else {
        append(&text, comparison->root);
        output_text(&text);
    }
}

static bool read_max_drop(const struct invocation *invocation, double *share, struct error *err)
{
    const char *text = invocation_value(invocation, "max-drop");
    *share = 0;
    if (!text || (flags_parse_decimal(text, 0, 1, share) && *share < 1))
        return true;
    error_store(err, ERROR_USAGE, "--max-drop must be at least 0 and below 1, not \"%s\"", text);
    return error_advise(err, "Write 0.05 for five points.");
}

static bool compare_selections(struct invocation *invocation, struct error *err)
{
    AUTO(document_free) struct document before = { 0 }, after = { 0 }, versus = { 0 };
    double max_drop;
    if (!read_max_drop(invocation, &max_drop, err)
        || !select_result_load(&before, invocation->operands.items[0], err)
        || !select_result_load(&after, invocation->operands.items[1], err)
        || !versus_make(&versus, before.root, after.root, max_drop, err))
        return false;
    if (comparison_regressed(versus.root))
        invocation->status = EXIT_GATE_FAILED;
    else if (!json_is_true(json_member(versus.root, "complete")))
        invocation->status = EXIT_INVALID;
    print(&versus, invocation, versus_append);
    return true;
}

static bool run_compare(struct invocation *invocation, struct error *err)
{
    if (invocation_has(invocation, "max-drop")
        || select_result_is_file(invocation->operands.items[0])
        || select_result_is_file(invocation->operands.items[1]))
        return compare_selections(invocation, err);

    AUTO(document_free) struct document before = { 0 };
    AUTO(document_free) struct document after = { 0 };
    AUTO(document_free) struct document comparison = { 0 };
    if (!load_side(&before, invocation->operands.items[0], invocation, err)
        || !load_side(&after, invocation->operands.items[1], invocation, err))
        return false;
    comparison_make(&comparison, before.root, after.root);
    if (comparison_regressed(comparison.root))
        invocation->status = EXIT_GATE_FAILED;
    print(&comparison, invocation, comparison_append);
    return true;
}

static const struct flag flags[] = {
    FLAG_EVALUATION,
    { "max-drop", "SHARE", "For `select`: let a tool's figure drop by this much (0)", 0 },
    { "json", NULL, "Print the comparison as JSON", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command compare_command = {
    .name = "compare",
    .usage = "[OPTIONS] BEFORE AFTER",
    .description =
        "Say what flipped and what moved between two scores, runs, traces, folders of "
        "traces or baselines,\nor between two saved results of `select`. Exits 1 on a regression.",
    .example = "bellglass compare evals/grader/baseline latest --evaluation evals/grader",
    .flags = flags,
    .min_operands = 2,
    .max_operands = 2,
    .run = run_compare,
};
