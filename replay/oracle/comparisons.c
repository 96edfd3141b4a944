/* The operators that compare one value with another. */
#include "common/json/number.h"
#include "common/memory.h"
#include "common/schema/schema.h"
#include "replay/oracle/operators.h"

#include <float.h>
#include <math.h>

/* Member by member: to copy a struct that was only just written stalls the processor. */
static void begin(struct judgement *judgement, const struct check *check, const struct scene *scene,
                  struct sighting actual)
{
    memset(judgement, 0, sizeof(*judgement));
    judgement->truth = actual.unknown ? TRUTH_NOT_CHECKED : TRUTH_FAIL;
    judgement->check = check;
    judgement->subject = actual.subject;
    judgement->element = scene->element;
    judgement->expected = check->literal;
    judgement->actual = actual.value;
    judgement->reason = actual.unknown;
}

struct judgement judgement_start(const struct check *check, const struct scene *scene,
                                 struct sighting actual)
{
    struct judgement judgement;
    begin(&judgement, check, scene, actual);
    return judgement;
}

bool judgement_fetch(struct judgement *judgement, const struct scene *scene)
{
    if (!judgement->check->literal) {
        struct sighting expected = reference_follow(&judgement->check->other, scene, NULL);
        judgement->expected = expected.value;
        if (expected.unknown && !judgement->reason)
            *judgement = judgement_explain(*judgement, TRUTH_NOT_CHECKED, expected.unknown);
    }
    return !judgement->reason && judgement->actual && judgement->expected;
}

static bool fetch(const struct check *check, const struct scene *scene, struct judgement *judgement)
{
    begin(judgement, check, scene, reference_follow(&check->at, scene, NULL));
    return judgement_fetch(judgement, scene);
}

struct judgement judge_equals(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch(check, scene, &judgement))
        return judgement;
    return judgement_decide(judgement, json_same(judgement.actual, judgement.expected));
}

struct judgement judge_one_of(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch(check, scene, &judgement))
        return judgement;
    if (!json_is(judgement.expected, JSON_ARRAY))
        return judgement_explain(judgement, TRUTH_FAIL, "the value from the trace is no list");
    JSON_EACH (choice, judgement.expected)
        if (json_same(judgement.actual, choice))
            return judgement_decide(judgement, true);
    return judgement;
}

struct judgement judge_exists(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    fetch(check, scene, &judgement);
    if (judgement.truth == TRUTH_NOT_CHECKED)
        return judgement;
    bool exists =
        check->at.target == TARGET_CALL ? judgement.subject != NULL : judgement.actual != NULL;
    return judgement_decide(judgement, exists == json_is_true(check->literal));
}

bool value_covers(const struct json *whole, const struct json *part)
{
    if (!json_is(whole, JSON_OBJECT) || !json_is(part, JSON_OBJECT))
        return json_same(whole, part);
    if (part->extent > whole->extent)
        return false;

    size_t count = json_count(whole);
    size_t wanted = json_count(part);
    AUTO_FREE const struct json **keys = memory_new(count + wanted, sizeof(const struct json *));
    const struct json **wanted_keys = keys + count;
    json_sort_keys(whole, keys);
    json_sort_keys(part, wanted_keys);
    size_t found = 0;
    for (size_t i = 0; i < count && found < wanted; i++)
        found += json_text_compare(keys[i], wanted_keys[found]) == 0
            && value_covers(json_value_of(keys[i]), json_value_of(wanted_keys[found]));
    return found == wanted;
}

static bool text_contains(const struct json *whole, const struct json *part)
{
    AUTO(buffer_free) struct buffer whole_text = { 0 };
    AUTO(buffer_free) struct buffer part_text = { 0 };
    return json_is(part, JSON_STRING)
        && span_contains(json_text(whole, &whole_text), json_text(part, &part_text));
}

const char *effects_unrecorded(const struct json *sought, struct coverage coverage)
{
    for (size_t i = 0; i < sought->extent; i++) {
        const struct json *word = &sought[i];
        if (!coverage.decoys && json_text_is(word, "decoy"))
            return "the trace was recorded without decoys";
        if (!coverage.probes && json_text_is(word, "probe"))
            return "the trace was recorded without probes";
        if (!coverage.results && (json_text_is(word, "result") || json_text_is(word, "@/result")))
            return "the trace's tracer does not record results";
    }
    return NULL;
}

