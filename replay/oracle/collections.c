/* The operators that look at a list, or at all calls. */
#include "common/json/canonical.h"
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/oracle/operators.h"
#include "replay/oracle/transcript.h"
#include "replay/order.h"
#include "replay/spans.h"

/* In values looked at by one oracle. Only loops inside loops come near it. */
#define WORK_MAX UINT64_C(2000000000)

#define NO_LIST "the value is no list"

static bool measure(const struct json *value, int64_t *length)
{
    if (json_is(value, JSON_ARRAY) || json_is(value, JSON_OBJECT)) {
        *length = (int64_t)json_count(value);
        return true;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    *length = (int64_t)span_count_characters(json_text(value, &scratch));
    return json_is(value, JSON_STRING);
}

static bool length_fits(const struct check *check, const struct json *expected, int64_t length)
{
    int64_t wanted;
    if (!json_is(check->literal, JSON_OBJECT))
        return (json_to_integer(expected, &wanted) || measure(expected, &wanted))
            && wanted == length;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, expected)
        if (!json_to_integer(json_value_of(key), &wanted)
            || !order_satisfies(ORDER(length, wanted), json_text(key, &scratch)))
            return false;
    return true;
}

struct judgement judge_length(const struct check *check, const struct scene *scene)
{
    struct judgement judgement = judgement_start(check, scene, reference_glance(&check->at, scene));
    bool of_calls = check->at.target == TARGET_CALLS;
    judgement_fetch(&judgement, scene);
    if (judgement.reason || !judgement.expected || (!of_calls && !judgement.actual))
        return judgement;
    int64_t length = (int64_t)scene->transcript->count;
    if (!of_calls && !measure(judgement.actual, &length))
        return judgement_explain(judgement, TRUTH_FAIL, "only a text, list or object has a length");
    buffer_clear(check->note);
    buffer_format(check->note, "the length is %lld", (long long)length);
    judgement.reason = buffer_string(check->note);
    return judgement_decide(judgement, length_fits(check, judgement.expected, length));
}

/* Masks count only in the member that the key starts at. */
static bool fetch_keyed(const struct check *check, const struct scene *scene,
                        struct judgement *judgement)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer name = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *members = NULL;
    struct span key = span_of(check->key);
    if (json_pointer_step(&key, &name)) {
        struct json_writer writer = { .out = &text };
        json_open_object(&writer, NULL);
        json_put_key(&writer, buffer_span(&name));
        json_put_null(&writer, NULL);
        json_close_object(&writer);
        members = json_parse(&reader, buffer_span(&text));
    }
    *judgement = judgement_start(check, scene, reference_follow(&check->at, scene, members));
    if (!judgement_fetch(judgement, scene))
        return false;
    if (!json_is(judgement->actual, JSON_ARRAY))
        judgement->reason = NO_LIST;
    return !judgement->reason;
}

static struct judgement blame(struct judgement judgement, const struct json *element,
                              const char *reason)
{
    judgement.match = element;
    return judgement_explain(judgement, TRUTH_FAIL, reason);
}

struct judgement judge_sorted(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch_keyed(check, scene, &judgement))
        return judgement;
    const struct json *previous = NULL;
    JSON_EACH (element, judgement.actual) {
        const struct json *key = json_at(element, span_of(check->key));
        int order;
        if (!value_order(previous ? previous : key, key, &order))
            return blame(judgement, element, "this element has no key that can be ordered");
        if (check->descending ? order < 0 : order > 0)
            return blame(judgement, element, "this element is out of order");
        previous = key;
    }
    return judgement_decide(judgement, true);
}

struct keyed {
    struct digest digest; /* Of a key that is neither text nor a number. */
    const struct json *key;
    const struct json *element;
    bool is_expected;
};

struct keyring {
    struct keyed *items;
    size_t count;
};

static void keyring_free(struct keyring *keyring)
{
    free(keyring->items);
}

