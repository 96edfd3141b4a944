/* The flags that the commands which try an evaluation share. */
#pragma once

#include "replay/eval/lab.h"

#define FLAG_TRUST                                                                                 \
    {                                                                                              \
        "trust", NULL, "Allow its judge, hosts, package fetches and grants outside the root", 0    \
    }
#define FLAG_LIVE                                                                                  \
    {                                                                                              \
        "live", NULL, "With --trust, give mutants the hosts too", 0                                \
    }
#define FLAG_JOBS                                                                                  \
    {                                                                                              \
        "jobs", "N", "Run this many trials at a time (one for each core)", 'j'                     \
    }
#define FLAG_VERBOSE                                                                               \
    {                                                                                              \
        "verbose", NULL, "Show what builds and servers print", 0                                   \
    }

#define FLAG_KEEP_IN                                                                               \
    {                                                                                              \
        "keep-in", "DIR", "Keep runs/ and history.jsonl in DIR, not beside the evaluation", 0      \
    }
#define FLAG_HISTORY                                                                               \
    {                                                                                              \
        "history", "FILE", "Add the run's figures to FILE, not to DIR/history.jsonl", 0            \
    }

/* Makes the folder of --keep-in, and gives its real path. Without the flag, `home` stays NULL. */
bool options_read_home(char **home, const struct invocation *invocation, struct error *err);

/* Loads the evaluation that the first operand names, or that of the current folder. */
bool options_load_setup(struct setup *setup, struct invocation *invocation, struct error *err);

/* Reads those flags, and --trials, --seed and --max-mutants, which beat the evaluation's own. */
bool options_read(struct lab_options *options, struct setup *setup,
                  const struct invocation *invocation, struct error *err);
