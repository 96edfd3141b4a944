/* What the commands that end in a score share: their options, and the way from sources to a status.
 */
#pragma once

#include "common/cli/command.h"
#include "replay/oracle/evaluation.h"
#include "replay/score/portion.h"

#define SCORING_MUTANTS_MAX ((size_t)1000000)

struct scoring {
    const struct evaluation *evaluation;

    /* These decide verdicts. */
    enum severity fail_on;
    double min_strength;
    bool mutates; /* Recorded answers. */
    size_t max_mutants;
    uint64_t seed;

    struct shard shard;            /* What --shard asks for. */
    const struct portion *portion; /* Where that has chosen the sources; else NULL. */

    const char *into; /* NULL for the usual folder. */
    struct list labels;
    bool rechecks;
    bool trusted;         /* The evaluation's judge may be asked. */
    bool transient;       /* No store is read or written, and no judge is asked. */
    const char *baseline; /* NULL for the one beside a run's evaluation, if there is one. */
    bool no_baseline;
    bool adds_history;
    const char *history; /* NULL for the one beside the run's evaluation. */
    bool strict;
    bool as_json;
};

/* clang-format off */
#define FLAGS_BASELINE                                                                             \
    { "baseline", "DIR", "Compare with this baseline, not the evaluation's own", 0 },              \
    { "no-baseline", NULL, "Compare with no baseline", 0 }
/* clang-format on */

/* --fail-on, --min-strength, --mutate, --strict and --json, for a command's `more_flags`. */
const struct flag *scoring_flag(size_t index);

/*
 * Reads those, and also --into, --label, --recheck, --trust, --seed, --max-mutants, --history,
 * --shard and FLAGS_BASELINE where the command has them. `evaluation` must outlive it. Call
 * scoring_free either way.
 */
bool scoring_start(struct scoring *scoring, const struct evaluation *evaluation,
                   const struct invocation *invocation, struct error *err);
void scoring_free(struct scoring *scoring);

/* These take the options that a stored score was made with: all, or only those of --mutate. */
void scoring_adopt(struct scoring *scoring, const struct json *ruleset, const struct json *labels);
void scoring_adopt_mutation(struct scoring *scoring, const struct json *mutate);
