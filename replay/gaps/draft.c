#include "replay/gaps/draft.h"

#include "common/json/members.h"
#include "common/json/pointer.h"
#include "common/utf8.h"
#include "replay/gaps/outline.h"
#include "replay/mutate/pairs.h"
#include "replay/spans.h"

/* The most that one check spells out, and the checks after which a schema stands for the rest. */
#define LITERAL_SIZE_MAX ((size_t)400)
#define KEYS_SIZE_MAX (2 * KIB)
#define CHECKS_MAX ((size_t)24)

/* A place in an answer. */
struct spot {
    const struct json *value;
    const struct variation *variation;
    struct buffer *at;
    size_t depth;
};

void sketch_add(struct sketch *sketch, struct span at, const char *name, struct span operand)
{
    AUTO(buffer_free) struct buffer check = { 0 };
    struct json_writer writer = { .out = &check };
    json_open_object(&writer, NULL);
    json_put_text(&writer, "at", at);
    json_put_source(&writer, name, operand);
    json_close_object(&writer);
    list_unite(&sketch->checks, buffer_string(&check));
}

static void add(struct sketch *sketch, struct spot spot, const char *name, struct buffer *operand)
{
    sketch_add(sketch, buffer_span(spot.at), name, buffer_span(operand));
    buffer_clear(operand);
}

static bool is_masked(struct spot spot)
{
    return spot.variation && spot.variation->masked;
}

/* An oracle would read "$at" as a pointer, and a lone surrogate cannot be written again. */
static bool can_be_quoted(const struct json *value)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    for (size_t i = 0; i < value->extent; i++)
        if (json_member(&value[i], "$at") || !utf8_is_valid(json_text(&value[i], &scratch)))
            return false;
    return !outline_has_local_path(value);
}

static bool is_literal(const struct json *value, const struct variation *variation)
{
    return !variation && value->size <= LITERAL_SIZE_MAX && can_be_quoted(value);
}

static bool is_nameable(const struct json *key)
{
    return is_literal(key, NULL) && !json_text_is(key, "$at");
}

static void add_outline(struct sketch *sketch, struct spot spot)
{
    AUTO(buffer_free) struct buffer schema = { 0 };
    if (is_masked(spot))
        return;
    outline_value(spot.value, spot.variation, &schema);
    add(sketch, spot, "schema", &schema);
}

static void add_text(struct sketch *sketch, struct spot spot)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer operand = { 0 };
    struct span text = json_text(spot.value, &scratch);
    if (!utf8_is_valid(text) || !outline_text(text, spot.variation, &operand)) {
        add_outline(sketch, spot);
        return;
    }
    add(sketch, spot, "matches", &operand);
    if (spot.variation || outline_has_local_path(spot.value))
        return;
    buffer_format(&operand, "%zu", span_count_characters(text));
    add(sketch, spot, "length", &operand);
}

static void add_value(struct sketch *sketch, struct spot spot);

static void add_part(struct sketch *sketch, struct spot outer, const struct json *key, size_t index,
                     const struct json *value)
{
    size_t size = outer.at->size;
    pointer_append_part(outer.at, key, index);
    add_value(sketch,
              (struct spot){ value, variation_part(outer.variation, key, index), outer.at,
                             outer.depth + 1 });
    outer.at->size = size;
}

/* The small, steady members share one check. */
static void add_object(struct sketch *sketch, struct spot spot)
{
    AUTO(buffer_free) struct buffer operand = { 0 };
    struct json_writer writer = { .out = &operand };
    const struct json *others[DRAFT_MEMBERS_MAX];
    size_t seen = 0, other_count = 0;
    json_open_object(&writer, NULL);
    JSON_EACH (key, spot.value) {
        if (seen++ == DRAFT_MEMBERS_MAX)
            break;
        if (!is_nameable(key))
            continue;
        if (operand.size > KEYS_SIZE_MAX
            || !is_literal(json_value_of(key), variation_part(spot.variation, key, 0))) {
            others[other_count++] = key;
            continue;
        }
        json_put_member(&writer, key);
    }
    json_close_object(&writer);
    if (!span_is(buffer_span(&operand), "{}"))
        add(sketch, spot, "contains", &operand);
    size_t done = 0;
    for (; done < other_count && sketch->checks.count < CHECKS_MAX; done++)
        add_part(sketch, spot, others[done], 0, json_value_of(others[done]));
    if (done < other_count || sketch->checks.count == 0)
        add_outline(sketch, spot);
}

