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
};

/* Scores each trace or run that the store does not know yet, and stores the result. */
bool score_make(struct score *score, const struct scoring *scoring, const struct list *paths,
                struct error *err);

/* Whether a folder is a score. */
bool score_is_folder(const char *path);

/* Reads a stored score. Its cards get the paths of the traces and runs that lie beside it. */
bool score_load(struct score *score, const char *path, struct error *err);

void score_free(struct score *score);