static int compare_keys(const struct keyed *a, const struct keyed *b)
{
    int order;
    if (a->key->type != b->key->type)
        return a->key->type < b->key->type ? -1 : 1;
    return value_order(a->key, b->key, &order) ? order
                                               : memcmp(&a->digest, &b->digest, sizeof(a->digest));
}

static int compare_keyed(const void *left, const void *right)
{
    const struct keyed *a = left;
    const struct keyed *b = right;
    int order = compare_keys(a, b);
    if (order == 0)
        order = b->is_expected - a->is_expected;
    return order != 0 ? order : ORDER(a->element, b->element);
}

/* An expected element that is no object stands for its own key. Gives one that has no key. */
static const struct json *add_keys(struct keyring *keyring, const struct json *list,
                                   const char *pointer, bool is_expected)
{
    JSON_EACH (element, list) {
        bool is_bare = is_expected && !json_is(element, JSON_OBJECT);
        struct keyed keyed = { .key = is_bare ? element : json_at(element, span_of(pointer)),
                               .element = element,
                               .is_expected = is_expected };
        if (!keyed.key)
            return element;
        if (!json_is(keyed.key, JSON_STRING) && !json_is(keyed.key, JSON_NUMBER))
            keyed.digest = json_canonical_digest(keyed.key);
        *ARRAY_PUSH(keyring->items, keyring->count) = keyed;
    }
    return NULL;
}

struct judgement judge_cover(const struct check *check, const struct scene *scene)
{
    struct judgement judgement;
    if (!fetch_keyed(check, scene, &judgement))
        return judgement;
    if (!json_is(judgement.expected, JSON_ARRAY))
        return judgement_explain(judgement, TRUTH_FAIL, "the value from the trace is no list");
    AUTO(keyring_free) struct keyring ring = { 0 };
    const char *expected_key = check->expected_key ? check->expected_key : check->key;
    const struct json *keyless = add_keys(&ring, judgement.expected, expected_key, true);
    if (keyless || (keyless = add_keys(&ring, judgement.actual, check->key, false)))
        return blame(judgement, keyless, "this element has no key");
    if (ring.count > 0)
        qsort(ring.items, ring.count, sizeof(struct keyed), compare_keyed);

    /* Each key now makes one run, with its expected elements first. */
    for (size_t start = 0, end; start < ring.count; start = end) {
        size_t expected = 0;
        for (end = start;
             end < ring.count && compare_keys(&ring.items[start], &ring.items[end]) == 0;)
            expected += ring.items[end++].is_expected;
        size_t found = end - start - expected;
        if (found < expected)
            return blame(judgement, ring.items[start].element, "this element is missing");
        if (found > expected && (expected > 0 || !check->allows_others))
            return blame(judgement, ring.items[end - 1].element,
                         expected ? "this element is repeated" : "this element is not expected");
    }
    return judgement_decide(judgement, true);
}

/* A loop ends at the first element that comes out as `decisive`, and keeps the first doubt. */
struct loop {
    enum truth decisive;
    struct judgement kept;
};

static bool loop_take(struct loop *loop, const struct scene *scene, struct judgement next)
{
    if (next.truth == loop->decisive
        || (next.truth == TRUTH_NOT_CHECKED && loop->kept.truth != TRUTH_NOT_CHECKED))
        loop->kept = next;
    if (next.truth != loop->decisive && scene->work && *scene->work > WORK_MAX) {
        loop->kept =
            judgement_explain(loop->kept, TRUTH_NOT_CHECKED, "its loops need too much work");
        return false;
    }
    return next.truth != loop->decisive;
}

