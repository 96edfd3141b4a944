#include "replay/select/mistakes.h"

#include "common/memory.h"
#include "common/utf8.h"
#include "replay/order.h"

#include <math.h>

#define CONFUSED_MAX ((size_t)20)
#define EXAMPLES_MAX ((size_t)3)
#define PROMPT_BRIEF ((size_t)500)

/* An answer, or one invented name in it. */
struct instance {
    size_t expected;
    size_t chosen;
    const char *name;
    size_t place; /* Of its case. */
    double weight;
};

/* A run of instances that are alike. */
struct heap {
    const struct instance *first;
    size_t count;
    double cases;
};

struct heaps {
    struct instance *instances;
    size_t instance_count;
    struct heap *items;
    size_t count;
    bool by_name;
};

static void heaps_free(struct heaps *heaps)
{
    free(heaps->instances);
    free(heaps->items);
}

static int compare_kinds(const struct instance *a, const struct instance *b, bool by_name)
{
    return ORDER(a->expected, b->expected)
        ?: (by_name ? strcmp(a->name, b->name) : ORDER(a->chosen, b->chosen));
}

static int compare_instances(const void *left, const void *right, void *heaps)
{
    const struct instance *a = left, *b = right;
    return compare_kinds(a, b, ((struct heaps *)heaps)->by_name)
        ?: (ORDER(a->place, b->place) ?: strcmp(a->name, b->name));
}

static int compare_sizes(const void *left, const void *right)
{
    const struct heap *a = left, *b = right;
    if (fabs(a->cases - b->cases) > FIGURES_NOISE)
        return a->cases > b->cases ? -1 : 1;
    return ORDER(a->first, b->first);
}

static void add_pick(struct heaps *heaps, struct instance instance, const struct pick *pick)
{
    bool is_unknown = pick->label == LABEL_UNKNOWN_TOOL;
    instance.chosen = pick->label;
    instance.name = is_unknown ? pick->invented.items[0] : "";
    if (!heaps->by_name)
        *ARRAY_PUSH(heaps->instances, heaps->instance_count) = instance;
    for (size_t i = 0; heaps->by_name && !is_unknown && i < pick->invented.count; i++) {
        instance.name = pick->invented.items[i];
        *ARRAY_PUSH(heaps->instances, heaps->instance_count) = instance;
    }
}

/* They come in the order of the expected labels. */
static void heaps_gather(struct heaps *heaps, const struct cases *cases,
                         const struct respondent *model)
{
    for (size_t i = 0; i < cases_count(cases); i++) {
        const struct replies *replies = &model->replies[i];
        for (size_t j = 0; j < replies->count; j++)
            add_pick(heaps,
                     (struct instance){ cases->items[i].expected, .place = i,
                                        .weight = 1 / (double)replies->count },
                     &replies->picks[j]);
    }
    if (heaps->instance_count == 0)
        return;
    qsort_r(heaps->instances, heaps->instance_count, sizeof(struct instance), compare_instances,
            heaps);
    struct heap *heap = NULL;
    for (size_t i = 0; i < heaps->instance_count; i++) {
        const struct instance *instance = &heaps->instances[i];
        if (!heap || compare_kinds(heap->first, instance, heaps->by_name) != 0) {
            heap = ARRAY_PUSH(heaps->items, heaps->count);
            *heap = (struct heap){ .first = instance };
        }
        heap->count++;
        heap->cases += instance->weight;
    }
}

static void heaps_rank(struct heaps *heaps)
{
    if (heaps->count > 0)
        qsort(heaps->items, heaps->count, sizeof(struct heap), compare_sizes);
}

static void put_matrix(struct json_writer *writer, const struct heaps *heaps, char **labels)
{
    json_open_object(writer, "confusion");
    for (size_t i = 0; i < heaps->count;) {
        size_t expected = heaps->items[i].first->expected;
        json_put_key(writer, span_of(labels[expected]));
        json_open_object(writer, NULL);
        for (; i < heaps->count && heaps->items[i].first->expected == expected; i++) {
            json_put_key(writer, span_of(labels[heaps->items[i].first->chosen]));
            figures_put(writer, NULL, heaps->items[i].cases);
        }
        json_close_object(writer);
    }
    json_close_object(writer);
}

static void put_brief(struct json_writer *writer, const char *key, const char *string)
{
    AUTO(buffer_free) struct buffer brief = { 0 };
    struct span head = span_head(span_of(string), PROMPT_BRIEF);
    buffer_append(&brief, span_head(head, utf8_whole_size(head)));
    buffer_append_string(&brief, string[brief.size] ? "…" : "");
    json_put_text(writer, key, buffer_span(&brief));
}

static void put_examples(struct json_writer *writer, const struct cases *cases,
                         const struct heap *heap)
{
    json_open_array(writer, "examples");
    for (size_t i = 0, shown = 0; i < heap->count && shown < EXAMPLES_MAX; i++) {
        const struct instance *instance = &heap->first[i];
        if (i > 0 && instance->place == instance[-1].place)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "id", cases->ids.names.items[instance->place]);
        put_brief(writer, "prompt", cases->items[instance->place].prompt);
        if (instance->chosen == LABEL_UNKNOWN_TOOL)
            put_brief(writer, "called", instance->name);
        json_close_object(writer);
        shown++;
    }
    json_close_array(writer);
}

void mistakes_put_confusion(struct json_writer *writer, const struct cases *cases,
                            const struct respondent *model)
{
    AUTO(heaps_free) struct heaps heaps = { 0 };
    heaps_gather(&heaps, cases, model);
    put_matrix(writer, &heaps, cases->labels.names.items);
    heaps_rank(&heaps);
    json_open_array(writer, "confused");
    for (size_t i = 0, shown = 0; i < heaps.count && shown < CONFUSED_MAX; i++) {
        const struct heap *heap = &heaps.items[i];
        if (heap->first->expected == heap->first->chosen)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "expected", cases->labels.names.items[heap->first->expected]);
        json_put_string(writer, "chosen", cases->labels.names.items[heap->first->chosen]);
        figures_put(writer, "cases", heap->cases);
        put_examples(writer, cases, heap);
        json_close_object(writer);
        shown++;
    }
    json_close_array(writer);
}

void mistakes_put_invented(struct json_writer *writer, const struct cases *cases,
                           const struct respondent *model)
{
    AUTO(heaps_free) struct heaps heaps = { .by_name = true };
    heaps_gather(&heaps, cases, model);
    heaps_rank(&heaps);
    json_open_array(writer, "invented");
    for (size_t i = 0; i < heaps.count; i++) {
        const struct heap *heap = &heaps.items[i];
        json_open_object(writer, NULL);
        json_put_string(writer, "tool", cases->labels.names.items[heap->first->expected]);
        put_brief(writer, "name", heap->first->name);
        figures_put(writer, "cases", heap->cases);
        json_close_object(writer);
    }
    json_close_array(writer);
}
