#include "replay/command/commands.h"
#include "replay/output.h"
#include "replay/score/obtain.h"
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

static bool run_compare(struct invocation *invocation, struct error *err)
{
    AUTO(document_free) struct document before = { 0 };
    AUTO(document_free) struct document after = { 0 };
    AUTO(document_free) struct document comparison = { 0 };
    if (!load_side(&before, invocation->operands.items[0], invocation, err)
        || !load_side(&after, invocation->operands.items[1], invocation, err))
        return false;
    comparison_make(&comparison, before.root, after.root);
    if (comparison_regressed(comparison.root))
        invocation->status = EXIT_GATE_FAILED;

    AUTO(buffer_free) struct buffer text = { 0 };
    if (invocation_has(invocation, "json")) {
        output_json(&(struct json_writer){ .out = &comparison.text });
    } else {
        comparison_append(&text, comparison.root);
        output_text(&text);
    }
    return true;
}

static const struct flag flags[] = {
    FLAG_EVALUATION,
    { "json", NULL, "Print the comparison as JSON", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command compare_command = {
    .name = "compare",
    .usage = "[OPTIONS] BEFORE AFTER",
    .description = "Say what flipped and what moved between two scores, runs, traces, folders of "
                   "traces or baselines.\nExits 1 on a regression.",
    .example =
        "bellglass compare evals/grader/baseline evals/grader/runs/20261007T091047070Z-ef078a64",
    .flags = flags,
    .min_operands = 2,
    .max_operands = 2,
    .run = run_compare,
};
