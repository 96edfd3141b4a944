/* A score for a command that only reads one. */
#pragma once

#include "replay/score/score.h"

/* Scores a command's operands, stores nothing and asks no judge. One run keeps its last options. */
bool score_afresh(struct score *score, const struct invocation *invocation, struct defects *defects,
                  struct error *err);

/*
 * Loads a stored score; or scores a run, a trace or a folder of them, and stores nothing. Of the
 * invocation's flags it reads --evaluation and --trace-dir. Call score_free either way.
 */
bool score_obtain(struct score *score, const char *name, struct invocation *invocation,
                  struct error *err);

/* False, with ERROR_INVALID and the cause, where its verdict is INVALID. */
bool score_require_valid(const struct score *score, const char *name, struct error *err);

#define FLAG_EVALUATION                                                                            \
    {                                                                                              \
        "evaluation", "DIR", "Score a run or trace with DIR/evaluation.json", 0                    \
    }
