/* What the parts that report gaps share: the findings so far, and the fix in the making. */
#pragma once

#include "replay/gaps/draft.h"
#include "replay/gaps/proposals.h"

struct finder {
    struct gaps *gaps;
    const struct gap_evidence *evidence;
    struct survey survey;
    struct list oracle_ids; /* The evaluation's, and those of the fixes so far. */
    size_t counts[GAP_KIND_COUNT];

    /* For the gap that is reported next. */
    struct sketch sketch;
    struct buffer message;
    struct buffer plan; /* JSON values, with commas between them. */
    struct buffer oracles;
    bool unready;
};

/* Adds to the message. Each `%` takes a C string from a server, which is made safe to show. */
void finder_say(struct finder *finder, const char *format, ...);

void finder_add_step(struct finder *finder, struct span step);

/* Makes the checks of the sketch an oracle of the fix. */
void finder_add_oracle(struct finder *finder, const char *start, const char *tool,
                       const char *field);

/* Adds the check that two calls agree. */
void finder_add_comparison(struct finder *finder, const struct datum *datum,
                           const struct datum *other);

/* Reports a gap with the message and the fix so far, and the sketch as its last oracle. */
void finder_report(struct finder *finder, enum gap_kind kind, const char *tool, const char *field);

/* The gaps that oracles alone can close. */
void find_unread_answers(struct finder *finder);
void find_uncompared_siblings(struct finder *finder);

/* Those that need more calls. */
void find_missing_calls(struct finder *finder);
