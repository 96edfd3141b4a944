/* What to take out of a trace: patterns in any text, and whole values at pointers. */
#pragma once

#include "common/error.h"
#include "common/list.h"
#include "common/mask/mask.h"

/* A zeroed one takes nothing out. */
struct rules {
    struct rule *patterns;
    size_t pattern_count;
    size_t own_patterns;
    struct list pointers;
    bool uses_shapes;
    size_t given_up; /* Searches that met their bound, and so took the rest of a text. */

    struct masker masker;
    const struct json *record; /* The one being masked. */
};

void rules_add_shapes(struct rules *rules);
bool rules_add_pattern(struct rules *rules, const char *source, struct error *err);

/* A JSON Pointer from the top of a record, in which a step `*` stands for any one step. */
bool rules_add_pointer(struct rules *rules, const char *pointer, struct error *err);

/* Replaces `out` with the record as the rules leave it. Returns whether that changed it. */
bool rules_apply(struct rules *rules, const struct json *record, struct buffer *out);

void rules_free(struct rules *rules);
