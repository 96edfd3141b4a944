/* The calls that an evaluation names: the steps of its plan, and calls by their number. */
#pragma once

#include "common/json/writer.h"
#include "common/numbering.h"
#include "replay/oracle/reference.h"

/* The most steps, oracles or numbered calls in one evaluation. */
#define EVALUATION_ITEMS_MAX ((size_t)10000)

enum binding_kind {
    BINDING_LITERAL,
    BINDING_CAPTURED,
    BINDING_ANY,
    BINDING_TYPE_VIOLATING,
};

/* One argument of a step. Those of the short form are literals. */
struct binding {
    const struct json *name;
    enum binding_kind kind;
    const struct json *value; /* The literal, the pointer, or the matcher's name. */
    struct reference captured;
};

struct step {
    const struct json *source;
    char *id;
    char *tool;   /* NULL only where the evaluation has defects. */
    char *server; /* Its interfaceId, or NULL. */
    struct binding *bindings;
    size_t binding_count;
};

struct steps {
    struct step *items;
    size_t count;
    struct numbering by_id; /* Each step's place, from 1. */

    /* What pointers ask for. */
    size_t *numbers;
    size_t number_count;
    bool reads_all_calls;
    unsigned fields; /* A bit for each field of a subject. */
};

/* Reads the evaluation's `plan`, in both forms, with its `operations`. */
void steps_read(struct steps *steps, struct config *config);
void steps_free(struct steps *steps);

/* The index of the step with this id; `steps->count` where there is none. */
size_t steps_find(const struct steps *steps, struct span id);

/* A member that must be there and be text that is not empty. NULL, with a defect, otherwise. */
char *steps_required_text(struct config *config, const struct json *object, const char *name,
                          const char *owner);

/* A top-level list of at most EVALUATION_ITEMS_MAX items; NULL where it is absent or wrong. */
const struct json *steps_bounded_list(struct config *config, const char *name);

/* Writes one spelling for both forms of a step, so that it can be hashed or compared. */
void step_spell(struct json_writer *writer, const struct step *step);

bool steps_agree(const struct step *a, const struct step *b);
