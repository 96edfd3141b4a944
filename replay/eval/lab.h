/*
 * Makes a run: takes arms, tries them side by side, and seals what came of it.
 *
 *     lab_open                 adds the clean arm
 *     lab_run                  fails unless the clean project builds and starts
 *     lab_add_*, lab_run       as often as needed; `draft.run` holds the trials so far
 *     lab_seal, lab_publish    without the second, nothing is left behind
 *     lab_close
 */
#pragma once

#include "replay/eval/errand.h"
#include "replay/eval/pool.h"
#include "replay/run/draft.h"
#include "replay/setup/project.h"

struct lab_options {
    size_t jobs;                  /* 0 for as many as there are cores. */
    size_t trials;                /* For the clean arm, and for each mutant. */
    bool live;                    /* Mutants and scouts get their hosts too. */
    bool scouts;                  /* The job has them, though only its first shard runs them. */
    bool verbose;                 /* Shows what builds and servers print. */
    const struct list *labels;    /* May be NULL. */
    const struct secret_key *key; /* May be NULL. */
    const struct shard *shard;    /* The part that it makes, with `labels`; NULL for the whole. */
};

/* What is left to do for one arm. */
struct course {
    const struct mutant *mutant;
    struct evaluation *scouted; /* The evaluation with a scout's steps after its own. */
    char *name;
    char *patch;
    size_t wanted;
    size_t running;
    bool is_prepared;
};

/* A zeroed one is closed. */
struct lab {
    struct setup *setup;
    struct lab_options options;
    struct project project;
    struct pool pool;
    struct draft draft;
    struct course *courses; /* One for each arm. */
    struct list flags;
    bool overlaps;    /* A trial that is winding down leaves its place to the next. */
    int64_t build_ms; /* What the clean build took. */
    bool shows_progress;
};

bool lab_open(struct lab *lab, struct setup *setup, struct lab_options options, struct error *err);

/* Of a shard, only its share is tried. The mutants must outlive the lab. */
void lab_add_mutants(struct lab *lab, const struct mutants *mutants, enum arm_kind kind);

/* `plan` is a JSON list of steps to take after the evaluation's own, which they may capture from.
 */
bool lab_add_scout(struct lab *lab, const char *id, struct span plan, size_t trials,
                   struct error *err);

void lab_add_clean_trials(struct lab *lab, size_t trials);

/* Runs every trial that has not run yet. */
bool lab_run(struct lab *lab, struct error *err);

/* Fails if the project has changed. After this, run_open accepts `draft.run.path`. */
bool lab_seal(struct lab *lab, struct error *err);

/* Gives the run its name, and closes the lab. Returns the run's path, or NULL. */
char *lab_publish(struct lab *lab, struct error *err);

/* After SIGINT, SIGTERM or SIGHUP, this cleans up and then ends the process by that signal. */
void lab_close(struct lab *lab);
