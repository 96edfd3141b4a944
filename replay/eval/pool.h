/*
 * Jobs that run side by side, each in a forked process. None outlives this one, however it ends.
 * While a pool is open, the signals that would end this process wait until it is closed.
 */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#include <signal.h>

struct job {
    size_t tag;
    pid_t pid;
    int output_fd;
    int result_fd;
    int rest_fd;          /* Readable once it winds down, and then closed. */
    struct buffer output; /* The end of all that it and its children printed. */
    struct buffer result; /* Empty unless its work returned. */
};

/* A zeroed one is closed. */
struct pool {
    struct job *jobs;
    size_t count;
    bool is_open;
    int signals;
    sigset_t old_mask;
    int stopped_by; /* A signal, or 0. */
};

bool pool_open(struct pool *pool, struct error *err);

/* `work` runs in the new process, so it may change whatever it likes. */
bool pool_start(struct pool *pool, size_t tag, void (*work)(void *context, struct buffer *result),
                void *context, struct error *err);

/* In a job: its work is done, and it mostly waits from now on. */
void pool_wind_down(void);

/* The jobs that have not begun to wind down. */
size_t pool_count_working(const struct pool *pool);

/*
 * Waits for a job to end, and hands it over; or for one to wind down, and leaves `ended` alone.
 * False after a signal.
 */
bool pool_wait(struct pool *pool, struct job *ended, struct error *err);

/* False if a signal has come. */
bool pool_check(struct pool *pool, struct error *err);

/* Ends the jobs that are left, with all that they started. */
void pool_stop(struct pool *pool);

/* If a signal has come, this process now ends by it. */
void pool_close(struct pool *pool);

void job_free(struct job *job);
