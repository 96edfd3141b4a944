/* The two halves of each operator, for the table in operators.c. */
#pragma once

#include "replay/oracle/check.h"

/* operands.c */
void operand_read_value(struct check *check, const struct scope *scope);
void operand_read_members(struct check *check, const struct scope *scope);
void operand_read_choices(struct check *check, const struct scope *scope);
void operand_read_pattern(struct check *check, const struct scope *scope);
void operand_read_boolean(struct check *check, const struct scope *scope);
void operand_read_bound(struct check *check, const struct scope *scope);
void operand_read_nearness(struct check *check, const struct scope *scope);
void operand_read_length(struct check *check, const struct scope *scope);
void operand_read_schema(struct check *check, const struct scope *scope);
void operand_read_order(struct check *check, const struct scope *scope);
void operand_read_cover(struct check *check, const struct scope *scope);
void operand_read_loop(struct check *check, const struct scope *scope);
void operand_read_check(struct check *check, const struct scope *scope);
void operand_read_checks(struct check *check, const struct scope *scope);

/* The tolerance of a `near` that has been read. */
const struct json *operand_tolerance(const struct json *operand);

/* Starts a judgement from what the check's pointer led to: not checked, or else failed so far. */
struct judgement judgement_start(const struct check *check, const struct scene *scene,
                                 struct sighting actual);

/* Adds the expected value. False where that settles it: a side is not known, or is not there. */
bool judgement_fetch(struct judgement *judgement, const struct scene *scene);

static inline struct judgement judgement_decide(struct judgement judgement, bool holds)
{
    judgement.truth = holds ? TRUTH_PASS : TRUTH_FAIL;
    return judgement;
}

static inline struct judgement judgement_explain(struct judgement judgement, enum truth truth,
                                                 const char *reason)
{
    judgement.truth = truth;
    judgement.reason = reason;
    return judgement;
}

/* Orders two numbers or two strings, as strcmp does. False for any other pair. */
bool value_order(const struct json *a, const struct json *b, int *order);

/* Whether an order satisfies lt, le, gt, ge or equals. */
bool order_satisfies(int order, struct span name);

/* An object covers one that has only some of its members. Any other value covers its equal. */
bool value_covers(const struct json *whole, const struct json *part);

/* Why a check that finds nothing among a call's effects proves nothing, or NULL. */
const char *effects_unrecorded(const struct json *sought, struct coverage coverage);

/* comparisons.c */
struct judgement judge_equals(const struct check *check, const struct scene *scene);
struct judgement judge_one_of(const struct check *check, const struct scene *scene);
struct judgement judge_contains(const struct check *check, const struct scene *scene);
struct judgement judge_matches(const struct check *check, const struct scene *scene);
struct judgement judge_exists(const struct check *check, const struct scene *scene);
struct judgement judge_order(const struct check *check, const struct scene *scene);
struct judgement judge_near(const struct check *check, const struct scene *scene);
struct judgement judge_schema(const struct check *check, const struct scene *scene);

/* collections.c */
struct judgement judge_length(const struct check *check, const struct scene *scene);
struct judgement judge_sorted(const struct check *check, const struct scene *scene);
struct judgement judge_cover(const struct check *check, const struct scene *scene);
struct judgement judge_each(const struct check *check, const struct scene *scene);
struct judgement judge_some(const struct check *check, const struct scene *scene);

/* `contains`, on a call or on /calls. */
struct judgement judge_calls_contain(const struct check *check, const struct scene *scene);
