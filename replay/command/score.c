#include "replay/score/score.h"
#include "replay/command/commands.h"
#include "replay/store/catalog.h"

static enum exit_status status_of(enum verdict verdict, bool strict)
{
    if (verdict == VERDICT_INVALID)
        return EXIT_INVALID;
    bool failed = verdict == VERDICT_FAIL || (verdict == VERDICT_CONCERNS && strict);
    return failed ? EXIT_GATE_FAILED : EXIT_DONE;
}

static bool run_score(struct invocation *invocation, struct error *err)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    const char *place = invocation_value(invocation, "evaluation");
    if (place && !evaluation_load(&evaluation, place, &invocation->defects, err))
        return false;
    AUTO(list_free) struct list paths = { 0 };
    if (!catalog_gather(&invocation->operands, invocation_value(invocation, "trace-dir"), &paths,
                        err))
        return false;

    AUTO(score_free) struct score score = score_traces(&evaluation, &paths);
    (invocation_has(invocation, "json") ? score_print_json : score_print_text)(&score);
    invocation->status = (int)status_of(score.verdict, invocation_has(invocation, "strict"));
    return true;
}

static const struct flag flags[] = {
    { "evaluation", "DIR", "Take the oracles from DIR/evaluation.json", 0 },
    { "strict", NULL, "Exit 1 for CONCERNS too", 0 },
    { "json", NULL, "Print the score as JSON", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command score_command = {
    .name = "score",
    .usage = "[OPTIONS] TRACE|DIR...",
    .description = "Check traces against an evaluation's oracles. It starts no server.\n"
                   "Exits 0 for PASS and CONCERNS, 1 for FAIL, 3 for INVALID, and 10 for a bad "
                   "evaluation.\n" HELP_TRACE_NAMES,
    .example = "bellglass score latest --evaluation evals/grader",
    .flags = flags,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_score,
};
