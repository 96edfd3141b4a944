/* The gaps in what oracles read of the answers that the plan already gets. */
#include "common/memory.h"
#include "replay/gaps/finder.h"

static bool is_root(const struct place *place)
{
    return place->parent == PLACE_NONE;
}

/* The outermost place that goes unread. An answer that is an object is told member by member. */
static bool is_unread(const struct tool_survey *tool, const struct place *place)
{
    if (place->read || place->is_element)
        return false;
    if (is_root(place))
        return place->type != JSON_OBJECT;
    const struct place *parent = &tool->places[place->parent];
    return parent->read || (is_root(parent) && parent->type == JSON_OBJECT);
}

static bool has_unread_records(const struct tool_survey *tool, const struct place *place)
{
    (void)tool;
    return place->records_steady && !place->records_read;
}

static bool can_lose_records(const struct tool_survey *tool, const struct place *place)
{
    (void)tool;
    return place->has_records && !place->complete;
}

static const struct {
    enum gap_kind kind;
    bool (*applies)(const struct tool_survey *tool, const struct place *place);
    void (*sketch)(struct sketch *sketch, const struct subject *call, struct span pointer);
    const char *message;
} place_gaps[] = {
    { GAP_WHOLE_BODY, is_unread, sketch_value, "no oracle reads % of %" },
    { GAP_PER_RECORD, has_unread_records, sketch_records, "records in % of % go unchecked" },
    { GAP_OMISSION, can_lose_records, sketch_completeness,
      "a record could go missing from % of % unnoticed" },
};

static void find_in_place(struct finder *finder, const struct tool_survey *tool,
                          const struct place *place)
{
    for (size_t i = 0; i < COUNT(place_gaps); i++) {
        if (!place_gaps[i].applies(tool, place))
            continue;
        (place->adrift ? sketch_records : place_gaps[i].sketch)(&finder->sketch, place->call,
                                                                span_of(place->pointer));
        if (finder->sketch.checks.count == 0)
            continue;
        finder_say(finder, place_gaps[i].message, is_root(place) ? "the answer" : place->field,
                   tool->listed->name);
        finder_report(finder, place_gaps[i].kind, tool->listed->name, place->field);
    }
}

static void find_lone_flag(struct finder *finder, const struct tool_survey *tool)
{
    const struct place *flag = NULL, *content = NULL;
    for (size_t i = 0; i < tool->place_count; i++) {
        const struct place *place = &tool->places[i];
        if (is_root(place) && place->type == JSON_OBJECT)
            continue;
        if (place->read && !place->is_flag)
            return;
        if (place->read)
            flag = place;
        else if (!place->is_flag && !content)
            content = place;
    }
    if (!content || (!flag && !tool->outcome_read))
        return;
    sketch_value(&finder->sketch, content->call, span_of(""));
    if (finder->sketch.checks.count == 0)
        return;
    finder_say(finder, "only % of % is checked, so a wrong answer that claims success would pass",
               flag ? flag->field : "the outcome", tool->listed->name);
    finder_report(finder, GAP_SUCCESS_INDICATOR, tool->listed->name, flag ? flag->field : NULL);
}

void find_unread_answers(struct finder *finder)
{
    for (size_t i = 0; i < finder->survey.tool_count; i++) {
        const struct tool_survey *tool = &finder->survey.tools[i];
        for (size_t j = 0; j < tool->place_count; j++)
            find_in_place(finder, tool, &tool->places[j]);
        find_lone_flag(finder, tool);
    }
}

/* Marks the field of a tool in all its calls. */
static void settle(const struct data *data, const struct datum *datum, bool *settled)
{
    for (size_t i = 0; i < data->count; i++)
        settled[i] |= data->items[i].tool == datum->tool
            && strcmp(data->items[i].pointer, datum->pointer) == 0;
}

/* Two values that are each pinned cannot drift apart unnoticed, and need no comparison. */
void find_uncompared_siblings(struct finder *finder)
{
    const struct data *data = &finder->survey.data;
    AUTO_FREE bool *settled = memory_new(data->count + 1, sizeof(bool));
    for (size_t i = 0; i < data->count; i++)
        if (data->items[i].checked && !settled[i])
            settle(data, &data->items[i], settled);
    for (size_t i = data->count; i-- > 0;) {
        const struct datum *datum = &data->items[i];
        for (size_t j = 0; j < data->count && !settled[i]; j++) {
            const struct datum *other = &data->items[j];
            if (!data_agree(datum, other, finder->evidence->clean, finder->evidence->clean_count))
                continue;
            AUTO_FREE char *tool = span_copy(buffer_span(&datum->call->tool));
            AUTO_FREE char *sibling = span_copy(buffer_span(&other->call->tool));
            finder_add_comparison(finder, datum, other);
            finder_say(finder, "% and % report the same %, and nothing compares them", tool,
                       sibling, datum->pointer);
            finder_report(finder, GAP_SIBLING, tool, datum->pointer);
            settle(data, datum, settled);
            settle(data, other, settled);
        }
    }
}
