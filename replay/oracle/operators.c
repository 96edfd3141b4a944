/* What each operator means. */
#include "common/memory.h"
#include "replay/oracle/check.h"

static struct judgement decide(struct judgement judgement, bool holds)
{
    judgement.truth = holds ? TRUTH_PASS : TRUTH_FAIL;
    return judgement;
}

/* Fetches both sides. False where that settles it: one is not known, or is not there. */
static bool fetch_members(const struct check *check, const struct scene *scene,
                          const struct json *members, struct judgement *judgement)
{
    struct sighting actual = reference_follow(&check->at, scene, members);
    struct sighting expected = check->literal ? (struct sighting){ .value = check->literal }
                                              : reference_follow(&check->other, scene, NULL);
    *judgement = (struct judgement){
        .truth = TRUTH_NOT_CHECKED,
        .check = check,
        .subject = actual.subject,
        .expected = expected.value,
        .actual = actual.value,
        .reason = actual.unknown ? actual.unknown : expected.unknown,
    };
    if (judgement->reason)
        return false;
    judgement->truth = TRUTH_FAIL;
    return actual.value && expected.value;
}

static bool fetch(const struct check *check, const struct scene *scene, struct judgement *judgement)
{
    return fetch_members(check, scene, NULL, judgement);
}

static struct judgement judge_equals(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch(check, scene, &judgement))
        return judgement;
    return decide(judgement, json_same(judgement.actual, judgement.expected));
}

static struct judgement judge_exists(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    fetch(check, scene, &judgement);
    if (judgement.truth == TRUTH_NOT_CHECKED)
        return judgement;
    bool exists = check->at.field == REFERENCE_NO_FIELD ? judgement.subject != NULL
                                                        : judgement.actual != NULL;
    return decide(judgement, exists == json_is_true(check->literal));
}

/* An object covers one that has only some of its members. Any other value covers its equal. */
static bool covers(const struct json *whole, const struct json *part)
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
            && covers(json_value_of(keys[i]), json_value_of(wanted_keys[found]));
    return found == wanted;
}

static bool text_contains(const struct json *whole, const struct json *part)
{
    AUTO(buffer_free) struct buffer whole_text = { 0 };
    AUTO(buffer_free) struct buffer part_text = { 0 };
    return json_is(part, JSON_STRING)
        && span_contains(json_text(whole, &whole_text), json_text(part, &part_text));
}

/* Why finding no such effect proves nothing, or NULL. */
static const char *unrecorded(const struct json *effect, struct coverage coverage)
{
    const struct json *kind = json_member(effect, "kind");
    if (!coverage.decoys && json_text_is(kind, "decoy"))
        return "the trace was recorded without decoys";
    if (!coverage.probes && json_text_is(kind, "probe"))
        return "the trace was recorded without probes";
    if (!coverage.results && json_member(effect, "result"))
        return "the trace's tracer does not record results";
    return NULL;
}

static struct judgement judge_contains(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    const struct json *members = json_is(check->literal, JSON_OBJECT) ? check->literal : NULL;
    if (!fetch_members(check, scene, members, &judgement))
        return judgement;
    const struct json *actual = judgement.actual;
    if (json_is(actual, JSON_STRING))
        return decide(judgement, text_contains(actual, judgement.expected));
    if (json_is(actual, JSON_OBJECT))
        return decide(judgement, covers(actual, judgement.expected));
    JSON_EACH (element, actual)
        if (covers(element, judgement.expected)) {
            judgement.match = element;
            break;
        }
    if (!judgement.match && strcmp(subject_field_name(check->at.field), "effects") == 0)
        judgement.reason = unrecorded(judgement.expected, scene->coverage);
    judgement.truth = TRUTH_NOT_CHECKED;
    return judgement.reason ? judgement : decide(judgement, judgement.match != NULL);
}

static struct judgement judge_matches(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch(check, scene, &judgement))
        return judgement;
    if (!json_is(judgement.actual, JSON_STRING)) {
        judgement.reason = "only text can match a pattern";
        return judgement;
    }

    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(pattern_free) struct pattern *recorded = NULL;
    struct error ignored;
    if (!check->pattern && json_is(judgement.expected, JSON_STRING))
        recorded = pattern_compile(json_text(judgement.expected, &scratch), &ignored);
    struct pattern *pattern = check->pattern ? check->pattern : recorded;
    enum pattern_result result =
        pattern ? pattern_search(pattern, json_text(judgement.actual, &scratch)) : PATTERN_GAVE_UP;
    if (result != PATTERN_GAVE_UP)
        return decide(judgement, result == PATTERN_FOUND);
    judgement.truth = TRUTH_NOT_CHECKED;
    judgement.reason = pattern ? "the pattern needs too much work on this text"
                               : "the value from the trace is no pattern";
    return judgement;
}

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
    return judgement.truth == TRUTH_NOT_CHECKED ? judgement
                                                : decide(judgement, judgement.truth == TRUTH_FAIL);
}

const struct check_operator check_operators[] = {
    { "equals", OPERAND_VALUE, judge_equals },
    { "contains", OPERAND_VALUE, judge_contains },
    { "matches", OPERAND_PATTERN, judge_matches },
    { "exists", OPERAND_BOOLEAN, judge_exists },
    { "all", OPERAND_CHECKS, judge_all },
    { "any", OPERAND_CHECKS, judge_any },
    { "not", OPERAND_CHECK, judge_not },
    { "oneOf", OPERAND_RESERVED, NULL },
    { "lt", OPERAND_RESERVED, NULL },
    { "le", OPERAND_RESERVED, NULL },
    { "gt", OPERAND_RESERVED, NULL },
    { "ge", OPERAND_RESERVED, NULL },
    { "near", OPERAND_RESERVED, NULL },
    { "length", OPERAND_RESERVED, NULL },
    { "schema", OPERAND_RESERVED, NULL },
    { "sortedBy", OPERAND_RESERVED, NULL },
    { "coversBy", OPERAND_RESERVED, NULL },
    { "each", OPERAND_RESERVED, NULL },
    { "some", OPERAND_RESERVED, NULL },
    { "rubric", OPERAND_RESERVED, NULL },
    { "grounded", OPERAND_RESERVED, NULL },
    { 0 },
};
