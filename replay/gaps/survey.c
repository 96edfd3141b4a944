#include "replay/gaps/survey.h"

#include "common/memory.h"
#include "common/schema/schema.h"
#include "common/utf8.h"
#include "replay/gaps/draft.h"
#include "replay/gaps/outline.h"
#include "replay/gaps/servers.h"
#include "replay/mutate/recheck.h"

#define PLACES_MAX ((size_t)500)
#define KEY_SIZE_MAX ((size_t)200)

/* In bytes of altered replies, and in pairs of a write and a later call. */
#define WORK_MAX (512 * MIB)
#define READ_BACKS_TRIED ((size_t)100)

struct walk {
    struct survey *survey;
    struct recheck recheck;
    size_t work;

    struct tool_survey *tool;
    const struct subject *call;
    bool flag_read;
    bool content_read;
    struct buffer pointer;
    struct buffer field;
};

/* A value in the call that is being walked. */
struct visit {
    const struct json *value;
    const struct json *key;
    const struct variation *variation;
    size_t parent;
    size_t depth;
    size_t anchor; /* Where the pointer enters a list without an order, or SIZE_MAX. */
    bool may_be_read;
};

/* Once the work is spent, nothing more is called a gap. */
static bool notices(struct walk *walk, enum alteration kind, struct span pointer)
{
    if (kind == ALTER_NONE || walk->recheck.watcher_count == 0)
        return false;
    walk->work += subject_value(walk->call, FIELD_RESPONSE)->size;
    walk->survey->incomplete |= walk->work > WORK_MAX;
    return walk->work > WORK_MAX || recheck_catches(&walk->recheck, kind, pointer)
        || walk->recheck.needs_judge;
}

static void give_example(struct walk *walk, struct place *place, const struct visit *visit)
{
    place->call = walk->call;
    place->adrift = visit->anchor != SIZE_MAX;
    string_replace(&place->pointer,
                   span_copy(span_head(buffer_span(&walk->pointer), visit->anchor)));
}

static size_t find_place(struct walk *walk, const struct visit *visit)
{
    struct tool_survey *tool = walk->tool;
    for (size_t i = 0; i < tool->place_count; i++)
        if (span_is(buffer_span(&walk->field), tool->places[i].field))
            return i;
    walk->survey->incomplete |= tool->place_count == PLACES_MAX;
    if (tool->place_count == PLACES_MAX)
        return PLACE_NONE;
    struct place *place = ARRAY_PUSH(tool->places, tool->place_count);
    *place = (struct place){
        .field = span_copy(buffer_span(&walk->field)),
        .parent = visit->parent,
        .type = json_type_of(visit->value),
        .is_element = visit->depth > 0 && !visit->key,
        .is_flag = visit->depth == 1 && visit->key && member_is_success_flag(visit->key),
    };
    give_example(walk, place, visit);
    return tool->place_count - 1;
}

static bool is_read(struct walk *walk, const struct visit *visit)
{
    struct span pointer = buffer_span(&walk->pointer);
    return visit->may_be_read
        && (notices(walk, ALTER_RETYPE, pointer)
            || notices(walk, alteration_of_value(visit->value), pointer)
            || (visit->key && notices(walk, ALTER_DROP_FIELD, pointer)));
}

static bool walk_value(struct walk *walk, struct visit visit);

static bool walk_part(struct walk *walk, struct visit part, size_t index)
{
    size_t pointer_size = walk->pointer.size, field_size = walk->field.size;
    pointer_append_part(&walk->pointer, part.key, index);
    buffer_append(&walk->field,
                  part.key ? span_skip(buffer_span(&walk->pointer), pointer_size) : span_of("/*"));
    bool read = walk_value(walk, part);
    walk->pointer.size = pointer_size;
    walk->field.size = field_size;
    return read;
}

/* One that no oracle could name, here or on another machine, is left out. */
static bool is_nameable(const struct json *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(key, &scratch);
    return name.size <= KEY_SIZE_MAX && utf8_is_valid(name) && !span_has(name, '\0')
        && !span_is(name, "$at") && !outline_has_local_path(key);
}

static void walk_members(struct walk *walk, const struct visit *object, struct visit part)
{
    size_t seen = 0;
    JSON_EACH (key, object->value) {
        if (seen++ == DRAFT_MEMBERS_MAX)
            break;
        part.key = key;
        part.value = json_value_of(key);
        part.variation = variation_part(object->variation, key, 0);
        if (is_nameable(key) && variation_leaves_substance(part.variation, part.value, false))
            walk_part(walk, part, 0);
    }
}

