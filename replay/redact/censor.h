/* What to take out of a trace: patterns in any text, and whole values at pointers. */
#pragma once

#include "common/error.h"
#include "common/list.h"
#include "common/mask/mask.h"

/* A zeroed one takes nothing out. */
struct censor {
    struct censor_pattern *patterns;
    size_t pattern_count;
    size_t own_patterns;
    struct list pointers;
    bool uses_shapes;
    size_t given_up; /* Searches that met their bound, and so took the rest of a text. */

    struct masker masker;
    const struct json *record; /* The one being masked. */
};

void censor_add_shapes(struct censor *censor);
bool censor_add_pattern(struct censor *censor, const char *source, struct error *err);

/* A JSON Pointer from the top of a record, in which a step `*` stands for any one step. */
bool censor_add_pointer(struct censor *censor, const char *pointer, struct error *err);

/* Replaces `out` with the record as the rules leave it. Returns whether that changed it. */
bool censor_apply(struct censor *censor, const struct json *record, struct buffer *out);

void censor_free(struct censor *censor);
