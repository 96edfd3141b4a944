/* One model's cases in two results, matched by id and counted on the same terms. */
#pragma once

#include "replay/select/figures.h"
#include "replay/stats/exact.h"

enum pairing_side {
    PAIRING_BEFORE,
    PAIRING_AFTER,
    PAIRING_SIDES,
};

/* Lists of ids. The last three are of cases that are not paired. */
enum pairing_list {
    PAIRING_GAINED,
    PAIRING_LOST,
    PAIRING_CHANGED, /* It expects another tool now, which is no mere new name. */
    PAIRING_TRIMMED, /* One side had more repeats, and those are not used. */
    PAIRING_ADDED,
    PAIRING_REMOVED,
    PAIRING_UNANSWERED,
    PAIRING_LISTS,
};

struct pairing {
    struct roster labels; /* By their later names. */
    struct figures *by_label[PAIRING_SIDES];
    struct figures all[PAIRING_SIDES];
    struct list ids[PAIRING_LISTS];

    struct roster old_names;
    struct list new_names; /* One for each of those. */

    /* A case is first_only where its share of right answers fell, and second_only where it rose. */
    struct pairs pairs;
    bool has_fractions; /* Some share is neither 0 nor 1. */
};

/* Takes two lists of "choices", which may be a stranger's. False where one is malformed. */
bool pairing_make(struct pairing *pairing, const struct json *before, const struct json *after);

void pairing_free(struct pairing *pairing);
