/* Makes a lift: tries each server once, makes the attempts in turn, and seals what came of them. */
#pragma once

#include "replay/eval/pool.h"
#include "replay/lift/attempt.h"
#include "replay/run/draft.h"
#include "replay/setup/project.h"

struct experiment_options {
    const struct assignment *only; /* NULL for every task. */
    size_t jobs;
    bool verbose;
    const struct secret_key *key; /* May be NULL. */
};

/* An attempt's place in the plan. */
struct bout {
    struct assignment *task;
    const struct side *side;
    size_t run; /* From 0. */
    char *name; /* Of its files. */
    struct attempt attempt;
};

/* Set the first two, and zero the rest. */
struct experiment {
    struct setup *setup;
    struct experiment_options options;

    struct project project;
    struct pool pool;
    struct draft draft;
    char *built;
    struct list flags;
    struct list covered;
    struct bout *bouts; /* In the order in which they start. */
    size_t bout_count;
    struct list notices; /* All that has been said on stderr about the result's worth. */
};

/* Fails if a server does not start, or if no attempt at all can be counted. */
bool experiment_run(struct experiment *experiment, struct error *err);

/* Keeps it, with its result, at `draft.run.path`. */
bool experiment_publish(struct experiment *experiment, struct span result, struct error *err);

/* After SIGINT, SIGTERM or SIGHUP, this cleans up and then ends the process by that signal. */
void experiment_close(struct experiment *experiment);
