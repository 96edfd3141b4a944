/* Reads pointers. sighting.c follows them. */
#include "replay/oracle/reference.h"

#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/oracle/steps.h"

/* A pointer being read, one step at a time. */
struct walk {
    struct reference *reference;
    const struct scope *scope;
    struct span rest;
    struct buffer step;
};

static bool refuse(struct walk *walk, const char *recovery, const char *problem)
{
    const struct json *source = walk->reference->source;
    return config_defect(walk->scope->config, source, recovery, "the pointer %.*s %s",
                         (int)size_min(source->size, 200), source->data, problem);
}

static bool refuse_step(struct walk *walk, const char *nearest, const char *otherwise,
                        const char *problem)
{
    AUTO_FREE char *guess = nearest ? string_format("Did you mean \"%s\"?", nearest) : NULL;
    return refuse(walk, guess ? guess : otherwise, problem);
}

static bool read_step(struct walk *walk)
{
    struct steps *steps = walk->scope->steps;
    if (!json_pointer_step(&walk->rest, &walk->step))
        return refuse(walk, "Add a stepId. All calls at once are /calls.", "names no step");
    struct suggestion suggestion = { .typed = buffer_span(&walk->step) };
    size_t index = steps_find(steps, suggestion.typed);
    if (index < steps->count) {
        walk->reference->origin = ORIGIN_STEP;
        walk->reference->index = index;
        return true;
    }
    for (size_t i = 0; i < steps->count; i++)
        suggestion_offer(&suggestion, steps->items[i].id);
    return refuse_step(walk, suggestion.best, "Add a step with that stepId to \"plan\".",
                       "names no step of the plan");
}

static bool read_number(struct walk *walk)
{
    struct steps *steps = walk->scope->steps;
    if (!json_pointer_step(&walk->rest, &walk->step)) {
        walk->reference->origin = ORIGIN_CALLS;
        walk->reference->target = TARGET_CALLS;
        steps->reads_all_calls = true;
        return true;
    }
    size_t number;
    if (!json_pointer_index(buffer_span(&walk->step), &number))
        return refuse(walk, "Count calls from 0, as in \"/calls/0/outcome\".", "names no call");

    size_t i = 0;
    while (i < steps->number_count && steps->numbers[i] != number)
        i++;
    if (i >= EVALUATION_ITEMS_MAX)
        return refuse(walk, "Use an oracle with \"tool\".", "is one numbered call too many");
    if (i == steps->number_count)
        *ARRAY_PUSH(steps->numbers, steps->number_count) = number;
    walk->reference->origin = ORIGIN_NUMBER;
    walk->reference->index = i;
    return true;
}

static bool read_origin(struct walk *walk)
{
    json_pointer_step(&walk->rest, &walk->step);
    if (span_is(buffer_span(&walk->step), "interactions"))
        return read_step(walk);
    if (span_is(buffer_span(&walk->step), "calls"))
        return read_number(walk);
    return refuse(walk,
                  walk->scope->listed
                      ? "Start with @ for the element, or with /calls or /interactions/STEP."
                      : "Start with /calls or /interactions/STEP. To check every call of a tool, "
                        "give the oracle a \"tool\".",
                  "starts at no call");
}

static bool read_field(struct walk *walk)
{
    if (!json_pointer_step(&walk->rest, &walk->step))
        return true;
    struct suggestion suggestion = { .typed = buffer_span(&walk->step) };
    enum field field = subject_field_named(suggestion.typed);
    if (field < FIELD_COUNT) {
        walk->reference->target = TARGET_VALUE;
        walk->reference->field = field;
        walk->scope->steps->fields |= 1U << field;
        return true;
    }
    AUTO(buffer_free) struct buffer remedy = { 0 };
    if (walk->scope->per_call)
        buffer_append_string(&remedy, "With \"tool\", pointers start at the call. ");
    buffer_append_string(&remedy, "A call has");
    for (field = 0; field < FIELD_COUNT; field++) {
        suggestion_offer(&suggestion, subject_field_name(field));
        buffer_format(&remedy, " %s%c", subject_field_name(field),
                      field + 1 < FIELD_COUNT ? ',' : '.');
    }
    bool misplaced = span_is(suggestion.typed, "calls");
    return refuse_step(walk, misplaced ? NULL : suggestion.best, buffer_string(&remedy),
                       "names no field of a call");
}

struct reference reference_to_element(const struct reference *list)
{
    bool is_call = list->target == TARGET_CALLS;
    return (struct reference){ .target = is_call ? TARGET_CALL : TARGET_VALUE,
                               .origin = ORIGIN_ELEMENT,
                               .field = list->field,
                               .starts_at_value = !is_call };
}

static bool read_path(struct walk *walk)
{
    struct reference *reference = walk->reference;
    bool at_element = span_starts_with(walk->rest, "@");
    walk->rest = span_skip(walk->rest, at_element);
    if (!json_pointer_is_valid(walk->rest))
        return refuse(walk,
                      at_element ? "Write @ or @/KEY."
                                 : "Start it with /, and write ~0 for ~ and ~1 for / in a key.",
                      "is no JSON Pointer");
    if (!at_element)
        return (walk->scope->per_call || read_origin(walk)) && read_field(walk);
    if (!walk->scope->listed)
        return refuse(walk, "Use @ only inside \"each\" or \"some\".",
                      "has no element to start at");

    const struct json *source = reference->source;
    *reference = reference_to_element(walk->scope->listed);
    reference->source = source;
    return reference->starts_at_value || read_field(walk);
}

bool reference_read(struct reference *reference, const struct scope *scope,
                    const struct json *pointer)
{
    *reference =
        (struct reference){ .source = pointer, .target = TARGET_CALL, .field = FIELD_COUNT };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_text(pointer, &scratch);
    struct walk walk = { reference, scope, text, { 0 } };
    bool sound =
        config_expect(scope->config, pointer, JSON_STRING, "a pointer") && read_path(&walk);
    reference->within = text.size - walk.rest.size;
    buffer_free(&walk.step);

    /* It has its defect, and must not earn a second one from the operator. */
    if (!sound)
        reference->target = TARGET_VALUE | TARGET_CALL | TARGET_CALLS;
    return sound;
}
