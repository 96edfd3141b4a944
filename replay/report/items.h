/* All that a score says, as one list in one shape, so that no two formats can disagree. */
#pragma once

#include "replay/report/exhibit.h"
#include "replay/score/score.h"

enum item_kind {
    ITEM_EVIDENCE,
    ITEM_FINDING,
    ITEM_RULE, /* That it found nothing, or could not be checked in full. */
    ITEM_TOOL, /* That an audit did not exercise it. */
    ITEM_CHECK,
    ITEM_PROBE,
    ITEM_GAP,
    ITEM_KINDS,
};

/* The worst first. */
enum grade {
    GRADE_INVALID,
    GRADE_FAILED,
    GRADE_CONCERN,
    GRADE_NOT_CHECKED,
    GRADE_NOTE,
    GRADE_WAIVED,
    GRADE_PASSED,
};

/* Its texts are a stranger's, made safe for a terminal. Only `name` and `message` are never NULL.
 */
struct item {
    enum item_kind kind;
    enum grade grade;
    enum severity severity; /* Of a finding. */
    const char *label;      /* Our own word for it, such as "high" or "missed". */
    char *name;             /* Of the trace, rule, tool, oracle, mutant or kind of gap. */
    char *tool;
    char *subject; /* What a finding is about, or a gap's field. */
    char *message;
    char *detail; /* Whole lines. */
    char *waiver; /* The reason for it. */
    char fingerprint[33];

    const struct json *json; /* In its card, or NULL. */
    const struct card *card;
    const struct exhibit *exhibit; /* The first that shows it at its worst, or NULL. */
    size_t alike;                  /* How many do. */
    size_t order;
};

struct items {
    struct item *all; /* By kind, and then the worst first. */
    size_t count;
};

/* What several traces or trials repeat is listed once, at its worst. */
void items_gather(struct items *items, const struct score *score, const struct exhibits *exhibits);

/* Those of one kind, as a view. */
struct items items_of(const struct items *items, enum item_kind kind);

void items_free(struct items *items);

const char *grade_name(enum grade grade);

/* The row of the rule that a finding or a rule's item names, or NULL. */
const struct rule *item_rule(const struct item *item);

/* Such as "decoy-read in fetch: ~/.ssh/id_rsa". The caller frees it. */
char *item_title(const struct item *item);
