/* One of a task's checks: what it asks of an attempt, and whether an attempt gave that. */
#pragma once

#include "replay/setup/setup.h"

/* What an attempt has left behind. */
struct evidence {
    struct span output;
    bool output_is_cut;
    const struct transcript *calls;

    /*
     * Runs a policy's target in the attempt's copy, and gives its stdout. It passes if the status
     * is 0, and is not checked if bellglass failed or a wanted output was cut. `output` may be
     * NULL.
     */
    enum truth (*run)(void *context, struct policy *policy, struct buffer *output);
    void *context;
};

struct criterion {
    const struct criterion_kind *kind; /* NULL only where the evaluation has defects. */
    const struct json *source;
    char *label;
    char *arm; /* NULL where it applies to all, and so counts toward the lift. */

    /* What the kinds keep. */
    char *file;
    bool wants_absent;
    struct pattern *pattern;
    struct policy *command;
    struct list tools; /* Patterns, in order. */
    int64_t at_least;
    int64_t at_most;
    struct oracle oracle;
    const struct oracle *named_oracle; /* Set in place of that, for one of the evaluation's own. */
    bool is_judged;
    const struct evaluation *evaluation;
};

/* Reads it after the study's sides. What is wrong becomes defects. */
void criterion_read(struct criterion *criterion, struct setup *setup, const struct json *source);

/* Whether it applies to the arm with this id. */
bool criterion_applies(const struct criterion *criterion, const char *arm);

/* Whether an attempt without any server is bound to miss it. */
bool criterion_needs_server(struct criterion *criterion);

/* A check with a command can be judged once in each process. */
enum truth criterion_judge(struct criterion *criterion, const struct evidence *evidence);

void criterion_free(struct criterion *criterion);
