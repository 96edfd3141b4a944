/* The differences between what came of a call in two runs. It does no I/O. */
#pragma once

#include "common/json/writer.h"
#include "replay/calls/call.h"

/* Past this many of one call, differences are only counted. */
#define DIFF_LISTED_MAX ((size_t)50)

/* One run's side of a call, as in a recap. */
struct side {
    enum outcome outcome;
    const struct json *facts;
};

/* Set `ignored` with diff_ignore, and zero the rest. */
struct diff {
    const struct list *ignored;
    struct buffer listed; /* A JSON object for each difference, with commas between them. */
    size_t count;
    struct list unchecked; /* What could not be compared, and why. */
};

/* Adds the places that a JSON Pointer may mean. A step of `*` stands for any step. */
void diff_ignore(struct list *ignored, const char *pointer);

void diff_answers(struct diff *diff, struct side before, struct side after);

/* Each has `effects`. */
void diff_effects(struct diff *diff, const struct json *before, const struct json *after);

void diff_free(struct diff *diff);
