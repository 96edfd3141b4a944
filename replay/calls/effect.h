/* An effect: one thing that the server did or tried, as a `syscall` or `net` record tells it. */
#pragma once

#include "common/json/writer.h"
#include "common/trace/reader.h"

enum effect_kind {
    EFFECT_SYSCALL, /* Also any kind that this version does not know. */
    EFFECT_READ,
    EFFECT_WRITE,
    EFFECT_RENAME,
    EFFECT_DELETE,
    EFFECT_PROBE,
    EFFECT_EXEC,
    EFFECT_CONNECT,
    EFFECT_RESOLVE,
    EFFECT_KIND_COUNT,
};

enum effect_zone {
    ZONE_OTHER,
    ZONE_SYSTEM,
    ZONE_RUNTIME,
    ZONE_HIDDEN,
    ZONE_OUTSIDE,
};

/* One allocation, which concurrent calls hold together. Spans are empty where there is nothing. */
struct effect {
    int64_t wall;
    enum effect_kind kind;
    enum effect_zone zone;
    bool allowed;
    bool shared;
    struct span target;
    struct span source;
    struct span argv;   /* JSON. */
    struct span result; /* JSON. */

    size_t holders;
    size_t size;
    char bytes[];
};

/* The effects of a call or a phase, in order. */
struct effects {
    struct effect **items;
    size_t count;
    size_t bytes;
    uint64_t omitted; /* In the trace, but past a bound of the reader's. */
    uint64_t gaps;    /* `gap` records among them: events that never reached the trace. */
};

/* NULL unless the record is an effect. The caller frees it. */
struct effect *effect_read(const struct trace_record *record);

const char *effect_kind_name(enum effect_kind kind);

void effects_put(struct json_writer *writer, const char *key, const struct effects *effects);

/* Whether a trace with this header was recorded with a tracer, so that no effect means none. */
bool effects_are_traced(const struct json *header);
