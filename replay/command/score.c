/* `score` holds runs and traces to the rules and the oracles. */
#include "replay/command/commands.h"
#include "replay/score/scoring.h"
#include "replay/score/sources.h"
#include "replay/store/period.h"
#include "replay/track/conclude.h"

static bool run_score(struct invocation *invocation, struct error *err)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(scoring_free) struct scoring scoring = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    AUTO(portion_free) struct portion portion = { 0 };
    if (!sources_load(invocation, &paths, &evaluation, &invocation->defects, err)
        || !scoring_start(&scoring, &evaluation, invocation, err))
        return false;
    if (scoring.shard.count > 0) {
        portion_take(&portion, &scoring.shard, &scoring.labels, &paths);
        scoring.portion = &portion;
    }
    return conclude_sources(&scoring, scoring.portion ? &portion.paths : &paths,
                            &invocation->status, err);
}

static const struct flag flags[] = {
    { "evaluation", "DIR", "Take the oracles from DIR/evaluation.json, not from the run", 0 },
    { "into", "DIR", "Keep the score in DIR, not in scores/ beside its source", 0 },
    { "label", "NAME|KEY=VALUE", "Note a label on the score", 0 },
    { "shard", "I/N", "Score only the I-th of N shares of the sources, for `merge` to join", 0 },
    { "recheck", NULL, "Score afresh what is already scored under these rules", 0 },
    { "trust", NULL, "Let the evaluation's judge get its key and the answers, or run its command",
      0 },
    FLAGS_BASELINE,
    { "max-mutants", "N", "With --mutate, make at most N of each trace or run (10000)", 0 },
    { "seed", "N", "With --mutate, choose another sample of them", 0 },
    FLAGS_SOURCES,
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command score_command = {
    .name = "score",
    .usage = "[OPTIONS] RUN|TRACE|DIR...",
    .description =
        "Hold runs and traces to the built-in rules and an evaluation's oracles. It starts no "
        "server.\nExits 0 for PASS and CONCERNS, 1 for FAIL, 3 for INVALID, and 10 for a bad "
        "evaluation.\n" HELP_TRACE_NAMES "\n" HELP_TIMES,
    .example = "bellglass score latest --evaluation evals/grader",
    .flags = flags,
    .more_flags = scoring_flag,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_score,
};
