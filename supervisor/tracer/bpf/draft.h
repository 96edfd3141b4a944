/* A report as program.c puts it together, item by item, and the ring that it is sent to. */
#pragma once

#include "supervisor/tracer/bpf/kernel.h"
#include "supervisor/tracer/bpf/wire.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

/* A report is sent once it has this many bytes, so there is always room for one more item. */
#define REPORT_FULL 16384
#define REPORT_ROOM (REPORT_FULL + 2 * WIRE_PATH_MAX)

/* Hides what the compiler knows of a value, so that it keeps the bound that the verifier needs. */
#define KEEP_CHECK(value) __asm__ volatile("" : "+r"(value))

/* The two programs may interrupt each other on a CPU, but neither runs twice there at once. */
enum stage {
    STAGE_ENTRY,
    STAGE_EXIT,
    STAGES,
};

struct draft {
    struct dentry *dentry; /* How far a climb has come. */
    struct mount *mount;
    __u32 climbed;
    bool dropped;
    __u64 size;
    struct wire_head head;
    char items[REPORT_ROOM];
};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, WIRE_RING_SIZE);
} reports SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, STAGES);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct draft));
} drafts SEC(".maps");

static __always_inline struct draft *draft_of(__u32 stage)
{
    return bpf_map_lookup_elem(&drafts, &stage);
}

/* Once a part of a call has found no room, the rest would only mislead. */
static __always_inline void send(struct draft *draft)
{
    __u64 size = draft->size;
    if (draft->dropped || size > REPORT_ROOM
        || bpf_ringbuf_output(&reports, &draft->head, sizeof(draft->head) + size, 0) != 0) {
        draft->dropped = true;
        return;
    }
    draft->head.flags &= ~(__u32)WIRE_BEGINS;
    draft->size = 0;
}

static __always_inline struct wire_item *open_item(struct draft *draft)
{
    if (draft->size >= REPORT_FULL)
        send(draft);
    __u64 offset = draft->size;
    KEEP_CHECK(offset);
    return (struct wire_item *)&draft->items[offset & (REPORT_FULL - 1)];
}

static __always_inline void close_item(struct draft *draft, struct wire_item *item,
                                       enum wire_field field, long size)
{
    item->field = (__u16)field;
    item->size = (__u16)size;
    draft->size += sizeof(*item) + (__u64)size;
}
