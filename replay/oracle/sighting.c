/* Follows the pointers that reference.c has read. */
#include "common/json/pointer.h"
#include "replay/calls/masked.h"
#include "replay/oracle/transcript.h"

static struct sighting find_call(const struct reference *reference, const struct scene *scene)
{
    const struct transcript *transcript = scene->transcript;
    if (reference->origin == ORIGIN_OWN)
        return (struct sighting){ .subject = scene->own };
    if (reference->origin == ORIGIN_ELEMENT)
        return (struct sighting){ .subject = scene->holder };
    if (reference->origin == ORIGIN_CALLS)
        return (struct sighting){ .unknown = transcript_doubt(transcript) };

    bool is_step = reference->origin == ORIGIN_STEP;
    const struct anchor *anchor =
        &(is_step ? transcript->stepped : transcript->numbered)[reference->index];
    if (anchor->unknown)
        return (struct sighting){ .unknown = anchor->unknown };
    if (anchor->slot != SLOT_NONE)
        return (struct sighting){ .subject = transcript->calls[anchor->slot] };
    if (is_step)
        return (struct sighting){
            .unknown = "the trace holds no call with the step's tool and arguments"
        };
    bool is_absent = reference->target == TARGET_CALL && !transcript->unclosed;
    return (struct sighting){ .unknown =
                                  is_absent ? NULL : "the trace holds no call with that number" };
}

static struct span rest_of(const struct reference *reference, struct buffer *scratch)
{
    return reference->source ? span_skip(json_text(reference->source, scratch), reference->within)
                             : span_of("");
}

void reference_append_place(const struct reference *reference, const struct scene *scene,
                            struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (reference->starts_at_value)
        buffer_append(out, scene->element_at);
    buffer_append(out, rest_of(reference, &scratch));
}

static bool is_covered(const struct subject_field *field, struct span pointer)
{
    for (size_t i = 0; i < field->masked.count; i++)
        if (pointer_within(pointer, span_of(field->masked.items[i])))
            return true;
    return false;
}

static const struct json *descend(const struct reference *reference, const struct json *start)
{
    if (reference->source && !reference->source->escaped) {
        struct span rest = span_skip(json_between_quotes(reference->source), reference->within);
        return rest.size > 0 ? json_at(start, rest) : start;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return json_at(start, rest_of(reference, &scratch));
}

static struct sighting follow(const struct reference *reference, const struct scene *scene,
                              const struct json *members, bool looks_inside)
{
    struct sighting call = find_call(reference, scene);
    if (!call.subject || reference->target != TARGET_VALUE)
        return call;

    const struct subject_field *field = &call.subject->fields[reference->field];
    if (field->masked.count > 0) {
        AUTO(buffer_free) struct buffer place = { 0 };
        reference_append_place(reference, scene, &place);
        if (looks_inside ? subject_is_masked(field, buffer_span(&place), members)
                         : is_covered(field, buffer_span(&place)))
            return (struct sighting){ .subject = call.subject, .unknown = SUBJECT_MASKED };
    }
    const struct json *start = reference->starts_at_value ? scene->element : field->value;
    if (start && scene->work)
        *scene->work += start->extent + start->size / 64;
    return (struct sighting){ call.subject, descend(reference, start), field->unknown };
}

struct sighting reference_follow(const struct reference *reference, const struct scene *scene,
                                 const struct json *members)
{
    return follow(reference, scene, members, true);
}

struct sighting reference_glance(const struct reference *reference, const struct scene *scene)
{
    return follow(reference, scene, NULL, false);
}

/* A container's contents follow it on the tape, so addresses tell which child holds the value. */
static void append_way(const struct json *from, const struct json *to, struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    while (from != to) {
        const struct json *item = json_first(from);
        size_t index = 0;
        for (const struct json *next; (next = json_next(from, item)) && next <= to; index++)
            item = next;
        if (json_is(from, JSON_OBJECT))
            json_pointer_append(out, json_text(item, &scratch));
        else
            buffer_format(out, "/%zu", index);
        from = json_is(from, JSON_OBJECT) ? json_value_of(item) : item;
    }
}

void reference_spell(const struct reference *reference, const struct subject *subject,
                     const struct json *element, struct buffer *out)
{
    if (reference->origin != ORIGIN_ELEMENT || !subject) {
        json_decode(reference->source, out);
        return;
    }
    subject_append_pointer(out, subject,
                           reference->target == TARGET_VALUE ? reference->field : FIELD_COUNT);
    if (reference->starts_at_value)
        append_way(subject_value(subject, reference->field), element, out);
    AUTO(buffer_free) struct buffer scratch = { 0 };
    buffer_append(out, rest_of(reference, &scratch));
}
