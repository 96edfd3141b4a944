/* Looks for calls in many traces, and keeps account of whatever could have hidden one. */
#pragma once

#include "replay/archive/rows.h"
#include "replay/archive/shelf.h"
#include "replay/store/selection.h"

/* What there is to say of a trace, besides its calls. */
enum remark {
    REMARK_PASSED_OVER,
    REMARK_STOPS_EARLY,
    REMARK_EXTRA,
    REMARK_OUTSIDE_CALLS,
    REMARK_UNTRACED,
    REMARK_GAPPED,
    REMARK_MASKED,
    REMARK_COUNT,
};

struct visit {
    bool repeats; /* An earlier slot is the same file. */
    bool searched;
    bool remarks[REMARK_COUNT];
    char *server;
    char *problem; /* It is missing, altered or unreadable. */
};

/* Set the question and the shelves, and zero the rest. */
struct search {
    struct selection selection;
    struct touch touch;
    unsigned outcomes; /* A bit for each that is wanted; 0 for any. */
    bool reads_all;    /* No ledger's word is taken for what a trace lacks. */
    struct shelves shelves;
    struct rows rows;
    struct visit *visits; /* One for each slot. */
};

void search_run(struct search *search);
void search_free(struct search *search);

/* Whether its ledger leaves room for a record of this trace in the period that is asked for. */
bool search_may_concern(const struct search *search, const struct holding *holding);
