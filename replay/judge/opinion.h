/* What a judge's reply comes to, once it has been checked. It does no I/O. */
#pragma once

#include "replay/judge/question.h"

enum opinion_state {
    OPINION_WANTING,  /* The judge was not asked, or its provider failed. */
    OPINION_UNUSABLE, /* It replied, but not with a judgement. */
    OPINION_VOID,     /* There is nothing that it could judge, and asking again would not help. */
    OPINION_GIVEN,
};

struct opinion {
    enum opinion_state state;
    const char *reason; /* The judge's own, or why there is no score. */
    double score;       /* From 0 to 1. */
    bool contradicted;
    struct buffer claims; /* A JSON list, for `grounded`. */
    struct buffer words;  /* Holds a reason that is not a constant. */
};

/* Whether it is worth keeping: asking again could give nothing better. */
static inline bool opinion_is_final(const struct opinion *opinion)
{
    return opinion->state >= OPINION_VOID;
}

/* Replaces what the opinion was. */
void opinion_read(struct opinion *opinion, const struct brief *brief, struct span reply);
void opinion_withhold(struct opinion *opinion, enum opinion_state state, const char *reason);

void opinion_free(struct opinion *opinion);
