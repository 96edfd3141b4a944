/* The scores of one job's shards: finding them, and seeing that they belong together. */
#pragma once

#include "replay/score/score.h"

struct part {
    struct score score; /* It has no path where the shard is missing. */
    struct shard shard;
};

/* A zeroed one is empty. */
struct parts {
    struct part *items; /* One for each shard of the job, in order. */
    size_t count;
    struct part *first; /* The one that was met first, which the others agree with. */
    size_t bytes;
};

/* Each name is a shard's score, or a folder with such scores below it. At least one is found. */
bool parts_gather(struct parts *parts, const struct list *names, struct error *err);

/* Whether they come from `eval`, and not from `score`. */
bool parts_are_runs(const struct parts *parts);

bool parts_are_complete(const struct parts *parts);

/* Moves their cards to `score`, in the job's order. A last card stands for any that are missing. */
bool parts_pool_cards(struct parts *parts, struct score *score, struct error *err);

/* Joins the runs of a complete job. Returns the path of the run in `folder`/runs, or NULL. */
char *parts_join_runs(const struct parts *parts, const char *folder, bool trusted,
                      struct error *err);

void parts_free(struct parts *parts);
