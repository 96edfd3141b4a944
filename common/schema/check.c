#include "common/schema/check.h"

#include "common/memory.h"

#define STEPS_AT_LEAST (UINT64_C(10) * 1000 * 1000)
#define STEPS_PER_BYTE 32

/* Eight subschemas for each level of the deepest instance. */
#define DEPTH_MAX (8 * JSON_DEPTH_MAX)

bool visit_fault(const struct visit *visit, struct fault fault)
{
    if (!visit_halted(visit))
        visit->run->fault = fault;
    return false;
}

bool visit_fail(const struct visit *visit, const char *cause, const struct json *detail)
{
    return visit_fault(visit,
                       (struct fault){ .at = visit->value, .cause = cause, .detail = detail });
}

bool visit_halt(const struct visit *visit, enum schema_verdict verdict, struct fault fault)
{
    if (!visit_halted(visit)) {
        visit->run->fault = fault;
        visit->run->halt = verdict;
        visit->run->steps = 0;
    }
    return false;
}

static bool give_up(const struct visit *visit, const char *cause)
{
    return visit_halt(visit, SCHEMA_GAVE_UP, (struct fault){ .at = visit->value, .cause = cause });
}

bool visit_spend(const struct visit *visit, uint64_t cost)
{
    return steps_take(&visit->run->steps, cost)
        || give_up(visit, "could not be checked: the schema takes too many steps");
}

size_t visit_count(const struct visit *visit, size_t limit)
{
    size_t count = 0;
    JSON_EACH (item, visit->value) {
        if (count == limit || !visit_spend(visit, 1))
            break;
        count++;
    }
    return count;
}

static uint64_t text_comparison_cost(const struct json *a, const struct json *b)
{
    size_t size = size_min(a->size, b->size);
    return 1 + (a->escaped || b->escaped ? size : size / 64);
}

bool visit_same(const struct visit *visit, const struct json *a, const struct json *b)
{
    uint64_t cost = 1;
    if (a->type == b->type && a->extent == b->extent)
        cost = json_is(a, JSON_STRING) ? text_comparison_cost(a, b) : (uint64_t)a->size + b->size;
    if (cost > 1 && json_first(a))
        cost += 16 * (uint64_t)a->extent; /* Keys are sorted to be compared. */
    return visit_spend(visit, cost) && json_same(a, b);
}

const struct json *visit_member(const struct visit *visit, const struct json *object,
                                const struct json *name)
{
    JSON_EACH (key, object) {
        if (!visit_spend(visit, text_comparison_cost(key, name)))
            break;
        if (json_text_compare(key, name) == 0)
            return json_value_of(key);
    }
    return NULL;
}

const struct json *visit_find_name(const struct visit *visit, const struct rule *rule,
                                   const struct json *name)
{
    for (size_t low = 0, high = rule->name_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (!visit_spend(visit, text_comparison_cost(name, rule->names[middle])))
            break;
        int order = json_text_compare(name, rule->names[middle]);
        if (order == 0)
            return rule->names[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

bool visit_matches(const struct visit *visit, const struct json *pattern, const struct json *string)
{
    struct run *run = visit->run;
    if (!visit_spend(visit, 8 + (string->escaped ? string->size : string->size / 4)))
        return false;
    enum pattern_result result = pattern_search_within(schema_slot(run->schema, pattern)->pattern,
                                                       json_text(string, &run->text), &run->steps);
    if (result != PATTERN_GAVE_UP)
        return result == PATTERN_FOUND;
    const char *cause = "could not be checked against the pattern %v";
    return visit_halt(visit, SCHEMA_GAVE_UP,
                      (struct fault){ .at = string, .cause = cause, .detail = pattern });
}

static bool applies(const struct rule *rule, const struct json *value)
{
    return rule->keyword->subject == JSON_ABSENT || json_is(value, rule->keyword->subject);
}

/* Every rule is screened before any is checked, so that no early failure hides a look-alike. */
static bool screen_rules(const struct visit *visit)
{
    for (size_t i = 0; i < visit->node->rule_count; i++) {
        const struct rule *rule = &visit->node->rules[i];
        if (rule->keyword->screen && applies(rule, visit->value)
            && !rule->keyword->screen(visit, rule))
            return false;
    }
    return true;
}

static bool check_rules(const struct visit *visit)
{
    if (visit->run->schema->options.refuse_lookalikes && !screen_rules(visit))
        return false;
    for (size_t i = 0; i < visit->node->rule_count; i++) {
        const struct rule *rule = &visit->node->rules[i];
        if (rule->keyword->check && applies(rule, visit->value)
            && (!rule->keyword->check(visit, rule) || visit_halted(visit)))
            return false;
    }
    return true;
}

/* A node starts with no marks: what its neighbours evaluated does not count for it. */
static bool check_with_marks(struct visit *visit, uint64_t *outer_marks)
{
    size_t words = visit_count(visit, SIZE_MAX) / 64 + 1;
    if (!visit_spend(visit, 4))
        return false;
    visit->marks = memory_new(words, sizeof(uint64_t));
    bool passed = check_rules(visit);
    for (size_t i = 0; passed && outer_marks && i < words; i++)
        outer_marks[i] |= visit->marks[i];
    free(visit->marks);
    return passed;
}

static bool enter(const struct visit *outer, const struct json *subschema, const struct json *value,
                  uint64_t *outer_marks)
{
    struct run *run = outer->run;
    const struct node *node = schema_slot(run->schema, subschema)->node;
    struct visit visit = { .run = run, .node = node, .value = value, .outer = outer };
    if (!visit_spend(&visit, 2 + node->rule_count))
        return false;
    if (json_is(subschema, JSON_BOOLEAN))
        return json_is_true(subschema) || visit_fail(&visit, "is not allowed", NULL);
    if (run->depth == DEPTH_MAX)
        return give_up(&visit, "could not be checked: the schema loops, or nests too deeply");

    run->depth++;
    bool marked = (outer_marks || node->needs_marks) && json_first(value);
    bool passed = marked ? check_with_marks(&visit, outer_marks) : check_rules(&visit);
    run->depth--;
    return passed;
}

bool visit_here(const struct visit *visit, const struct json *subschema)
{
    return enter(visit, subschema, visit->value, visit->marks);
}

bool visit_apart(const struct visit *visit, const struct json *subschema, const struct json *value)
{
    return enter(visit, subschema, value, NULL);
}

enum schema_verdict schema_check(struct schema *schema, const struct json *instance,
                                 struct schema_failure *failure)
{
    struct run run = {
        .schema = schema,
        .steps = STEPS_AT_LEAST + STEPS_PER_BYTE * json_source(instance).size,
        .fault = { .cause = "is missing" },
    };
    bool passed = instance && visit_apart(&(struct visit){ .run = &run }, schema->root, instance);
    buffer_free(&run.text);
    buffer_free(&run.name);
    if (passed && run.halt == SCHEMA_VALID)
        return SCHEMA_VALID;
    fault_describe(&run.fault, instance, failure);
    return run.halt == SCHEMA_GAVE_UP ? SCHEMA_GAVE_UP : SCHEMA_INVALID;
}
