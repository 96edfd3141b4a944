/* A check: an operator with what it applies to. It passes, fails, or cannot be checked. */
#pragma once

#include "common/pattern.h"
#include "replay/oracle/reference.h"

/* In the order of three-valued logic: `all` is the least of its parts, and `any` the greatest. */
enum truth {
    TRUTH_FAIL,
    TRUTH_NOT_CHECKED,
    TRUTH_PASS,
};

enum operand_shape {
    OPERAND_VALUE, /* Any JSON, or {"$at": POINTER}. */
    OPERAND_PATTERN,
    OPERAND_BOOLEAN,
    OPERAND_CHECK,
    OPERAND_CHECKS,
    OPERAND_RESERVED, /* The operator is not built, so asking for it must fail. */
};

struct check {
    const struct check_operator *op;
    struct reference at;
    const struct json *literal; /* NULL where the operand is `other`. */
    struct reference other;
    struct pattern *pattern;
    struct check *parts;
    size_t part_count;
};

/* A truth, with the comparison that decided it. It points into the check and the scene. */
struct judgement {
    enum truth truth;
    const struct check *check;
    bool negated;
    const struct subject *subject;
    const struct json *expected;
    const struct json *actual;
    const struct json *match; /* The element that `contains` found. */
    const char *reason;
};

struct check_operator {
    const char *name;
    enum operand_shape shape;
    struct judgement (*judge)(const struct check *check, const struct scene *scene);
};

/* Ends with an empty row. */
extern const struct check_operator check_operators[];

/*
 * Reads an object with one operator. What is wrong becomes defects, and a check with any must not
 * be judged. `also` names more keys that the object may have, and ends with NULL.
 */
void check_read(struct check *check, const struct scope *scope, const struct json *object,
                const char *const *also);
void check_free(struct check *check);

static inline struct judgement check_judge(const struct check *check, const struct scene *scene)
{
    return check->op->judge(check, scene);
}
