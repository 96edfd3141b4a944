/* The table of operators, and those that combine checks. */
#include "replay/oracle/operators.h"

#include "replay/oracle/judged.h"

/* The first part that is `decisive`; else the first that is not checked; else the first. */
static struct judgement combine(const struct check *check, const struct scene *scene,
                                enum truth decisive, const char *unanimous)
{
    struct judgement kept = check_judge(&check->parts[0], scene);
    for (size_t i = 1; i < check->part_count && kept.truth != decisive; i++) {
        struct judgement next = check_judge(&check->parts[i], scene);
        if (next.truth == decisive || (next.truth == TRUTH_NOT_CHECKED && kept.truth != next.truth))
            kept = next;
    }
    if (check->part_count > 1 && kept.truth != decisive && kept.truth != TRUTH_NOT_CHECKED)
        kept.reason = unanimous;
    return kept;
}

static struct judgement judge_all(const struct check *check, const struct scene *scene)
{
    return combine(check, scene, TRUTH_FAIL, "every part of \"all\" holds; this is the first");
}

static struct judgement judge_any(const struct check *check, const struct scene *scene)
{
    return combine(check, scene, TRUTH_PASS, "no part of \"any\" holds; this is the first");
}

static struct judgement judge_not(const struct check *check, const struct scene *scene)
{
    struct judgement judgement = check_judge(&check->parts[0], scene);
    judgement.negated = !judgement.negated;
    return judgement.truth == TRUTH_NOT_CHECKED
        ? judgement
        : judgement_decide(judgement, judgement.truth == TRUTH_FAIL);
}

const struct check_operator check_operators[] = {
    { "equals", TARGET_VALUE, operand_read_value, judge_equals },
    { "oneOf", TARGET_VALUE, operand_read_choices, judge_one_of },
    { "contains", TARGET_VALUE | TARGET_CALL | TARGET_CALLS, operand_read_members, judge_contains },
    { "matches", TARGET_VALUE, operand_read_pattern, judge_matches },
    { "exists", TARGET_VALUE | TARGET_CALL, operand_read_boolean, judge_exists },
    { "lt", TARGET_VALUE, operand_read_bound, judge_order },
    { "le", TARGET_VALUE, operand_read_bound, judge_order },
    { "gt", TARGET_VALUE, operand_read_bound, judge_order },
    { "ge", TARGET_VALUE, operand_read_bound, judge_order },
    { "near", TARGET_VALUE, operand_read_nearness, judge_near },
    { "length", TARGET_VALUE | TARGET_CALLS, operand_read_length, judge_length },
    { "schema", TARGET_VALUE, operand_read_schema, judge_schema },
    { "sortedBy", TARGET_VALUE, operand_read_order, judge_sorted },
    { "coversBy", TARGET_VALUE, operand_read_cover, judge_cover },
    { "each", TARGET_VALUE | TARGET_CALLS, operand_read_loop, judge_each },
    { "some", TARGET_VALUE | TARGET_CALLS, operand_read_loop, judge_some },
    { "all", 0, operand_read_checks, judge_all },
    { "any", 0, operand_read_checks, judge_any },
    { "not", 0, operand_read_check, judge_not },
    { "rubric", TARGET_VALUE, operand_read_judged, judge_judged },
    { "grounded", TARGET_VALUE, operand_read_judged, judge_judged },
    { 0 },
};
