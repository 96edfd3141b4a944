/* The values that two tools may both report, and that a later step may capture. */
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/gaps/draft.h"
#include "replay/gaps/survey.h"

#define DATA_MAX ((size_t)2000)
#define DEPTH_MAX ((size_t)3)

struct harvest {
    struct data *data;
    const struct subject *call;
    size_t tool;
    struct buffer pointer;
    bool overflowed;
};

static void collect(struct harvest *harvest, const struct json *object,
                    const struct variation *variation, size_t depth)
{
    size_t size = harvest->pointer.size, seen = 0;
    JSON_EACH (key, json_is(object, JSON_OBJECT) && depth < DEPTH_MAX ? object : NULL) {
        const struct json *value = json_value_of(key);
        const struct variation *inner = variation_part(variation, key, 0);
        if (seen++ == DRAFT_MEMBERS_MAX)
            break;
        if (variation_reaches(inner, VARIES_WHOLLY) || (inner && inner->clock) || key->escaped
            || member_is_success_flag(key))
            continue;
        pointer_append_part(&harvest->pointer, key, 0);
        bool is_datum =
            json_is(value, JSON_NUMBER) || (json_is(value, JSON_STRING) && value->size > 2);
        harvest->overflowed |= is_datum && harvest->data->count == DATA_MAX;
        if (is_datum && !harvest->overflowed)
            *ARRAY_PUSH(harvest->data->items, harvest->data->count) =
                (struct datum){ .call = harvest->call,
                                .tool = harvest->tool,
                                .key = key,
                                .value = value,
                                .pointer = span_copy(buffer_span(&harvest->pointer)),
                                .varies = inner != NULL };
        collect(harvest, value, inner, depth + 1);
        harvest->pointer.size = size;
    }
}

bool data_collect(struct data *data, const struct subject *call, const struct varying *varying)
{
    size_t *tool = numbering_place(&data->tools, buffer_span(&call->tool));
    *tool = *tool ?: call->number + 1;
    struct harvest harvest = { .data = data, .call = call, .tool = *tool };
    if (call->outcome == OUTCOME_OK)
        collect(&harvest, subject_value(call, FIELD_BODY), varying_of(varying, call, FIELD_BODY),
                0);
    buffer_free(&harvest.pointer);
    return !harvest.overflowed;
}

static const struct json *value_in(const struct transcript *trial, const struct datum *datum)
{
    const struct subject *call = varying_counterpart(trial, datum->call);
    return call ? json_at(subject_value(call, FIELD_BODY), span_of(datum->pointer)) : NULL;
}

/* Short values that vary, such as milliseconds, agree by chance too often. */
bool data_agree(const struct datum *a, const struct datum *b, const struct transcript *trials,
                size_t count)
{
    if (a->tool == b->tool || !span_equals(json_source(a->key), json_source(b->key))
        || ((a->varies || b->varies) && a->value->size < 4))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct json *first = value_in(&trials[i], a), *second = value_in(&trials[i], b);
        if (!first || !second || !json_same(first, second))
            return false;
    }
    return true;
}

void data_free(struct data *data)
{
    for (size_t i = 0; i < data->count; i++)
        free(data->items[i].pointer);
    free(data->items);
    numbering_free(&data->tools);
}
