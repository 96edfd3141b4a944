/* `explain` says what kept a score from PASS. */
#include "replay/command/commands.h"
#include "replay/explain/explanation.h"
#include "replay/output.h"
#include "replay/score/obtain.h"

static bool run_explain(struct invocation *invocation, struct error *err)
{
    AUTO(score_free) struct score score = { 0 };
    AUTO(document_free) struct document explanation = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    if (!score_obtain(&score, invocation->operands.items[0], invocation, err))
        return false;
    explanation_make(&explanation, &score, invocation_value(invocation, "only"));
    if (invocation_has(invocation, "json")) {
        output_json(&(struct json_writer){ .out = &explanation.text });
    } else {
        explanation_append(&text, &score, explanation.root);
        output_text(&text);
    }
    invocation->status = score.verdict == VERDICT_INVALID ? EXIT_INVALID : EXIT_DONE;
    return true;
}

static const struct flag flags[] = {
    { "only", "PATTERN", "Explain these oracles, rules or mutants, even where they passed", 0 },
    FLAG_EVALUATION,
    { "json", NULL, "Print the explanation as JSON", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command explain_command = {
    .name = "explain",
    .usage = "[OPTIONS] SCORE|RUN|TRACE",
    .description =
        "Say what failed and why, down to the oracle, the value and the trace's records.",
    .example = "bellglass explain latest --only O-001",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_explain,
};