static void loop_over_values(struct loop *loop, const struct check *check,
                             const struct scene *scene, struct sighting list)
{
    AUTO(buffer_free) struct buffer place = { 0 };
    bool has_masks = list.subject->fields[check->at.field].masked.count > 0;
    reference_append_place(&check->at, scene, &place);
    size_t stem = place.size;
    size_t index = 0;
    struct scene inner = *scene;
    inner.holder = list.subject;
    JSON_EACH (element, list.value) {
        place.size = stem;
        if (has_masks)
            buffer_format(&place, "/%zu", index++);
        inner.element = element;
        inner.element_at = buffer_span(&place);
        if (!loop_take(loop, scene, check_judge(&check->parts[0], &inner)))
            return;
    }
}

/* Those that are there can decide it even where others may be missing. */
static struct judgement
loop_over_calls(struct loop loop, const struct check *check, const struct scene *scene,
                struct judgement (*judge)(const struct check *, const struct scene *))
{
    struct scene inner = *scene;
    for (size_t i = 0; i < scene->transcript->count; i++) {
        inner.holder = scene->transcript->calls[i];
        if (!loop_take(&loop, scene, judge(check, &inner)))
            break;
    }
    return loop.kept;
}

static struct judgement judge_loop(const struct check *check, const struct scene *scene,
                                   enum truth decisive)
{
    struct sighting list = reference_glance(&check->at, scene);
    struct loop loop = { decisive, judgement_start(check, scene, list) };
    if (!list.unknown && (json_is(list.value, JSON_ARRAY) || check->at.target == TARGET_CALLS))
        loop.kept = judgement_decide(loop.kept, decisive == TRUTH_FAIL);
    if (check->at.target == TARGET_CALLS)
        return loop_over_calls(loop, &check->parts[0], scene, check_judge);
    if (list.unknown || !list.value)
        return loop.kept;
    if (!json_is(list.value, JSON_ARRAY))
        return judgement_explain(loop.kept, TRUTH_FAIL, NO_LIST);

    const char *doubt = check->at.field == FIELD_EFFECTS
        ? effects_unrecorded(check->operand, list.subject->coverage)
        : NULL;
    loop_over_values(&loop, check, scene, list);
    if (doubt && !(loop.kept.truth == decisive && loop.kept.actual))
        return judgement_explain(loop.kept, TRUTH_NOT_CHECKED, doubt);
    return loop.kept;
}

struct judgement judge_each(const struct check *check, const struct scene *scene)
{
    return judge_loop(check, scene, TRUTH_FAIL);
}

struct judgement judge_some(const struct check *check, const struct scene *scene)
{
    return judge_loop(check, scene, TRUTH_PASS);
}

static struct judgement judge_holder(const struct check *check, const struct scene *scene)
{
    struct judgement judgement =
        judgement_start(check, scene, (struct sighting){ .subject = scene->holder });
    judgement.truth = TRUTH_PASS;
    for (enum field i = 0; i < FIELD_COUNT; i++) {
        const struct json *wanted = json_member(check->literal, subject_field_name(i));
        const struct subject_field *field = &scene->holder->fields[i];
        if (!wanted)
            continue;
        if (subject_is_masked(field, span_of(""), json_is(wanted, JSON_OBJECT) ? wanted : NULL))
            judgement = judgement_explain(judgement, TRUTH_NOT_CHECKED, SUBJECT_MASKED);
        else if (field->unknown)
            judgement = judgement_explain(judgement, TRUTH_NOT_CHECKED, field->unknown);
        else if (!field->value || !value_covers(field->value, wanted)) {
            judgement.actual = field->value;
            return judgement_explain(judgement, TRUTH_FAIL, NULL);
        }
    }
    return judgement;
}

struct judgement judge_calls_contain(const struct check *check, const struct scene *scene)
{
    struct sighting sighting = reference_follow(&check->at, scene, NULL);
    struct loop loop = { TRUTH_PASS, judgement_start(check, scene, sighting) };
    if (check->at.target == TARGET_CALLS)
        return loop_over_calls(loop, check, scene, judge_holder);
    struct scene inner = *scene;
    inner.holder = sighting.subject;
    return sighting.subject ? judge_holder(check, &inner) : loop.kept;
}
