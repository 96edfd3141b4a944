/* Trials without a server: a function answers each step, and the real reader takes in the trace. */
#pragma once

#include "replay/mutate/varying.h"
#include "replay/oracle/evaluation.h"
#include "tests/unit/support/sample.h"

#define REHEARSAL_TRIALS_MAX 3

/* 2026-10-07T09:10:47Z */
#define REHEARSAL_WALL (INT64_C(1791364247) * 1000000000)

struct cast_call {
    size_t trial;
    size_t step;
    const char *tool;
    const struct json *arguments;
};

struct cast {
    const char *tools; /* Definitions, with ' for ". May be NULL. */

    /* Appends the members of a reply, such as "result": {...}. ' may stand for ". */
    void (*answer)(const void *context, const struct cast_call *call, struct buffer *out);
    const void *context;
};

struct rehearsal {
    struct evaluation evaluation;
    struct transcript trials[REHEARSAL_TRIALS_MAX];
    size_t count;
    struct varying varying;
};

/* `text` is an evaluation. What varies is learned from the first `learned` trials. */
void rehearse(struct rehearsal *rehearsal, const char *text, const struct cast *cast, size_t trials,
              size_t learned);

void rehearsal_free(struct rehearsal *rehearsal);

/* Appends a result with this structuredContent, and its twin as text. */
void cast_put_body(struct buffer *out, const char *body);

/*
 * A cast's `answer` whose context is an array of texts, one for each call in turn. A text is a body
 * as above, unless it starts with 'result' or 'error'. Each trial has as many steps as the plan.
 */
struct script_cast {
    const char *const *answers;
    size_t steps;
};
void cast_answer_from_script(const void *script, const struct cast_call *call, struct buffer *out);

/* Whether every oracle passes on a trial. Otherwise the test fails, and names one. */
void assert_oracles_pass(const struct rehearsal *rehearsal, size_t trial);