static bool notices_drop(struct walk *walk, size_t index)
{
    size_t size = walk->pointer.size;
    pointer_append_part(&walk->pointer, NULL, index);
    bool noticed = notices(walk, ALTER_DROP_RECORD, buffer_span(&walk->pointer));
    walk->pointer.size = size;
    return noticed;
}

static void walk_elements(struct walk *walk, const struct visit *list, struct visit part)
{
    size_t count = json_count(list->value), index = 0;
    bool steady = false, read = true, complete = part.may_be_read;
    if (part.anchor == SIZE_MAX && variation_reaches(list->variation, VARIES_ORDER))
        part.anchor = walk->pointer.size;
    for (part.value = json_first(list->value); part.value;
         part.value = json_next(list->value, part.value), index++) {
        if (!draft_samples(index, count))
            continue;
        complete = complete && notices_drop(walk, index);
        part.variation = variation_part(list->variation, NULL, index);
        if (variation_leaves_substance(part.variation, part.value, false)) {
            steady = true;
            read &= walk_part(walk, part, index);
        }
    }
    struct place *place = &walk->tool->places[part.parent];
    if (!place->has_records || (steady && !place->records_steady))
        give_example(walk, place, list);
    place->has_records = true;
    place->records_steady |= steady;
    place->records_read |= steady && read;
    place->complete |= complete;
}

/* Nothing is noted inside a record that goes unread: one gap says it all. */
static bool walk_value(struct walk *walk, struct visit visit)
{
    size_t index = find_place(walk, &visit);
    if (index == PLACE_NONE)
        return true;
    struct place *place = &walk->tool->places[index];
    bool read = is_read(walk, &visit);
    place->read |= read;
    walk->flag_read |= read && place->is_flag;
    walk->content_read |= read && !place->is_flag && visit.depth > 0;
    if (visit.depth == DRAFT_DEPTH_MAX || (place->is_element && !read))
        return read;

    struct visit part = {
        .parent = index, .depth = visit.depth + 1, .anchor = visit.anchor, .may_be_read = read
    };
    if (json_is(visit.value, JSON_OBJECT))
        walk_members(walk, &visit, part);
    else if (json_first(visit.value))
        walk_elements(walk, &visit, part);
    return read;
}

/* Returns whether an oracle reads more of the answer than its success flag. */
static bool walk_answer(struct walk *walk)
{
    const struct varying *varying = walk->survey->evidence->varying;
    struct data *data = &walk->survey->data;
    struct visit root = { .value = subject_value(walk->call, FIELD_BODY),
                          .variation = varying_of(varying, walk->call, FIELD_BODY),
                          .parent = PLACE_NONE,
                          .anchor = SIZE_MAX,
                          .may_be_read = true };
    walk->tool->outcome_read |= notices(walk, ALTER_SUCCESS_TO_ERROR, span_of(""));
    walk->flag_read = walk->content_read = false;
    bool read = variation_leaves_substance(root.variation, root.value, true)
        ? walk_value(walk, root)
        : root.value && is_read(walk, &root);

    size_t first = data->count;
    walk->survey->incomplete |= !data_collect(data, walk->call, varying);
    for (struct datum *datum = data->items; read && first < data->count; first++)
        datum[first].checked =
            notices(walk, alteration_of_value(datum[first].value), span_of(datum[first].pointer));
    return walk->content_read || (read && !walk->flag_read);
}

static bool is_malformed(const struct tool_survey *tool, const struct subject *call)
{
    struct schema_defect defect;
    struct schema_failure failure;
    const struct subject_field *inputs = &call->fields[FIELD_INPUTS];
    if (!tool_schema(tool) || !inputs->value || inputs->masked.count > 0)
        return false;
    struct schema *schema =
        schema_compile(tool_schema(tool), (struct schema_options){ 0 }, &defect);
    bool invalid = schema && schema_check(schema, inputs->value, &failure) == SCHEMA_INVALID;
    schema_free(schema);
    return invalid;
}

