/* Coverage gaps: what an evaluation would fail to notice, and how to close each. It does no I/O. */
#pragma once

#include "common/json/writer.h"
#include "replay/mutate/varying.h"
#include "replay/oracle/evaluation.h"
#include "replay/oracle/gap_kinds.h"

/* Of each kind. */
#define GAPS_LISTED_MAX ((size_t)200)

#define SCOUT_TRIALS 2

/* Every transcript has `keeps_all`. */
struct gap_evidence {
    const struct evaluation *evaluation;
    struct transcript *clean; /* An array. They are left as they were. */
    size_t clean_count;
    const struct varying *varying; /* Learned from them. */

    /* An array, which may be empty. Their steps are the plan's and then their own. */
    const struct transcript *scouts;
    size_t scout_count;
};

struct gap {
    enum gap_kind kind;
    char *tool;
    char *field;       /* A pointer with `*` for any element, or an argument's name; or NULL. */
    char *message;     /* One line, safe to show. */
    struct buffer fix; /* {"plan": [...], "oracles": [...]} */
    bool ready;        /* The fix was seen to pass, and needs nothing filled in. */
};

/* A zeroed one is empty. */
struct gaps {
    struct gap *items; /* In the order in which their fixes are to be appended. */
    size_t count;
    bool incomplete; /* A bound was reached, so there may be more. */
};

/* Waived gaps are among them. */
void gaps_find(struct gaps *gaps, const struct gap_evidence *evidence);

/*
 * Appends a JSON list of the steps that scouts should take after the plan. False, with nothing
 * appended, where no gap needs any. `spared`, unless NULL, says of each trace that its server gets
 * none.
 */
bool gaps_propose(const struct gap_evidence *evidence, const bool *spared, struct buffer *out);

/* Writes rule, tool, field, message, fix and ready into an open object. */
void gap_put_members(struct json_writer *writer, const struct gap *gap);

void gaps_free(struct gaps *gaps);
