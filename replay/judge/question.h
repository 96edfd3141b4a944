/* What a judge is asked, and the words that it is asked in. */
#pragma once

#include "common/digest.h"
#include "common/json/value.h"

#define QUESTION_SOURCES_MAX ((size_t)64)

/* A longer one is not judged at all, since any part that was cut could be the one that matters. */
#define QUESTION_BYTES_MAX (512 * KIB)

enum question_kind {
    QUESTION_RUBRIC,
    QUESTION_GROUNDED,
    QUESTION_KINDS,
};

/* It borrows its values. Only `scale` is the evaluation's word; the rest is data. */
struct question {
    enum question_kind kind;
    const struct json *scale; /* For a rubric. */
    const struct json *asked; /* What the answer answers. May be NULL. */
    const struct json *answer;
    const struct json *sources[QUESTION_SOURCES_MAX];
    size_t source_count;
};

/* A question in words. A zeroed one is empty. */
struct brief {
    enum question_kind kind;
    struct buffer instructions;
    struct buffer data; /* One JSON object, on one line. */
};

const char *question_kind_name(enum question_kind kind);

/* The JSON Schema of the reply. */
struct span question_schema(enum question_kind kind);

/* Adds the wording of every kind of question to a digest. */
struct digest question_chain_wording(const struct digest *previous);

void brief_write(struct brief *brief, const struct question *question);
struct digest brief_chain(const struct digest *previous, const struct brief *brief);
void brief_free(struct brief *brief);
