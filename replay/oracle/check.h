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

static inline enum truth truth_least(enum truth a, enum truth b)
{
    return a < b ? a : b;
}

const char *truth_name(enum truth truth);

struct check {
    const struct check_operator *op;
    struct reference at;
    const struct json *operand; /* As it was written. */

    /* The value to compare with: a literal, or else `other`. */
    const struct json *literal;
    struct reference other;

    /* What some operators keep of their operand. */
    struct pattern *pattern;
    struct schema *schema;
    char *key; /* Pointers into a list's elements, and into those of the expected list. */
    char *expected_key;
    bool descending;
    bool allows_others;
    double threshold;
    struct check *parts;
    size_t part_count;
    struct buffer *note; /* Holds a reason that has to be worded, until it is judged again. */
};

/* A truth, with the comparison that decided it. It points into the check and the transcript. */
struct judgement {
    enum truth truth;
    const struct check *check;
    bool negated;
    const struct subject *subject;
    const struct json *element; /* What `@` was. */
    const struct json *expected;
    const struct json *actual;
    const struct json *match; /* The element of a list that decided it. */
    const char *reason;
    const struct opinion *opinion; /* Where a judge decided it. */
};

struct check_operator {
    const char *name;
    unsigned targets; /* What its pointer may lead to; 0 where it needs none. */
    void (*read)(struct check *check, const struct scope *scope);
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

/* Reads one more part of a check. Without "at", it takes `outer`. */
void check_add_part(struct check *check, const struct scope *scope, const struct json *object,
                    const struct reference *outer);

void check_free(struct check *check);

static inline struct judgement check_judge(const struct check *check, const struct scene *scene)
{
    return check->op->judge(check, scene);
}
