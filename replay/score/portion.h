/* The sources that fall to one shard of `score`. Where they lie, and their order, decide nothing.
 */
#pragma once

#include "replay/run/shard.h"

/* A zeroed one is empty. */
struct portion {
    struct shard shard;
    struct list paths;
    size_t *places; /* Of each of those, among all the job's. */
    char *home;     /* Where the whole job's score would lie, or NULL. */
};

void portion_take(struct portion *portion, const struct shard *asked, const struct list *labels,
                  const struct list *all);

/* Writes a score's `shard`. */
void portion_put(struct json_writer *writer, const struct portion *portion);

void portion_free(struct portion *portion);
