/* A file of cases: prompts, each with the tool and arguments that it should lead to. */
#pragma once

#include "replay/select/toolset.h"

#define CASES_MAX ((size_t)100000)

struct select_case {
    const struct json *record;
    char *prompt;
    char *system;                   /* May be NULL. */
    struct fingerprint fingerprint; /* Of those two. */
    struct toolset *tools;          /* NULL where nobody gave any. */

    size_t expected;                     /* A label. */
    const struct json *arguments;        /* May be NULL. */
    const struct parameters *parameters; /* Of the expected tool. May be NULL. */
};

/* Fill `shared` or leave it zeroed, zero the rest, and call cases_read. It must not be moved. */
struct cases {
    struct toolset shared; /* Replaces each case's own, unless it is empty. */

    struct records records;
    struct roster ids; /* One for each item. */
    struct select_case *items;
    struct roster labels;
    struct list notices; /* What is most likely a slip, but does not keep a case from counting. */
};

static inline size_t cases_count(const struct cases *cases)
{
    return cases->ids.names.count;
}

/* Notes each defect. A case that has one is still there, under its id. */
void cases_read(struct cases *cases, const char *path, struct defects *defects);

/* Notes a defect for each case that has no tools to offer a model. */
void cases_require_tools(struct cases *cases);

/* The label of a tool that a model called in this case. */
size_t cases_label(const struct cases *cases, const struct select_case *item, struct span tool);

void cases_free(struct cases *cases);