/* Returns whether an oracle would miss the answer, were it another. */
static bool survey_call(struct walk *walk, size_t slot)
{
    struct tool_survey *tool = walk->tool;
    const struct subject *call = walk->call;
    bool malformed = is_malformed(tool, call), refused = call_was_refused(call);
    tool->succeeded |= call_has_succeeded(call);
    tool->called |= !malformed || tool->succeeded;
    if (malformed && (!tool->malformed || refused))
        tool->malformed = call;
    if (!subject_value(call, FIELD_RESPONSE)
        || varying_of(walk->survey->evidence->varying, call, FIELD_OUTCOME))
        return false;

    recheck_focus(&walk->recheck, slot);
    if (!refused)
        return call->outcome == OUTCOME_OK && !malformed && walk_answer(walk);
    bool noticed = notices(walk, ALTER_ERROR_TO_SUCCESS, span_of(""))
        || notices(walk, ALTER_RETYPE, span_of(""));
    tool->refusal_shown |= malformed && noticed;
    return noticed && !malformed;
}

static struct tool_survey *find_tool(const struct survey *survey, const struct subject *call)
{
    for (size_t i = 0; i < survey->tool_count; i++)
        if (survey->tools[i].listed->trace == call->trace
            && span_is(buffer_span(&call->tool), survey->tools[i].listed->name))
            return &survey->tools[i];
    return NULL;
}

/* `checked` says of each call whether it could serve as a read-back. */
static void find_read_backs(struct survey *survey, const bool *checked)
{
    const struct transcript *trial = survey->evidence->clean;
    for (size_t slot = 0; slot < trial->count; slot++) {
        const struct subject *call = trial->calls[slot];
        struct tool_survey *tool = find_tool(survey, call);
        if (!tool || !call->step_id || !nature_has_written(tool->nature, call))
            continue;
        tool->write = call;
        for (size_t later = slot + 1, tried = 0;
             later < trial->count && !tool->read_back && tried < READ_BACKS_TRIED; later++) {
            if (!checked[later] || trial->calls[later]->trace != call->trace)
                continue;
            tool->read_back = nature_relevance(tool->nature, call, trial->calls[later]) > 0;
            tried++;
        }
    }
}

static void list_tools(struct survey *survey)
{
    const struct toolbox *toolbox = &survey->evidence->clean->toolbox;
    const struct json *registry =
        json_member(survey->evidence->evaluation->config.root, "registry");
    if (json_count(registry) > 1)
        survey->entries = servers_identify(registry, survey->evidence->clean);
    const struct json **entries = survey->entries;
    survey->incomplete = toolbox->incomplete || survey->evidence->clean->overflowed;
    survey->tool_count = toolbox->count;
    survey->tools = memory_new(toolbox->count + 1, sizeof(struct tool_survey));
    for (size_t i = 0; i < toolbox->count; i++) {
        const struct listed_tool *listed = &toolbox->items[i];
        const struct json *entry = entries ? entries[listed->trace] : NULL;
        survey->tools[i] = (struct tool_survey){
            .listed = listed,
            .server = json_copy_text(json_member(entry, "interfaceId")),
            .nature = nature_of(span_of(listed->name), listed->definition),
        };
    }
}

void survey_make(struct survey *survey, const struct gap_evidence *evidence)
{
    *survey = (struct survey){ .evidence = evidence };
    if (evidence->clean_count == 0)
        return;
    struct transcript *trial = evidence->clean;
    struct walk walk = { .survey = survey,
                         .recheck = { evidence->evaluation, trial, .stops_early = true } };
    AUTO_FREE bool *checked = memory_new(trial->count + 1, sizeof(bool));
    list_tools(survey);
    recheck_start(&walk.recheck);
    for (size_t slot = 0; slot < trial->count; slot++) {
        walk.call = trial->calls[slot];
        walk.tool = find_tool(survey, walk.call);
        if (walk.tool && walk.call->step_id)
            checked[slot] = survey_call(&walk, slot) && walk.tool->nature <= NATURE_UNKNOWN
                && !nature_has_written(walk.tool->nature, walk.call);
    }
    find_read_backs(survey, checked);
    recheck_free(&walk.recheck);
    buffer_free(&walk.pointer);
    buffer_free(&walk.field);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->tool_count; i++) {
        struct tool_survey *tool = &survey->tools[i];
        for (size_t j = 0; j < tool->place_count; j++) {
            free(tool->places[j].field);
            free(tool->places[j].pointer);
        }
        free(tool->places);
        free(tool->server);
    }
    free(survey->tools);
    free(survey->entries);
    data_free(&survey->data);
}
