#include "replay/mutate/varying.h"

#include "common/memory.h"
#include "replay/mutate/twins.h"

/* In the order in which a difference is best told. */
static const enum field compared[] = { FIELD_OUTCOME, FIELD_BODY, FIELD_TEXT, FIELD_RESPONSE };

/* The parts of a reply that are no answer, or that other fields stand for. */
static const char *const elsewhere[] = {
    "/id",
    "/error",
    "/result/structuredContent",
    "/result/content/*/text",
    "/result/_meta/io.modelcontextprotocol~1related-task",
};

static bool same_step(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const struct subject *varying_counterpart(const struct transcript *other,
                                          const struct subject *call)
{
    const struct subject *found = call->number < other->count ? other->calls[call->number] : NULL;
    if (found && same_step(found->step_id, call->step_id)
        && span_equals(buffer_span(&found->tool), buffer_span(&call->tool)))
        return found;
    for (size_t i = 0; call->step_id && i < other->count; i++)
        if (same_step(other->calls[i]->step_id, call->step_id))
            return other->calls[i];
    return NULL;
}

static void exclude_known(struct variation **root, const struct subject *call, enum field which,
                          const struct list *ignored)
{
    const struct subject_field *field = &call->fields[which];
    for (size_t i = 0; i < field->masked.count; i++)
        variation_mask(root, field->value, span_of(field->masked.items[i]));
    for (size_t i = 0; which == FIELD_BODY && ignored && i < ignored->count; i++)
        variation_ignore(root, field->value, span_of(ignored->items[i]));
    for (size_t i = 0; which == FIELD_RESPONSE && i < COUNT(elsewhere); i++)
        variation_ignore(root, field->value, span_of(elsewhere[i]));
}

void varying_learn(struct varying *varying, const struct transcript *transcripts, size_t count,
                   const struct list *ignored)
{
    AUTO(clocks_free) struct clocks clocks = { .wall = varying->wall };
    varying->count = count > 0 ? transcripts[0].count : 0;
    varying->calls = memory_new(varying->count + 1, sizeof(struct varying_call));
    for (size_t slot = 0; slot < varying->count; slot++) {
        const struct subject *call = transcripts[0].calls[slot];
        varying->calls[slot].step_id = call->step_id ? string_copy(call->step_id) : NULL;
        for (size_t i = 0; i < COUNT(compared); i++) {
            struct variation **root = &varying->calls[slot].fields[compared[i]];
            const struct json *value = subject_value(call, compared[i]);
            exclude_known(root, call, compared[i], ignored);
            variation_find_clocks(root, value, &clocks);
            for (size_t trial = 1; trial < count; trial++) {
                const struct subject *other = varying_counterpart(&transcripts[trial], call);
                if (other)
                    exclude_known(root, other, compared[i], ignored);
                variation_learn(root, value, other ? subject_value(other, compared[i]) : NULL);
            }

            /* Again, for lists that have now turned out to have no order. */
            if (count > 1 && *root)
                variation_find_clocks(root, value, &clocks);
        }
    }
}

const struct variation *varying_of(const struct varying *varying, const struct subject *call,
                                   enum field field)
{
    if (call->number < varying->count
        && same_step(varying->calls[call->number].step_id, call->step_id))
        return varying->calls[call->number].fields[field];
    for (size_t i = 0; call->step_id && i < varying->count; i++)
        if (same_step(varying->calls[i].step_id, call->step_id))
            return varying->calls[i].fields[field];
    return NULL;
}

bool varying_at(const struct varying *varying, const struct subject *call, struct span pointer)
{
    return variation_at(varying_of(varying, call, FIELD_BODY), subject_value(call, FIELD_BODY),
                        pointer);
}

static bool has_own_text(const struct subject *call)
{
    return call && reply_has_own_text(subject_value(call, FIELD_RESPONSE));
}

bool varying_call_changed(const struct varying *varying, const struct subject *clean,
                          const struct subject *other, struct answer_change *where)
{
    for (size_t i = 0; i < COUNT(compared); i++) {
        enum field field = compared[i];
        if (field == FIELD_TEXT && !has_own_text(clean) && !has_own_text(other))
            continue;
        where->call = clean;
        where->field = field;
        buffer_clear(&where->at.pointer);
        if (variation_exceeded(varying_of(varying, clean, field), subject_value(clean, field),
                               other ? subject_value(other, field) : NULL, &where->at))
            return true;
    }
    return false;
}

bool varying_changed(const struct varying *varying, const struct transcript *clean,
                     const struct transcript *other, struct answer_change *where)
{
    AUTO(answer_change_free) struct answer_change unwanted = { 0 };
    where = where ? where : &unwanted;
    for (size_t i = 0; i < clean->count; i++)
        if (varying_call_changed(varying, clean->calls[i],
                                 varying_counterpart(other, clean->calls[i]), where))
            return true;
    for (size_t i = 0; i < other->count; i++) {
        if (varying_counterpart(clean, other->calls[i]))
            continue;
        answer_change_free(where);
        *where =
            (struct answer_change){ other->calls[i],
                                    FIELD_OUTCOME,
                                    { .after = subject_value(other->calls[i], FIELD_OUTCOME) } };
        return true;
    }
    return false;
}

void answer_change_spell(const struct answer_change *change, struct buffer *out)
{
    subject_append_pointer(out, change->call, change->field);
    buffer_append(out, buffer_span(&change->at.pointer));
}

void answer_change_free(struct answer_change *change)
{
    buffer_free(&change->at.pointer);
}

void varying_free(struct varying *varying)
{
    for (size_t i = 0; i < varying->count; i++) {
        free(varying->calls[i].step_id);
        for (enum field field = 0; field < FIELD_COUNT; field++)
            variation_free(varying->calls[i].fields[field]);
    }
    free(varying->calls);
}
