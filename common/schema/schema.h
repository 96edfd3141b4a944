/*
 * JSON Schema, drafts 2020-12 and 7. Nothing is ever fetched and no file is opened. Time, depth
 * and memory are bounded whatever the schema and the instance hold.
 */
#pragma once

#include "common/json/value.h"

struct schema;

struct schema_options {
    bool draft7; /* The draft of a schema that has no `$schema`. */
    bool strict; /* Refuses a keyword that is unknown, or that would enforce nothing. */

    /* Refuses an instance that has a look-alike of a key that the schema reads in that place. */
    bool refuse_lookalikes;

    /* For schemas that are kept side by side: the sum of their pattern_size. May be NULL. */
    size_t *pattern_bytes;
};

/* Why a schema cannot be used. */
struct schema_defect {
    const struct json *at; /* A key or a value on the caller's tape. */
    bool unsupported;      /* It may be sound, but needs another document or metaschema. */
    char message[512];
    char recovery[256];
};

enum schema_verdict {
    SCHEMA_VALID,
    SCHEMA_INVALID,
    SCHEMA_GAVE_UP, /* A bound was reached. The instance is not known to be valid. */
};

/* Why an instance is not valid. Both texts are UTF-8, safe to show, and cut to fit. */
struct schema_failure {
    char pointer[256]; /* Into the instance; empty for the whole of it. */
    char cause[512];   /* What follows the pointer in a sentence, such as "must be a string". */
};

/* Keeps its own copy of the source. NULL on a defect. */
struct schema *schema_compile(const struct json *root, struct schema_options options,
                              struct schema_defect *defect);

/*
 * Fills `failure` unless the instance is valid; NULL is invalid. A schema serves one thread at a
 * time, and a check may need 2 MiB of that thread's stack.
 */
enum schema_verdict schema_check(struct schema *schema, const struct json *instance,
                                 struct schema_failure *failure);

/* Compact JSON, fit to embed in a trace. */
struct span schema_source(const struct schema *schema);

/* Accepts NULL. */
void schema_free(struct schema *schema);
