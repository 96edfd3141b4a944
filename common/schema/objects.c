/* The keywords for objects. */
#include "common/schema/check.h"

bool check_min_properties(const struct visit *visit, const struct rule *rule)
{
    return visit_count(visit, rule->count) == rule->count
        || visit_fail(visit, "must have %v or more properties", rule->value);
}

bool check_max_properties(const struct visit *visit, const struct rule *rule)
{
    return visit_count(visit, rule->count + 1) <= rule->count
        || visit_fail(visit, "must have %v or fewer properties", rule->value);
}

static bool require_names(const struct visit *visit, const struct json *names, const char *cause)
{
    JSON_EACH (name, names)
        if (!visit_member(visit, visit->value, name))
            return visit_fail(visit, cause, name);
    return true;
}

bool check_required(const struct visit *visit, const struct rule *rule)
{
    return require_names(visit, rule->value, "must have the property %v");
}

/* Also dependentRequired and dependentSchemas, which each take one of the two forms. */
bool check_dependencies(const struct visit *visit, const struct rule *rule)
{
    JSON_EACH (name, rule->value) {
        const struct json *demand = json_value_of(name);
        if (!visit_spend(visit, 1))
            return false;
        if (!visit_member(visit, visit->value, name))
            continue;
        if (json_is(demand, JSON_ARRAY)
                ? !require_names(visit, demand, "must have the property %v, which another needs")
                : !visit_here(visit, demand))
            return false;
    }
    return true;
}

bool check_property_names(const struct visit *visit, const struct rule *rule)
{
    JSON_EACH (key, visit->value) {
        visit->run->key = key;
        if (!visit_apart(visit, rule->value, key))
            return false;
    }
    return true;
}

static bool check_member(const struct visit *visit, const struct json *subschema,
                         const struct json *key, size_t index)
{
    visit_mark(visit, index);
    return visit_apart(visit, subschema, json_value_of(key));
}

bool check_properties(const struct visit *visit, const struct rule *rule)
{
    size_t index = 0;
    JSON_EACH (key, visit->value) {
        const struct json *name = visit_find_name(visit, rule, key);
        if (name ? !check_member(visit, json_value_of(name), key, index) : !visit_spend(visit, 1))
            return false;
        index++;
    }
    return true;
}

bool check_pattern_properties(const struct visit *visit, const struct rule *rule)
{
    JSON_EACH (pattern, rule->value) {
        size_t index = 0;
        if (!visit_spend(visit, 1))
            return false;
        JSON_EACH (key, visit->value) {
            if (visit_matches(visit, pattern, key)
                    ? !check_member(visit, json_value_of(pattern), key, index)
                    : visit_halted(visit))
                return false;
            index++;
        }
    }
    return true;
}

static bool is_additional(const struct visit *visit, const struct rule *rule,
                          const struct json *key)
{
    const struct rule *properties = rule->partners[0];
    const struct rule *patterns = rule->partners[1];
    if (properties && visit_find_name(visit, properties, key))
        return false;
    JSON_EACH (pattern, patterns ? patterns->value : NULL)
        if (visit_halted(visit) || visit_matches(visit, pattern, key))
            return visit_halted(visit);
    return true;
}

bool check_additional_properties(const struct visit *visit, const struct rule *rule)
{
    size_t index = 0;
    JSON_EACH (key, visit->value) {
        if (is_additional(visit, rule, key) && !check_member(visit, rule->value, key, index))
            return false;
        index++;
    }
    return true;
}

bool check_unevaluated_properties(const struct visit *visit, const struct rule *rule)
{
    size_t index = 0;
    JSON_EACH (key, visit->value) {
        if (!visit_marked(visit, index) && !check_member(visit, rule->value, key, index))
            return false;
        index++;
    }
    return true;
}
