/* The calls that an evaluation names: the steps of its plan, and calls by their number. */
#pragma once

#include "common/json/config.h"

/* The most steps, oracles or numbered calls in one evaluation. */
#define EVALUATION_ITEMS_MAX ((size_t)10000)

struct anchor {
    char *step_id; /* NULL for a numbered call. */
    size_t number;
    char *tool;
    struct buffer arguments_text;
    struct json_reader arguments_reader;
    const struct json *arguments;
    bool pointed_at;
};

struct steps {
    struct anchor *anchors; /* The steps first, in order. */
    size_t count;
    size_t step_count;
    unsigned fields; /* A bit for each field of a subject that some pointer reads. */
};

/* Reads the evaluation's `plan`, in both forms, with its `operations`. */
void steps_read(struct steps *steps, struct config *config);
void steps_free(struct steps *steps);

/* A member that must be there and be text that is not empty. NULL, with a defect, otherwise. */
char *steps_required_text(struct config *config, const struct json *object, const char *name,
                          const char *owner);

/* A top-level list of at most EVALUATION_ITEMS_MAX items; NULL where it is absent or wrong. */
const struct json *steps_bounded_list(struct config *config, const char *name);
