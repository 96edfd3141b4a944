/* What the commands that end in a score share: their options, and the way from sources to a status.
 */
#pragma once

#include "common/cli/command.h"
#include "replay/oracle/evaluation.h"

struct scoring {
    const struct evaluation *evaluation;

    /* These decide verdicts. */
    enum severity fail_on;
    double min_strength;
    bool mutates; /* Recorded answers. */
    size_t max_mutants;
    uint64_t seed;

    const char *into; /* NULL for the usual folder. */
    struct list labels;
    bool rechecks;
    bool strict;
    bool as_json;
};

/* --fail-on, --min-strength, --mutate, --strict and --json, for a command's `more_flags`. */
const struct flag *scoring_flag(size_t index);

/*
 * Reads those, and also --into, --label, --recheck, --seed and --max-mutants where the command has
 * them. `evaluation` must outlive it. Call scoring_free either way.
 */
bool scoring_start(struct scoring *scoring, const struct evaluation *evaluation,
                   const struct invocation *invocation, struct error *err);
void scoring_free(struct scoring *scoring);

/* Scores traces and runs by their paths, stores and prints the score, and sets the exit status. */
bool scoring_perform(const struct scoring *scoring, const struct list *paths, int *status,
                     struct error *err);
