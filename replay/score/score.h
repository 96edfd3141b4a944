/* A score: the sheets of several traces, and the one verdict that follows from them. */
#pragma once

#include "replay/score/sheet.h"

enum verdict {
    VERDICT_PASS,
    VERDICT_CONCERNS,
    VERDICT_FAIL,
    VERDICT_INVALID,
};

struct score {
    struct digest ruleset;
    struct sheet *sheets;
    size_t sheet_count;

    size_t traces;
    size_t unscorable;
    size_t unclosed;
    size_t marks[TRUTH_PASS + 1]; /* How many there are of each truth. */

    enum verdict verdict;
    char *summary;
    const char *recovery; /* Set for VERDICT_INVALID. */
};

struct score score_traces(const struct evaluation *evaluation, const struct list *paths);
void score_free(struct score *score);

void score_print_text(const struct score *score);
void score_print_json(const struct score *score);
