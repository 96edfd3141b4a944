/* The end of `score`, `eval` and `merge`: the score, its baseline and its line in the history. */
#pragma once

#include "replay/score/scoring.h"

struct score;

/* Adds a score to the history, compares it with its baseline, prints both, and gives the status. */
int conclude_score(const struct scoring *scoring, const struct score *score);

/* Scores traces and runs by their paths, stores the score, and concludes. */
bool conclude_sources(const struct scoring *scoring, const struct list *paths, int *status,
                      struct error *err);
