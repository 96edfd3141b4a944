/*
 * Reads a BPF ring buffer. libbpf's reader cannot tell when it has passed everything that was
 * written before a given moment, and under a flood it never returns.
 */
#pragma once

#include "common/span.h"

struct ring {
    uint64_t *consumed; /* Both count bytes since the start. */
    const uint64_t *produced;
    const char *data; /* Mapped twice in a row, so that no record wraps. */
    size_t size;
};

bool ring_map(struct ring *ring, int fd, size_t size);

/* Every record that has been begun lies before this position. */
uint64_t ring_end(const struct ring *ring);

/* The oldest record, unless it lies past `end`. It waits for one that is still being written. */
bool ring_peek(const struct ring *ring, uint64_t end, struct span *record);

/* Gives that record's room back. */
void ring_release(struct ring *ring, struct span record);
