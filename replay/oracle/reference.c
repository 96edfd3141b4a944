#include "replay/oracle/reference.h"

#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/text.h"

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
    const struct steps *steps = walk->scope->steps;
    struct suggestion suggestion = { .typed = buffer_span(&walk->step) };
    walk->reference->is_step = true;
    for (size_t i = 0; i < steps->step_count; i++) {
        walk->reference->anchor = i;
        if (span_is(suggestion.typed, steps->anchors[i].step_id))
            return true;
    }
    for (size_t i = 0; i < steps->step_count; i++)
        suggestion_offer(&suggestion, steps->anchors[i].step_id);
    return refuse_step(walk, suggestion.best, "Add a step with that stepId to \"plan\".",
                       "names no step of the plan");
}

static bool read_number(struct walk *walk)
{
    struct steps *steps = walk->scope->steps;
    size_t number;
    if (!json_pointer_index(buffer_span(&walk->step), &number))
        return refuse(walk, "Count calls from 0, as in \"/calls/0/outcome\".", "names no call");

    size_t i = steps->step_count;
    while (i < steps->count && steps->anchors[i].number != number)
        i++;
    if (i - steps->step_count >= EVALUATION_ITEMS_MAX)
        return refuse(walk, "Use an oracle with \"tool\".", "is one numbered call too many");
    if (i == steps->count)
        *ARRAY_PUSH(steps->anchors, steps->count) = (struct anchor){ .number = number };
    walk->reference->anchor = i;
    return true;
}

static bool read_anchor(struct walk *walk)
{
    json_pointer_step(&walk->rest, &walk->step);
    bool is_step = span_is(buffer_span(&walk->step), "interactions");
    if (!is_step && !span_is(buffer_span(&walk->step), "calls"))
        return refuse(walk,
                      "Start with /calls/N or /interactions/STEP. To check every call of a tool, "
                      "give the oracle a \"tool\".",
                      "starts at no call");
    if (!json_pointer_step(&walk->rest, &walk->step))
        return refuse(walk, "Name one call, or give the oracle a \"tool\".",
                      "means all calls at once, which is not supported yet");
    if (!(is_step ? read_step(walk) : read_number(walk)))
        return false;
    walk->scope->steps->anchors[walk->reference->anchor].pointed_at = true;
    return true;
}

static bool read_field(struct walk *walk)
{
    if (!json_pointer_step(&walk->rest, &walk->step))
        return true;
    struct suggestion suggestion = { .typed = buffer_span(&walk->step) };
    AUTO(buffer_free) struct buffer remedy = { 0 };
    if (walk->scope->per_call)
        buffer_append_string(&remedy, "With \"tool\", pointers start at the call. ");
    buffer_append_string(&remedy, "A call has");
    for (size_t i = 0; i < SUBJECT_FIELD_COUNT; i++) {
        if (span_is(suggestion.typed, subject_field_name(i))) {
            walk->reference->field = i;
            walk->scope->steps->fields |= 1U << i;
            return true;
        }
        suggestion_offer(&suggestion, subject_field_name(i));
        buffer_format(&remedy, " %s%c", subject_field_name(i),
                      i + 1 < SUBJECT_FIELD_COUNT ? ',' : '.');
    }
    bool misplaced = span_is(suggestion.typed, "calls");
    return refuse_step(walk, misplaced ? NULL : suggestion.best, buffer_string(&remedy),
                       "names no field of a call");
}

bool reference_read(struct reference *reference, const struct scope *scope,
                    const struct json *pointer)
{
    *reference = (struct reference){ .source = pointer,
                                     .anchor = REFERENCE_OWN_CALL,
                                     .field = REFERENCE_NO_FIELD };
    if (!config_expect(scope->config, pointer, JSON_STRING, "a pointer"))
        return false;

    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_text(pointer, &scratch);
    struct walk walk = { reference, scope, text, { 0 } };
    bool sound = json_pointer_is_valid(text)
        ? (scope->per_call || read_anchor(&walk)) && read_field(&walk)
        : refuse(&walk, "Start it with /, and write ~0 for ~ and ~1 for / in a key.",
                 "is no JSON Pointer");
    reference->within = text.size - walk.rest.size;
    buffer_free(&walk.step);
    return sound;
}

struct sighting reference_follow(const struct reference *reference, const struct scene *scene,
                                 const struct json *members)
{
    const struct subject *subject =
        reference->anchor == REFERENCE_OWN_CALL ? scene->own : &scene->anchored[reference->anchor];
    bool has_field = reference->field != REFERENCE_NO_FIELD;
    if (subject->unsure)
        return (struct sighting){ .unknown = subject->unsure };
    if (!subject->present && reference->is_step)
        return (struct sighting){
            .unknown = "the trace holds no call with the step's tool and arguments"
        };
    if (!subject->present && (has_field || !scene->coverage.whole))
        return (struct sighting){ .unknown = "the trace holds no call with that number" };
    if (!has_field)
        return (struct sighting){ .subject = subject->present ? subject : NULL };

    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct subject_field *field = &subject->fields[reference->field];
    struct span within = span_skip(json_text(reference->source, &scratch), reference->within);
    if (subject_is_masked(field, within, members))
        return (struct sighting){ .subject = subject, .unknown = SUBJECT_MASKED };
    return (struct sighting){ subject, json_at(field->value, within), field->unknown };
}