/* With a NULL key, elements stand for themselves. False where one cannot be spelled out. */
static bool append_cover(struct spot spot, const struct json *key, struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer pointer = { 0 };
    struct json_writer writer = { .out = out };
    buffer_clear(out);
    json_open_object(&writer, NULL);
    if (key) {
        pointer_append_part(&pointer, key, 0);
        json_put_text(&writer, "key", buffer_span(&pointer));
    }
    json_open_array(&writer, "expected");
    size_t index = 0;
    JSON_EACH (element, spot.value) {
        const struct variation *variation = variation_part(spot.variation, NULL, index++);
        const struct json *value =
            key ? json_member_named(element, json_text(key, &scratch)) : element;
        if (!value || out->size > KEYS_SIZE_MAX
            || !is_literal(value, key ? variation_part(variation, key, 0) : variation))
            return false;
        json_put_value(&writer, NULL, value);
    }
    json_close_array(&writer);
    json_close_object(&writer);
    return !key || (is_nameable(key) && list_is_keyed_by(spot.value, key));
}

static void add_completeness(struct sketch *sketch, struct spot spot)
{
    AUTO(buffer_free) struct buffer operand = { 0 };
    const struct json *first = json_first(spot.value);
    bool covered = false;
    size_t tried = 0;
    JSON_EACH (key, json_is(first, JSON_OBJECT) ? first : NULL)
        covered = covered || (tried++ < DRAFT_MEMBERS_MAX && append_cover(spot, key, &operand));
    if (covered || append_cover(spot, NULL, &operand)) {
        add(sketch, spot, "coversBy", &operand);
        return;
    }
    buffer_clear(&operand);
    buffer_format(&operand, "%zu", json_count(spot.value));
    add(sketch, spot, "length", &operand);
}

static void add_each(struct sketch *sketch, struct spot spot)
{
    AUTO(buffer_free) struct buffer operand = { 0 };
    buffer_append_string(&operand, "{\"schema\":");
    if (is_masked(spot) || !outline_elements(spot.value, spot.variation, &operand))
        return;
    buffer_append_byte(&operand, '}');
    add(sketch, spot, "each", &operand);
}

static void put_all(struct json_writer *writer, const struct list *checks)
{
    json_open_array(writer, "all");
    for (size_t i = 0; i < checks->count; i++)
        json_put_source(writer, NULL, span_of(checks->items[i]));
    json_close_array(writer);
}

/* For an element whose position varies. */
static void add_some(struct sketch *sketch, struct spot list, const struct json *element)
{
    AUTO(sketch_free) struct sketch inner = { 0 };
    AUTO(buffer_free) struct buffer at = { 0 };
    AUTO(buffer_free) struct buffer operand = { 0 };
    buffer_append_byte(&at, '@');
    add_value(&inner, (struct spot){ element, list.variation->every, &at, list.depth + 2 });
    if (inner.checks.count == 0)
        return;
    struct json_writer writer = { .out = &operand };
    json_open_object(&writer, NULL);
    put_all(&writer, &inner.checks);
    json_close_object(&writer);
    add(sketch, list, "some", &operand);
}

static void add_samples(struct sketch *sketch, struct spot spot)
{
    size_t count = json_count(spot.value), index = 0;
    JSON_EACH (element, spot.value) {
        if (draft_samples(index, count) && variation_reaches(spot.variation, VARIES_ORDER))
            add_some(sketch, spot, element);
        else if (draft_samples(index, count))
            add_part(sketch, spot, NULL, index, element);
        index++;
    }
}

