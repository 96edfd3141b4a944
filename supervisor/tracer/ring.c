#include "supervisor/tracer/ring.h"

#include <linux/bpf.h>
#include <sched.h>
#include <sys/mman.h>

#define RECORD_ALIGNMENT ((size_t)8)

bool ring_map(struct ring *ring, int fd, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *ours = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    void *theirs = mmap(NULL, page + 2 * size, PROT_READ, MAP_SHARED, fd, (off_t)page);
    if (ours == MAP_FAILED || theirs == MAP_FAILED)
        return false;
    *ring = (struct ring){ ours, theirs, (const char *)theirs + page, size };
    return true;
}

uint64_t ring_end(const struct ring *ring)
{
    return __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
}

/* The program discards nothing, so a record's first word is its size once it is whole. */
bool ring_peek(const struct ring *ring, uint64_t end, struct span *record)
{
    if (*ring->consumed >= end)
        return false;
    const char *start = ring->data + (*ring->consumed & (ring->size - 1));
    uint32_t size;
    while ((size = __atomic_load_n((const uint32_t *)start, __ATOMIC_ACQUIRE))
           & BPF_RINGBUF_BUSY_BIT)
        sched_yield();
    *record = (struct span){ start + BPF_RINGBUF_HDR_SZ, size };
    return true;
}

void ring_release(struct ring *ring, struct span record)
{
    size_t room = (BPF_RINGBUF_HDR_SZ + record.size + RECORD_ALIGNMENT - 1) & -RECORD_ALIGNMENT;
    __atomic_store_n(ring->consumed, *ring->consumed + room, __ATOMIC_RELEASE);
}
