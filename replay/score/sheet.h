/* One trace against one evaluation: a mark for each oracle. It prints nothing. */
#pragma once

#include "replay/oracle/evaluation.h"

/* A value longer than this is kept as the start of its JSON text. */
#define EXCERPT_MAX ((size_t)2048)

struct excerpt {
    char *json; /* NULL where there is no value. */
    bool cut;
};

/* What came of one oracle on one trace. All but the counts describe the first worst case. */
struct mark {
    const struct oracle *oracle;
    enum truth truth;
    size_t calls;       /* That an oracle with "tool" was applied to. */
    size_t calls_alike; /* Those of them that came out as `truth`. */

    const struct check *check; /* NULL for a pass, and where no call matched. */
    bool negated;
    int64_t seq; /* Of the call; negative where there is none. */
    enum outcome outcome;
    struct excerpt expected;
    struct excerpt actual;
    struct excerpt match;
    const char *reason;
};

struct sheet {
    char *path;
    char *problem; /* Why it is unscorable, and has no marks; or NULL. */
    bool closed;
    struct mark *marks;
    size_t mark_count;
};

struct sheet sheet_score(const struct evaluation *evaluation, const char *path);
void sheet_free(struct sheet *sheet);
