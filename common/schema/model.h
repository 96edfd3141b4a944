/* A compiled schema. Only this folder looks inside one. */
#pragma once

#include "common/json/reader.h"
#include "common/pattern.h"
#include "common/schema/schema.h"

enum draft {
    DRAFT_7 = 1 << 0,
    DRAFT_2020 = 1 << 1,
    DRAFT_ANY = DRAFT_7 | DRAFT_2020,
};

/* What `type` calls "integer", in a set whose other bits are 1 << json_type. */
#define TYPE_INTEGER (1U << (JSON_OBJECT + 1))

#define PARTNERS_MAX 2

struct compiler;
struct visit;
struct rule;

/* What the strict option makes of a keyword. */
enum standing {
    STANDING_SOUND,
    STANDING_NOTE,       /* It asserts nothing, and nobody expects it to. */
    STANDING_DEPENDENT,  /* It does nothing without one of its partners. */
    STANDING_UNENFORCED, /* It reads like an assertion, but is only an annotation. */
};

struct keyword {
    const char *name;
    enum draft drafts;
    enum json_type subject; /* The only type that it judges, or JSON_ABSENT for all. */

    /* Any of these may be NULL. `screen` looks for look-alikes of the keys that `check` reads. */
    bool (*read)(struct compiler *compiler, struct rule *rule);
    bool (*check)(const struct visit *visit, const struct rule *rule);
    bool (*screen)(const struct visit *visit, const struct rule *rule);

    enum standing standing;
    const char *partners[PARTNERS_MAX]; /* The keywords beside it that it depends on. */
};

/* In the order in which they are checked. */
extern const struct keyword schema_keywords[];
extern const size_t schema_keyword_count;

/* One use of a keyword. */
struct rule {
    const struct keyword *keyword;
    const struct json *key;
    const struct json *value;
    struct node *node;
    const struct rule *partners[PARTNERS_MAX];

    /* What the keyword's `read` made of the value. */
    size_t count;
    unsigned types;
    const struct json **names; /* Strings, sorted. */
    size_t name_count;
    const struct json *target; /* The schema that a reference leads to. */
    const char *dynamic_name;  /* Set where the scope may choose another target. */
};

struct anchor {
    char *name;
    const struct json *target;
    bool dynamic;
};

/* The root, or a subschema with an `$id`: a base for references, and a scope for anchors. */
struct resource {
    char *uri;
    const struct json *root;
    enum draft draft;
    struct anchor *anchors;
    size_t anchor_count;
    struct resource *next;
};

/* The schema or one of its subschemas. */
struct node {
    const struct json *source;
    struct resource *resource;
    struct rule *rules;
    size_t rule_count;
    bool needs_marks; /* It has unevaluatedItems or unevaluatedProperties. */
};

/* What was compiled from one token of the schema's tape. */
struct slot {
    struct node *node;
    struct pattern *pattern;
};

struct schema {
    struct schema_options options;
    struct buffer text;
    struct buffer compact;
    struct json_reader reader;
    const struct json *root;
    struct slot *slots;
    struct resource *resources;
};

static inline struct slot *schema_slot(const struct schema *schema, const struct json *token)
{
    return &schema->slots[token - schema->root];
}

/* Takes `cost` off a budget. False, and nothing is left, where that is too much. */
static inline bool steps_take(uint64_t *steps, uint64_t cost)
{
    bool enough = cost <= *steps;
    *steps = enough ? *steps - cost : 0;
    return enough;
}
