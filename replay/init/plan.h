/* The plan of a drafted evaluation: its steps, and what had to be left out. */
#pragma once

#include "replay/mutate/varying.h"

/* A draft is for a person to read and edit. */
#define INIT_STEPS_MAX ((size_t)200)

struct init_step {
    char *id;
    char *tool;
    char *arguments; /* JSON. */
    bool bound;      /* The arguments are bindings, not values. */
    char *oracle;    /* JSON, once the step has been answered. May stay NULL. */
    char *refusal;   /* What it said, where that was an error. Unsafe to show. */
    char *about;     /* The server's description of the tool, unsafe to show. May be NULL. */
};

struct init_plan {
    struct init_step *steps;
    size_t count;
    struct list tools;    /* Those that the registry allows. */
    struct list left_out; /* Sentences, unsafe to show. */
};

/* Where made-up arguments may point. */
struct init_places {
    char *folder; /* Both exist, or are NULL. */
    char *file;
};

/* Whether a policy can allow this tool without allowing another, and a person can read its name. */
bool init_name_is_plain(struct span name);

/* Adds a step with an id of its own. `definition` may be NULL. */
void init_plan_add(struct init_plan *plan, const char *tool, struct span arguments,
                   const struct json *definition);

/*
 * Adds a step for each definition in the list `tools` that `plan->tools` names. What creates comes
 * first and what destroys comes last, so that the steps between have something to read.
 */
void init_plan_from_schemas(struct init_plan *plan, const struct json *tools,
                            struct init_places places);

/* Such as "timed out"; or NULL where the server itself answered. `call` may be NULL. */
const char *init_trouble_with(const struct subject *call);

/* Drafts a step's oracle from its call. */
void init_plan_answer(struct init_plan *plan, size_t index, const struct subject *call,
                      const struct varying *varying);

/* `why` follows the tool's name in a sentence. */
void init_plan_drop(struct init_plan *plan, size_t index, const char *why);

void init_plan_free(struct init_plan *plan);
