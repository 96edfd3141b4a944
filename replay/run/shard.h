/* One of N parts of a job, as a run's manifest and a score's head describe it. */
#pragma once

#include "common/digest.h"
#include "common/json/writer.h"

#define SHARDS_MAX 10000

/* A zeroed one stands for a whole job. */
struct shard {
    size_t index; /* From 1. */
    size_t count;
    size_t total;    /* The mutants or sources of all the shards together. */
    struct list job; /* NAME=DIGEST for each thing that all the shards must agree on. */
};

/* Reads I/N. */
bool shard_parse(struct shard *shard, const char *text, struct error *err);

/* Gives `shard` the place of `asked`, and notes what every job has: the version and the labels. */
void shard_start(struct shard *shard, const struct shard *asked, const struct list *labels);

void shard_note(struct shard *shard, const char *name, struct digest digest);

/* The name of the first thing that two shards' jobs differ in, for the caller to free; or NULL. */
char *shard_difference(const struct shard *a, const struct shard *b);

/* Whether the item with this number falls to it. A whole job takes every one. */
static inline bool shard_takes(const struct shard *shard, uint64_t number)
{
    return shard->count == 0 || number % shard->count == shard->index - 1;
}

void shard_put_members(struct json_writer *writer, const struct shard *shard);

/* `source` is a stranger's. Call shard_free whether or not this works. */
bool shard_read(struct shard *shard, const struct json *source);

void shard_free(struct shard *shard);
