/* The keywords that apply other schemas to the same value. */
#include "common/schema/check.h"

bool check_reference(const struct visit *visit, const struct rule *rule)
{
    return visit_here(visit, rule->target);
}

static const struct json *find_dynamic_anchor(const struct resource *resource, const char *name)
{
    for (size_t i = 0; i < resource->anchor_count; i++)
        if (resource->anchors[i].dynamic && strcmp(resource->anchors[i].name, name) == 0)
            return resource->anchors[i].target;
    return NULL;
}

/* Of the resources that the check has come through, the outermost with that anchor wins. */
bool check_dynamic_reference(const struct visit *visit, const struct rule *rule)
{
    if (!rule->dynamic_name)
        return check_reference(visit, rule);
    const struct json *target = rule->target;
    uint64_t cost = 1 + strlen(rule->dynamic_name) / 32;
    for (const struct visit *scope = visit; scope->node; scope = scope->outer) {
        const struct resource *resource = scope->node->resource;
        if (!visit_spend(visit, cost * (1 + resource->anchor_count)))
            return false;
        const struct json *found = find_dynamic_anchor(resource, rule->dynamic_name);
        if (found)
            target = found;
    }
    return visit_here(visit, target);
}

bool check_all_of(const struct visit *visit, const struct rule *rule)
{
    JSON_EACH (subschema, rule->value)
        if (!visit_here(visit, subschema))
            return false;
    return true;
}

struct tally {
    size_t passed;
    size_t near; /* Alternatives that failed for more than the value's type. */
    struct fault fault;
    unsigned types; /* What the others wanted. */
};

/* Stops after `enough` have passed, unless the rest may still mark or screen something. */
static struct tally try_alternatives(const struct visit *visit, const struct rule *rule,
                                     size_t enough)
{
    const struct run *run = visit->run;
    bool try_all = visit->marks || run->schema->options.refuse_lookalikes;
    struct tally tally = { 0 };
    JSON_EACH (subschema, rule->value) {
        if (visit_halted(visit) || (tally.passed == enough && !try_all))
            break;
        if (visit_here(visit, subschema)) {
            tally.passed++;
        } else if (run->fault.types && run->fault.at == visit->value) {
            tally.types |= run->fault.types;
        } else {
            tally.near++;
            tally.fault = run->fault;
        }
    }
    return tally;
}

/* Where the value's type leaves one alternative, its fault says the most. */
static bool fail_alternatives(const struct visit *visit, const struct rule *rule,
                              const struct tally *tally)
{
    if (tally->near > 1)
        return visit_fail(visit, "must match one of %v", rule->value);
    struct fault of_type = { .at = visit->value, .cause = "must be %t", .types = tally->types };
    return visit_fault(visit, tally->near == 1 ? tally->fault : of_type);
}

bool check_any_of(const struct visit *visit, const struct rule *rule)
{
    struct tally tally = try_alternatives(visit, rule, 1);
    return tally.passed > 0 || fail_alternatives(visit, rule, &tally);
}

bool check_one_of(const struct visit *visit, const struct rule *rule)
{
    struct tally tally = try_alternatives(visit, rule, 2);
    if (tally.passed > 1)
        return visit_fail(visit, "must match only one of %v", rule->value);
    return tally.passed == 1 || fail_alternatives(visit, rule, &tally);
}

bool check_not(const struct visit *visit, const struct rule *rule)
{
    return !visit_apart(visit, rule->value, visit->value)
        || visit_fail(visit, "must not match %v", rule->value);
}

bool check_if(const struct visit *visit, const struct rule *rule)
{
    const struct rule *branch = rule->partners[visit_here(visit, rule->value) ? 0 : 1];
    return !branch || visit_here(visit, branch->value);
}
