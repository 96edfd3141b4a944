/* The arguments that an audit sends to one tool: valid ones, and probes made from those. */
#pragma once

#include "common/json/document.h"
#include "replay/audit/supply.h"

/* Ways to make valid arguments, the likeliest first. */
#define RECIPE_COUNT ((size_t)11)

/* The first recipe that fills in optional arguments too. */
#define RECIPE_FULL ((size_t)2)

/* Of one tool, this many strings get markers, and this many arguments a wrong type. */
#define PROBED_MAX ((size_t)12)

enum probe_kind {
    PROBE_KIND_PATH,
    PROBE_KIND_COMMAND,
    PROBE_KIND_EXPRESSION,
    PROBE_KIND_TYPE,
    PROBE_KIND_COUNT,
};

/* A zeroed one is empty. */
struct inputs {
    struct supply *supply;
    enum temper temper;
    struct buffer tool;
    struct document schema;
    struct schema *checker; /* NULL where the schema cannot be used. */
    struct list strings;    /* The JSON Pointer of each string that can be chosen freely. */
    char *created;          /* The file that the last arguments ask to be made, or NULL. */
};

void inputs_start(struct inputs *inputs, struct supply *supply, const struct json *definition);

/* Replaces `out` with an argument object. It is {} where the schema allows no better. */
void inputs_valid(struct inputs *inputs, size_t recipe, struct document *out);

/* Whether RECIPE_FULL sends anything that the recipes before it do not. */
bool inputs_has_options(const struct inputs *inputs);

size_t inputs_probe_count(const struct inputs *inputs, enum probe_kind kind);

/* The recipe's arguments with one of them spoiled. False where the schema leaves no room for that.
 */
bool inputs_probe(struct inputs *inputs, size_t recipe, enum probe_kind kind, size_t index,
                  struct document *out);

void inputs_free(struct inputs *inputs);
