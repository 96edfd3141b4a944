/*
 * Bytes to be read back later, which need not fit in memory. They go to a file that has no name,
 * in TMPDIR or /tmp. Where no such file can be written, they stay in memory.
 */
#pragma once

#include "common/buffer.h"

/* A zeroed one is empty. */
struct spool {
    int fd;
    uint64_t stored; /* In the file, which is open only if this is not 0. */
    struct buffer tail;
    bool unwritable;
};

static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->stored + spool->tail.size;
}

void spool_append(struct spool *spool, struct span bytes);

/* Appends bytes that the spool holds to `out`. */
void spool_read(const struct spool *spool, uint64_t offset, size_t size, struct buffer *out);

/* Empties it, and frees all that it holds. */
void spool_clear(struct spool *spool);
