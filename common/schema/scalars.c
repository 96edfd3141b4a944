/* The keywords for any value, for numbers and for strings. */
#include "common/json/number.h"
#include "common/schema/check.h"
#include "common/utf8.h"

bool check_type(const struct visit *visit, const struct rule *rule)
{
    const struct json *value = visit->value;
    if (rule->types & 1U << value->type)
        return true;
    if ((rule->types & TYPE_INTEGER) && json_is(value, JSON_NUMBER)
        && visit_spend(visit, value->size) && json_number_is_whole(value))
        return true;
    return visit_fault(visit,
                       (struct fault){ .at = value, .cause = "must be %t", .types = rule->types });
}

bool check_const(const struct visit *visit, const struct rule *rule)
{
    return visit_same(visit, visit->value, rule->value)
        || visit_fail(visit, "must be %v", rule->value);
}

static bool is_listed(const struct visit *visit, const struct rule *rule)
{
    if (json_is(visit->value, JSON_STRING))
        return visit_find_name(visit, rule, visit->value);
    JSON_EACH (choice, rule->value)
        if (visit_halted(visit) || visit_same(visit, visit->value, choice))
            return !visit_halted(visit);
    return false;
}

bool check_enum(const struct visit *visit, const struct rule *rule)
{
    return is_listed(visit, rule) || visit_fail(visit, "must be one of %v", rule->value);
}

static int compare(const struct visit *visit, const struct rule *rule)
{
    return visit_spend(visit, (uint64_t)visit->value->size + rule->value->size)
        ? json_number_compare(visit->value, rule->value)
        : 0;
}

bool check_minimum(const struct visit *visit, const struct rule *rule)
{
    return compare(visit, rule) >= 0 || visit_fail(visit, "must be at least %v", rule->value);
}

bool check_maximum(const struct visit *visit, const struct rule *rule)
{
    return compare(visit, rule) <= 0 || visit_fail(visit, "must be at most %v", rule->value);
}

bool check_exclusive_minimum(const struct visit *visit, const struct rule *rule)
{
    return compare(visit, rule) > 0 || visit_fail(visit, "must be more than %v", rule->value);
}

bool check_exclusive_maximum(const struct visit *visit, const struct rule *rule)
{
    return compare(visit, rule) < 0 || visit_fail(visit, "must be less than %v", rule->value);
}

bool check_multiple_of(const struct visit *visit, const struct rule *rule)
{
    return visit_spend(visit, 2 * ((uint64_t)visit->value->size + rule->value->size))
        && (json_number_is_multiple(visit->value, rule->value)
            || visit_fail(visit, "must be a multiple of %v", rule->value));
}

/* In code points. A lone surrogate is one. */
static size_t length_of(const struct visit *visit)
{
    const struct json *string = visit->value;
    if (!visit_spend(visit, string->escaped ? string->size : string->size / 4))
        return 0;
    struct span text = json_text(string, &visit->run->text);
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += !utf8_is_continuation(text.data[i]);
    return length;
}

bool check_min_length(const struct visit *visit, const struct rule *rule)
{
    return length_of(visit) >= rule->count
        || visit_fail(visit, "must have %v or more characters", rule->value);
}

bool check_max_length(const struct visit *visit, const struct rule *rule)
{
    return length_of(visit) <= rule->count
        || visit_fail(visit, "must have %v or fewer characters", rule->value);
}

bool check_pattern(const struct visit *visit, const struct rule *rule)
{
    return visit_matches(visit, rule->value, visit->value)
        || visit_fail(visit, "must match the pattern %v", rule->value);
}
