/*
 * Shares work among the processors that this process may use. All uses together, nested ones too,
 * keep to one thread for each. Where no thread can be started, the caller's does all the work.
 */
#pragma once

#include "common/base.h"

#include <pthread.h>

#define WORKERS_MAX ((size_t)32)

/* Sets the number of workers, in place of the number of processors. */
#define WORKERS_VARIABLE "BELLGLASS_WORKERS"

/* At most so many jobs are begun and not yet delivered, so `index` modulo this can name a slot. */
#define WORKERS_WINDOW (8 * WORKERS_MAX)

struct jobs {
    size_t count;
    void *context;

    /* Runs on any thread. No two run at once as the same `worker`, and the caller's is 0. */
    void (*work)(void *context, size_t index, size_t worker);

    /*
     * Runs on the caller's thread, in the order of the jobs, and may be NULL. After false, no job
     * is delivered or begun, though some later ones may have been done.
     */
    bool (*deliver)(void *context, size_t index);

    size_t workers_max; /* 0 for WORKERS_MAX. */
};

/* From 1 to WORKERS_MAX. */
size_t workers_count(void);

/* Returns once no job is running. False if a delivery stopped it. */
bool workers_run(const struct jobs *jobs);

/* Starts a thread with its signals blocked, if a processor is free for it. The caller joins it. */
bool workers_hire(pthread_t *thread, void (*run)(void *context), void *context);