struct judgement judge_contains(const struct check *check, const struct scene *scene)
{
    if (check->at.target != TARGET_VALUE)
        return judge_calls_contain(check, scene);
    const struct json *members = json_is(check->literal, JSON_OBJECT) ? check->literal : NULL;
    struct judgement judgement =
        judgement_start(check, scene, reference_follow(&check->at, scene, members));
    if (!judgement_fetch(&judgement, scene))
        return judgement;
    const struct json *actual = judgement.actual;
    if (json_is(actual, JSON_STRING))
        return judgement_decide(judgement, text_contains(actual, judgement.expected));
    if (json_is(actual, JSON_OBJECT))
        return judgement_decide(judgement, value_covers(actual, judgement.expected));
    JSON_EACH (element, actual)
        if (value_covers(element, judgement.expected)) {
            judgement.match = element;
            return judgement_decide(judgement, true);
        }
    const char *doubt = check->at.field == FIELD_EFFECTS
        ? effects_unrecorded(judgement.expected, judgement.subject->coverage)
        : NULL;
    return doubt ? judgement_explain(judgement, TRUTH_NOT_CHECKED, doubt) : judgement;
}

struct judgement judge_matches(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch(check, scene, &judgement))
        return judgement;
    if (!json_is(judgement.actual, JSON_STRING))
        return judgement_explain(judgement, TRUTH_FAIL, "only text can match a pattern");

    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(pattern_free) struct pattern *recorded = NULL;
    struct error ignored;
    if (!check->pattern && json_is(judgement.expected, JSON_STRING))
        recorded = pattern_compile(json_text(judgement.expected, &scratch), &ignored);
    struct pattern *pattern = check->pattern ? check->pattern : recorded;
    enum pattern_result result =
        pattern ? pattern_search(pattern, json_text(judgement.actual, &scratch)) : PATTERN_GAVE_UP;
    if (result != PATTERN_GAVE_UP)
        return judgement_decide(judgement, result == PATTERN_FOUND);
    if (scene->work)
        *scene->work += 10 * MIB;
    return judgement_explain(judgement, TRUTH_NOT_CHECKED,
                             pattern ? "the pattern needs too much work on this text"
                                     : "the value from the trace is no pattern");
}

bool value_order(const struct json *a, const struct json *b, int *order)
{
    if (json_is(a, JSON_NUMBER) && json_is(b, JSON_NUMBER))
        *order = json_number_compare(a, b);
    else if (json_is(a, JSON_STRING) && json_is(b, JSON_STRING))
        *order = json_text_compare(a, b);
    else
        return false;
    return true;
}

bool order_satisfies(int order, struct span name)
{
    if (order == 0)
        return !span_is(name, "lt") && !span_is(name, "gt");
    return span_starts_with(name, order < 0 ? "l" : "g");
}

struct judgement judge_order(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    int order;
    if (!fetch(check, scene, &judgement))
        return judgement;
    if (!value_order(judgement.actual, judgement.expected, &order))
        return judgement_explain(judgement, TRUTH_FAIL,
                                 "only two numbers or two texts have an order");
    return judgement_decide(judgement, order_satisfies(order, span_of(check->op->name)));
}

struct judgement judge_near(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch(check, scene, &judgement))
        return judgement;
    if (!json_is(judgement.actual, JSON_NUMBER) || !json_is(judgement.expected, JSON_NUMBER))
        return judgement_explain(judgement, TRUTH_FAIL, "only numbers can be near");
    double actual = json_to_double(judgement.actual);
    double expected = json_to_double(judgement.expected);
    double tolerance = json_to_double(operand_tolerance(check->operand));
    if (json_is_true(json_member(check->operand, "relative")))
        tolerance *= fabs(expected);
    if (check->literal)
        judgement.expected = check->operand;

    /* Decimals round on their way into doubles, and 1.1 must be within 0.1 of 1. */
    double slack = DBL_EPSILON * (fmin(fabs(actual), fabs(expected)) + tolerance);
    double distance = fabs(actual - expected);
    return judgement_decide(judgement, isfinite(distance) && distance <= tolerance + slack);
}

struct judgement judge_schema(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch(check, scene, &judgement))
        return judgement;
    struct schema_failure failure;
    enum schema_verdict verdict = schema_check(check->schema, judgement.actual, &failure);
    if (verdict == SCHEMA_VALID)
        return judgement_decide(judgement, true);
    if (verdict == SCHEMA_GAVE_UP) {
        if (scene->work)
            *scene->work += 10 * MIB;
        return judgement_explain(judgement, TRUTH_NOT_CHECKED, "the schema needs too much work");
    }
    buffer_clear(check->note);
    buffer_format(check->note, "%s %s", failure.pointer[0] ? failure.pointer : "the value",
                  failure.cause);
    return judgement_explain(judgement, TRUTH_FAIL, buffer_string(check->note));
}
