/*
 * Takes text out of a trace record, wherever it lies: in a string, a key, a number or a field in
 * base64. A marker takes its place, and the record's `masked` list says where.
 */
#pragma once

#include "common/buffer.h"
#include "common/json/reader.h"

struct mask_hit {
    size_t start;
    size_t size; /* Never 0. */
    const char *name;
};

/* Set the first four, and zero the rest. */
struct masker {
    void *context;
    /* Finds the first hit that starts at `from` or later in a decoded text. */
    bool (*find)(void *context, struct span text, size_t from, struct mask_hit *hit);
    /* May be NULL. A name has the whole value at this pointer into this field masked. */
    const char *(*claim)(void *context, struct span field, struct span pointer);
    /*
     * May be NULL. False promises that `find` has no hit in any string or number of this source,
     * so that the record need not be parsed. Only for records whose fields json_writer named.
     */
    bool (*may_find)(void *context, struct span source);

    struct json_reader reader;
    struct buffer text;
};

/*
 * Rewrites a record, which has no line end. What it already lists as masked stays listed. False,
 * with the record unchanged, if it has to be parsed and is not a JSON object.
 */
bool mask_record(struct masker *masker, struct buffer *record);

/* Whether a field holds the format's own words or counts, and so is never masked. */
bool mask_keeps(struct span field);

void masker_free(struct masker *masker);
