/*
 * Checking an instance. A check that returns false has left a fault in the run. Some faults halt
 * the run: they are final, so no `not`, `if` or `anyOf` above them can turn them into a pass.
 */
#pragma once

#include "common/schema/model.h"

/* Why a value fails. Most are discarded, so the words are put together only at the end. */
struct fault {
    const struct json *at; /* A value or a key of the instance. */
    const char *cause;     /* %v shows `detail`, and %t the `types` against the value's own. */
    const struct json *detail;
    unsigned types;
};

struct run {
    const struct schema *schema;
    uint64_t steps;
    size_t depth;
    enum schema_verdict halt; /* SCHEMA_VALID while the run goes on. */
    struct fault fault;
    const struct json *key; /* The key that propertyNames is judging. */
    struct buffer text;
    struct buffer name;
};

/* One node, applied to one value. */
struct visit {
    struct run *run;
    const struct node *node;
    const struct json *value;
    const struct visit *outer;

    /* A bit for each member or item that was evaluated, or NULL where nothing will ask. */
    uint64_t *marks;
};

static inline bool visit_halted(const struct visit *visit)
{
    return visit->run->halt != SCHEMA_VALID;
}

static inline void visit_mark(const struct visit *visit, size_t index)
{
    if (visit->marks)
        visit->marks[index / 64] |= UINT64_C(1) << index % 64;
}

static inline bool visit_marked(const struct visit *visit, size_t index)
{
    return visit->marks && (visit->marks[index / 64] >> index % 64 & 1);
}

/* These three return false. Once the run has halted they change nothing. */
bool visit_fault(const struct visit *visit, struct fault fault);
bool visit_fail(const struct visit *visit, const char *cause, const struct json *detail);
bool visit_halt(const struct visit *visit, enum schema_verdict verdict, struct fault fault);

/* False, and the run halts, once the budget is spent. Work is paid for before it is done. */
bool visit_spend(const struct visit *visit, uint64_t cost);

/* Applies a subschema to the same value, and keeps its marks if it passes. */
bool visit_here(const struct visit *visit, const struct json *subschema);

/* Applies a subschema to any value, and keeps nothing. */
bool visit_apart(const struct visit *visit, const struct json *subschema, const struct json *value);

/* These also give false or NULL when they halt the run. */
bool visit_same(const struct visit *visit, const struct json *a, const struct json *b);
bool visit_matches(const struct visit *visit, const struct json *pattern,
                   const struct json *string);
const struct json *visit_member(const struct visit *visit, const struct json *object,
                                const struct json *name);
const struct json *visit_find_name(const struct visit *visit, const struct rule *rule,
                                   const struct json *name);

/* A container's members or items, counted no further than `limit`. */
size_t visit_count(const struct visit *visit, size_t limit);

void fault_describe(const struct fault *fault, const struct json *instance,
                    struct schema_failure *failure);

/* The `check` and `screen` columns of the keyword table. */
bool check_type(const struct visit *visit, const struct rule *rule);
bool check_const(const struct visit *visit, const struct rule *rule);
bool check_enum(const struct visit *visit, const struct rule *rule);
bool check_minimum(const struct visit *visit, const struct rule *rule);
bool check_maximum(const struct visit *visit, const struct rule *rule);
bool check_exclusive_minimum(const struct visit *visit, const struct rule *rule);
bool check_exclusive_maximum(const struct visit *visit, const struct rule *rule);
bool check_multiple_of(const struct visit *visit, const struct rule *rule);
bool check_min_length(const struct visit *visit, const struct rule *rule);
bool check_max_length(const struct visit *visit, const struct rule *rule);
bool check_pattern(const struct visit *visit, const struct rule *rule);
bool check_min_items(const struct visit *visit, const struct rule *rule);
bool check_max_items(const struct visit *visit, const struct rule *rule);
bool check_unique_items(const struct visit *visit, const struct rule *rule);
bool check_prefix_items(const struct visit *visit, const struct rule *rule);
bool check_items(const struct visit *visit, const struct rule *rule);
bool check_additional_items(const struct visit *visit, const struct rule *rule);
bool check_contains(const struct visit *visit, const struct rule *rule);
bool check_unevaluated_items(const struct visit *visit, const struct rule *rule);
bool check_min_properties(const struct visit *visit, const struct rule *rule);
bool check_max_properties(const struct visit *visit, const struct rule *rule);
bool check_required(const struct visit *visit, const struct rule *rule);
bool check_dependencies(const struct visit *visit, const struct rule *rule);
bool check_property_names(const struct visit *visit, const struct rule *rule);
bool check_properties(const struct visit *visit, const struct rule *rule);
bool check_pattern_properties(const struct visit *visit, const struct rule *rule);
bool check_additional_properties(const struct visit *visit, const struct rule *rule);
bool check_unevaluated_properties(const struct visit *visit, const struct rule *rule);
bool check_reference(const struct visit *visit, const struct rule *rule);
bool check_dynamic_reference(const struct visit *visit, const struct rule *rule);
bool check_all_of(const struct visit *visit, const struct rule *rule);
bool check_any_of(const struct visit *visit, const struct rule *rule);
bool check_one_of(const struct visit *visit, const struct rule *rule);
bool check_not(const struct visit *visit, const struct rule *rule);
bool check_if(const struct visit *visit, const struct rule *rule);
bool screen_names(const struct visit *visit, const struct rule *rule);
bool screen_dependencies(const struct visit *visit, const struct rule *rule);
bool screen_const(const struct visit *visit, const struct rule *rule);
bool screen_enum(const struct visit *visit, const struct rule *rule);