static void add_value(struct sketch *sketch, struct spot spot)
{
    AUTO(buffer_free) struct buffer operand = { 0 };
    if (!spot.value || variation_reaches(spot.variation, VARIES_WHOLLY))
        return;
    bool is_container = json_is(spot.value, JSON_OBJECT) || json_is(spot.value, JSON_ARRAY);
    if (is_literal(spot.value, spot.variation)) {
        json_put_value(&(struct json_writer){ .out = &operand }, NULL, spot.value);
        add(sketch, spot, "equals", &operand);
    } else if (json_is(spot.value, JSON_STRING)
               && !variation_reaches(spot.variation, VARIES_VALUE)) {
        add_text(sketch, spot);
    } else if (!is_container || variation_reaches(spot.variation, VARIES_VALUE)
               || spot.depth >= DRAFT_DEPTH_MAX || sketch->checks.count >= CHECKS_MAX) {
        add_outline(sketch, spot);
    } else if (json_is(spot.value, JSON_OBJECT)) {
        add_object(sketch, spot);
    } else {
        add_completeness(sketch, spot);
        if (json_count(spot.value) > 3)
            add_each(sketch, spot);
        add_samples(sketch, spot);
    }
}

static void add_records(struct sketch *sketch, struct spot spot)
{
    add_each(sketch, spot);
    add_samples(sketch, spot);
}

static void add_at(struct sketch *sketch, const struct subject *call, struct span pointer,
                   void (*adder)(struct sketch *, struct spot))
{
    AUTO(buffer_free) struct buffer at = { 0 };
    const struct json *body = subject_value(call, FIELD_BODY);
    const struct variation *variation = varying_of(sketch->varying, call, FIELD_BODY);
    subject_append_pointer(&at, call, FIELD_BODY);
    buffer_append(&at, pointer);
    adder(sketch,
          (struct spot){ json_at(body, pointer), variation_at(variation, body, pointer), &at, 0 });
}

void sketch_value(struct sketch *sketch, const struct subject *call, struct span pointer)
{
    add_at(sketch, call, pointer, add_value);
}

void sketch_records(struct sketch *sketch, const struct subject *call, struct span pointer)
{
    add_at(sketch, call, pointer, add_records);
}

void sketch_completeness(struct sketch *sketch, const struct subject *call, struct span pointer)
{
    add_at(sketch, call, pointer, add_completeness);
}

void sketch_answer(struct sketch *sketch, const struct subject *call)
{
    AUTO(buffer_free) struct buffer at = { 0 };
    const struct json *outcome = subject_value(call, FIELD_OUTCOME);
    if (!outcome || varying_of(sketch->varying, call, FIELD_OUTCOME))
        return;
    subject_append_pointer(&at, call, FIELD_OUTCOME);
    sketch_add(sketch, buffer_span(&at), "equals", json_source(outcome));
    if (call->outcome == OUTCOME_OK)
        sketch_value(sketch, call, span_of(""));
}

bool sketch_put_oracle(struct sketch *sketch, struct json_writer *writer, const char *id,
                       const char *description)
{
    if (sketch->checks.count == 0)
        return false;
    json_open_object(writer, NULL);
    json_put_string(writer, "id", id);
    if (description)
        json_put_string(writer, "description", description);
    if (sketch->checks.count > 1) {
        put_all(writer, &sketch->checks);
    } else {
        /* A lone check's members become the oracle's own. */
        struct span check = span_of(sketch->checks.items[0]);
        buffer_append_byte(writer->out, ',');
        buffer_append(writer->out, span_skip(span_head(check, check.size - 1), 1));
    }
    json_close_object(writer);
    list_free(&sketch->checks);
    return true;
}

void sketch_free(struct sketch *sketch)
{
    list_free(&sketch->checks);
}

bool draft_oracle(struct json_writer *writer, const struct varying *varying,
                  const struct subject *call, const char *id, const char *description)
{
    AUTO(sketch_free) struct sketch sketch = { .varying = varying };
    sketch_answer(&sketch, call);
    return sketch_put_oracle(&sketch, writer, id, description);
}
