/* A score: the cards of some traces and runs under one ruleset, and the verdict over them. */
#pragma once

#include "replay/score/tally.h"

#define SCORE_FORMAT 1

/* A zeroed one is empty. */
struct score {
    char *path; /* Its folder; NULL where it was not stored. */
    struct document ruleset;
    struct document head; /* score.json */
    struct card *cards;
    size_t card_count;
    struct tally tally;
    enum verdict verdict;
    struct list rules_changed;
    size_t *missing; /* The shards that a merge lacks. */
    size_t missing_count;
};

/* Scores each trace or run that the store does not know yet, and stores the result. */
bool score_make(struct score *score, const struct scoring *scoring, const struct list *paths,
                struct error *err);

/*
 * Makes a score of the cards that it already has, and stores it in `home`, which may be NULL. It
 * gets the ruleset and notes of `model`, one of the shards that the cards come from.
 */
bool score_assemble(struct score *score, const struct scoring *scoring, const struct score *model,
                    const char *home, struct error *err);

/* Whether a folder is a score. */
bool score_is_folder(const char *path);

/* Reads a stored score. Its cards get the paths of the traces and runs that lie beside it. */
bool score_load(struct score *score, const char *path, struct error *err);

void score_free(struct score *score);
