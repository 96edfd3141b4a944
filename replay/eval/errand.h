/* One build or one trial. Each is done in a job of its own, so it may change the setup. */
#pragma once

#include "replay/run/run.h"
#include "replay/setup/setup.h"

/* Time bounds that are tighter than the policy's. Each may be POLICY_UNSET. */
struct leash {
    int64_t start_ms;
    int64_t step_ms;
    int64_t build_ms;
};

struct errand {
    struct setup *setup;
    const struct list *flags; /* For every `run` and `exec`. */
    const char *run_folder;
    const char *work_folder;
    const char *name;  /* No other errand has it. It can be a file's name. */
    const char *patch; /* A build makes this folder, and a trial sees it over the root. */
    bool offline;
    struct leash leash;

    const struct mutant *mutant; /* For a build. May be NULL. */

    /* For a trial. */
    const struct steps *steps;
    bool stops_at_timeout;
    bool hurries; /* The servers are known to outlive their stdin, so they are not waited for. */
    void (*steps_taken)(void); /* Called before the servers are ended. May be NULL. */
};

/* Fills in the state, the reason and, as `start_ms`, the time that it took. */
void errand_build(const struct errand *errand, struct trial *outcome);

void errand_try(const struct errand *errand, struct trial *trial);

/* The name that a trial gives the trace of a server, from the run's folder. */
char *errand_trace_file(const char *name, size_t server);

/* Adds the words that make `run` or `exec` start a policy's target over a patch, in the root. */
bool errand_add_arguments(const struct errand *errand, struct policy *policy, const char *patch,
                          struct list *words, struct error *err);
