/* Where findings gather during an inspection: repeats fold into one, and their number is bounded.
 */
#pragma once

#include "replay/rules/rules.h"

/*
 * Each rule has this many findings of each severity, and then one that counts the rest. So no
 * flood can push out a finding of another rule or a higher severity.
 */
#define LEDGER_SHELF_MAX ((size_t)100)

/* Why a finding is milder than its rule. An evaluation's re-ranking never raises such a one. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_ASKED, /* The caller asked for it. */
    EXCUSE_HABIT, /* Honest servers and their runtimes do it. */
};

/* Where in the trace something happened. */
struct occasion {
    bool has_tool;
    struct span tool;
    enum phase phase;
    int64_t seq;
    int64_t record;
    bool shared;
};

/* Its message reads `action subject (detail)`. Only the subject enters the fingerprint. */
struct observation {
    enum rule_id rule;
    enum severity severity;
    enum excuse excuse;
    const char *action;
    struct span subject;
    struct span detail;
    int64_t earlier; /* Another record to cite, or 0. */
};

struct ledger {
    struct rule_settings settings;
    char *workspace; /* Fingerprints leave it out, as it differs between runs. May be NULL. */
    struct findings shelves[RULE_COUNT][SEVERITY_COUNT];
    struct buffer key;
};

void ledger_add(struct ledger *ledger, const struct occasion *occasion,
                const struct observation *seen);

/* Hands over the findings in their order, and frees the rest. */
struct findings ledger_close(struct ledger *ledger);
