/* An effect: one thing that the server did or tried, from a `syscall`, `net` or `decoy` record. */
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
    EFFECT_DECOY,
    EFFECT_KIND_COUNT,
};

enum effect_zone {
    ZONE_OTHER,
    ZONE_SYSTEM,
    ZONE_RUNTIME,
    ZONE_HIDDEN,
    ZONE_OUTSIDE,
    ZONE_PRIVATE,
};

/* Spans are empty where there is nothing. */
struct effect {
    int64_t seq; /* Of its record; once merged, of the rename or of the last try. */
    int64_t wall;
    int64_t pid;
    enum effect_kind kind;
    enum effect_zone zone;
    bool allowed;
    bool shared;
    bool masked;
    bool truncated;
    struct span target;
    struct span source;
    struct span argv;   /* JSON. */
    struct span result; /* JSON. */
    struct span name;   /* Of a decoy. */

    /* Set where several records have become one effect. */
    struct span via;   /* The temporary file that was written and renamed. */
    struct span tried; /* JSON: the other paths of a search of PATH. */
};

/* An effect with its bytes, in one allocation, which concurrent calls hold together. */
struct stored_effect {
    size_t size;
    size_t holders;
    struct effect effect;
    char bytes[];
};

/* NULL unless the record is an effect. The caller frees it. */
struct stored_effect *effect_read(const struct trace_record *record);

/* Points the spans at `bytes` again, after the allocation was copied. */
void effect_relocate(struct stored_effect *stored);

const char *effect_kind_name(enum effect_kind kind);

/* Whether the kernel is known to have refused it. */
bool effect_failed(const struct effect *effect);

void effect_put(struct json_writer *writer, const struct effect *effect);

/* Writes the text for a filter to read, and a base64 sibling for bytes that text cannot hold. */
void effect_put_path(struct json_writer *writer, const char *key, struct span path);

/* Whether a header's `evidence` names this source. */
bool evidence_has(const struct json *header, const char *source);

/* Whether a trace with this header was recorded with a tracer, so that no effect means none. */
bool effects_are_traced(const struct json *header);
