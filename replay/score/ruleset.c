#include "replay/score/ruleset.h"

#include "common/json/spelling.h"
#include "common/memory.h"
#include "replay/judge/stamp.h"
#include "replay/mutate/answers.h"
#include "replay/oracle/gap_kinds.h"

/* Raised whenever an operator, a field or a probe's state changes its meaning. */
#define SEMANTICS_VERSION 1

static const char *const sections[] = { "oracles", "rules", "settings" };

static int compare_oracles(const void *left, const void *right)
{
    return strcmp(((const struct oracle *)left)->id, ((const struct oracle *)right)->id);
}

/* Their order decides nothing, so they are sorted. */
static void put_oracles(struct json_writer *writer, const struct evaluation *evaluation)
{
    size_t count = evaluation->oracle_count;
    AUTO_FREE struct oracle *sorted = memory_new(count + 1, sizeof(struct oracle));
    for (size_t i = 0; i < count; i++)
        sorted[i] = evaluation->oracles[i];
    qsort(sorted, count, sizeof(struct oracle), compare_oracles);
    json_open_object(writer, "oracles");
    for (size_t i = 0; i < count; i++) {
        json_put_key(writer, span_of(sorted[i].id));
        spelling_put_without(writer, sorted[i].source, "description");
    }
    json_close_object(writer);
}

static void put_waivers(struct json_writer *writer, const struct waivers *waivers)
{
    AUTO(list_free) struct list forms = { 0 };
    AUTO(buffer_free) struct buffer form = { 0 };
    for (size_t i = 0; i < waivers->count; i++, buffer_clear(&form)) {
        const struct waiver *waiver = &waivers->items[i];
        struct json_writer own = { .out = &form };
        json_open_array(&own, NULL);
        json_put_string(&own, NULL, waiver->rule);
        json_put_string(&own, NULL, waiver->tool);
        json_put_string(&own, NULL, waiver->detail);
        json_close_array(&own);
        if (!waiver->expired)
            list_add(&forms, buffer_string(&form));
    }
    list_sort(&forms);
    json_open_array(writer, "waivers");
    for (size_t i = 0; i < forms.count; i++)
        json_put_source(writer, NULL, span_of(forms.items[i]));
    json_close_array(writer);
}

static void put_settings(struct json_writer *writer, const struct scoring *scoring)
{
    const struct evaluation *evaluation = scoring->evaluation;
    json_open_object(writer, "settings");
    json_put_integer(writer, "semantics", SEMANTICS_VERSION);
    json_put_integer(writer, "gaps", GAPS_VERSION);
    json_open_array(writer, "plan");
    for (size_t i = 0; i < evaluation->steps.count; i++)
        step_spell(writer, &evaluation->steps.items[i]);
    json_close_array(writer);
    put_waivers(writer, &evaluation->waivers);

    AUTO(list_free) struct list ignored = { 0 };
    for (size_t i = 0; i < evaluation->ignored.count; i++)
        list_add(&ignored, evaluation->ignored.items[i]);
    list_sort(&ignored);
    json_put_list(writer, "ignore", &ignored);
    json_put_string(writer, "failOn", severity_name(scoring->fail_on));
    json_put_decimal(writer, "minStrength", scoring->min_strength, 6);
    if (judge_is_used(evaluation->judge))
        stamp_put_status(writer, "judge", evaluation->judge);
    if (scoring->mutates) {
        json_open_object(writer, "mutate");
        json_put_integer(writer, "version", ANSWER_MUTANTS_VERSION);
        json_put_integer(writer, "maxMutants", (int64_t)scoring->max_mutants);
        json_put_integer(writer, "seed", (int64_t)scoring->seed);
        json_close_object(writer);
    }
    json_close_object(writer);
}

void ruleset_make(struct document *ruleset, const struct scoring *scoring)
{
    struct json_writer writer = document_begin(ruleset);
    json_open_object(&writer, NULL);
    put_oracles(&writer, scoring->evaluation);
    rule_settings_put(&writer, "rules", &scoring->evaluation->rules);
    put_settings(&writer, scoring);
    json_close_object(&writer);
    json_end_line(&writer);
    ruleset->reader.wrapped = true;
    document_parse(ruleset);
}

static void add_differing(const struct json *these, const struct json *those,
                          struct numbering *listed, struct list *names)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(numbering_free) struct numbering offsets = { 0 };
    JSON_EACH (key, json_is(those, JSON_OBJECT) ? those : NULL)
        *numbering_place(&offsets, json_text(key, &scratch)) = (size_t)(json_value_of(key) - those);
    JSON_EACH (key, json_is(these, JSON_OBJECT) ? these : NULL) {
        size_t offset = numbering_get(&offsets, json_text(key, &scratch));
        AUTO_FREE char *name = json_copy_text(key);
        if (name && (offset == 0 || !json_same(json_value_of(key), those + offset))
            && ++*numbering_place(listed, span_of(name)) == 1)
            list_add(names, name);
    }
}

void ruleset_list_changes(const struct json *before, const struct json *after, struct list *names)
{
    AUTO(numbering_free) struct numbering listed = { 0 };
    for (size_t i = 0; i < COUNT(sections); i++) {
        const struct json *old = json_member(before, sections[i]),
                          *new = json_member(after, sections[i]);
        if (span_equals(json_source(old), json_source(new)))
            continue;
        add_differing(new, old, &listed, names);
        add_differing(old, new, &listed, names);
    }
}
