#include "replay/gaps/proposals.h"

#include "common/memory.h"
#include "replay/gaps/arguments.h"

#include <ctype.h>

#define READERS_TRIED ((size_t)12)
#define READ_BACKS_MAX ((size_t)600)
#define ID_PART_MAX ((size_t)48)

struct planner {
    struct proposals *proposals;
    const struct survey *survey;
    struct recollections seen;
    size_t counts[GAP_KIND_COUNT];
};

static void append_slug(struct buffer *id, const char *text)
{
    bool parted = true;
    for (size_t i = 0; text && text[i] && i < ID_PART_MAX; i++) {
        bool is_plain = isalnum((unsigned char)text[i]) || text[i] == '_';
        if (is_plain)
            buffer_format(id, "%s%c", parted ? "-" : "", text[i]);
        parted = !is_plain;
    }
}

const char *id_coin(struct list *taken, const char *start, const char *tool, const char *field)
{
    AUTO(buffer_free) struct buffer id = { 0 };
    buffer_append_string(&id, start);
    append_slug(&id, tool);
    append_slug(&id, field);
    size_t stem = id.size;
    for (size_t number = 2; list_has(taken, buffer_string(&id)); number++) {
        id.size = stem;
        buffer_format(&id, "-%zu", number);
    }
    list_add(taken, buffer_string(&id));
    return taken->items[taken->count - 1];
}

static bool is_waived(const struct planner *planner, enum gap_kind kind,
                      const struct tool_survey *tool, const char *field)
{
    return waivers_find(&planner->survey->evidence->evaluation->waivers, gap_kind_name(kind),
                        tool->listed->name, field);
}

/* Its author has a reason not to call it, so no other step does. */
static bool is_spared(const struct planner *planner, const struct tool_survey *tool)
{
    return !tool->called && is_waived(planner, GAP_UNCALLED_TOOL, tool, NULL);
}

static const struct datum *capture_for(const struct planner *planner,
                                       const struct proposal *proposal, const struct json *name)
{
    if (proposal->purpose == GAP_MALFORMED_INPUT)
        return NULL;
    return arguments_find_capture(planner->survey, proposal->tool, name,
                                  proposal->writer ? proposal->writer->write : NULL);
}

static void put_bindings(struct json_writer *writer, const struct planner *planner,
                         const struct proposal *proposal, const struct json *arguments)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    json_open_object(writer, "inputBinding");
    json_open_object(writer, "arguments");
    JSON_EACH (name, arguments) {
        const struct datum *datum = capture_for(planner, proposal, name);
        json_put_key(writer, json_text(name, &scratch));
        json_open_object(writer, NULL);
        if (datum) {
            buffer_clear(&scratch);
            subject_append_pointer(&scratch, datum->call, FIELD_BODY);
            buffer_append_string(&scratch, datum->pointer);
            json_put_text(writer, "captured", buffer_span(&scratch));
        } else {
            json_put_value(writer, "literal", json_value_of(name));
        }
        json_close_object(writer);
    }
    json_close_object(writer);
    json_close_object(writer);
}

void step_put_head(struct json_writer *writer, const char *id, const char *server, const char *tool)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "stepId", id);
    if (server)
        json_put_string(writer, "interfaceId", server);
    json_put_string(writer, "tool", tool);
}

static void write_step(struct planner *planner, struct proposal *proposal, struct span text)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *arguments = json_parse(&reader, text);
    struct json_writer writer = { .out = &proposal->step };
    if (!arguments)
        return;
    step_put_head(&writer, proposal->id, proposal->tool->server, proposal->tool->listed->name);
    bool captures = false;
    JSON_EACH (name, arguments)
        captures |= capture_for(planner, proposal, name) != NULL;
    if (captures)
        put_bindings(&writer, planner, proposal, arguments);
    else
        json_put_value(&writer, "arguments", arguments);
    json_close_object(&writer);
    if (proposal_is_plain_call(proposal) && proposal->tool->nature > NATURE_READS
        && !proposal->waived)
        recollections_add(&planner->seen, proposal->tool->listed->name, NULL, arguments);
}

static void propose(struct planner *planner, struct proposal proposal, const char *start,
                    struct span arguments)
{
    struct proposals *proposals = planner->proposals;
    size_t most = proposal.purpose == GAP_READ_BACK ? READ_BACKS_MAX : GAPS_LISTED_MAX;
    if (planner->counts[proposal.purpose]++ >= most) {
        proposals->incomplete = true;
        free(proposal.argument);
        return;
    }
    const char *name = proposal.tool->listed->name;
    proposal.id = string_copy(
        proposal.writer ? id_coin(&proposals->ids, start, proposal.writer->listed->name, name)
                        : id_coin(&proposals->ids, start, name, NULL));
    write_step(planner, &proposal, arguments);
    *ARRAY_PUSH(proposals->items, proposals->count) = proposal;
}

static void propose_read_backs(struct planner *planner, const struct tool_survey *writer)
{
    const struct survey *survey = planner->survey;
    AUTO(buffer_free) struct buffer arguments = { 0 };
    bool waived = is_waived(planner, GAP_READ_BACK, writer, NULL);
    for (size_t i = 0, tried = 0; i < survey->tool_count && tried < READERS_TRIED; i++) {
        const struct tool_survey *reader = &survey->tools[i];
        buffer_clear(&arguments);
        if (reader->nature != NATURE_READS || reader->listed->trace != writer->listed->trace
            || is_spared(planner, reader) || !arguments_make(reader, &planner->seen, &arguments))
            continue;
        propose(planner, (struct proposal){ GAP_READ_BACK, reader, writer, .waived = waived },
                "after", buffer_span(&arguments));
        tried++;
    }
}

/* Only what the plan spells out: a captured value may be another next time. */
static void recollect_step(struct planner *planner, const struct step *step)
{
    for (size_t i = 0; i < step->binding_count; i++)
        if (step->bindings[i].kind == BINDING_LITERAL)
            recollections_add(&planner->seen, step->tool, step->bindings[i].name,
                              step->bindings[i].value);
}

static void recollect_plan(struct planner *planner)
{
    const struct transcript *trial = planner->survey->evidence->clean;
    for (size_t i = 0; i < trial->steps->count; i++) {
        const struct subject *call = transcript_step(trial, i);
        if (call && call_has_succeeded(call))
            recollect_step(planner, &trial->steps->items[i]);
    }
}

static void read_back_plan(struct planner *planner, const struct tool_survey *tool)
{
    const struct steps *steps = planner->survey->evidence->clean->steps;
    size_t known = planner->seen.count;
    if (!tool->write || tool->read_back)
        return;
    recollect_step(planner, &steps->items[steps_find(steps, span_of(tool->write->step_id))]);
    propose_read_backs(planner, tool);
    recollections_cut(&planner->seen, known);
}

static void propose_call(struct planner *planner, const struct tool_survey *tool)
{
    AUTO(buffer_free) struct buffer arguments = { 0 };
    enum gap_kind kind = tool->called ? GAP_NO_SUCCESS : GAP_UNCALLED_TOOL;
    bool waived = is_waived(planner, kind, tool, NULL);
    arguments_make(tool, &planner->seen, &arguments);
    propose(planner, (struct proposal){ kind, tool, .waived = waived }, "call",
            buffer_span(&arguments));
    if (tool->nature > NATURE_READS && !waived && arguments.size > 0)
        propose_read_backs(planner, tool);
}

/* Servers list a thing before its parts, so removals go backwards, and each finds something. */
static void propose_calls(struct planner *planner, enum nature nature)
{
    size_t count = planner->survey->tool_count;
    for (size_t i = 0; i < count; i++) {
        const struct tool_survey *tool =
            &planner->survey->tools[nature == NATURE_REMOVES ? count - 1 - i : i];
        if (!tool->succeeded && tool->nature == nature)
            propose_call(planner, tool);
    }
}

static void propose_malformed(struct planner *planner, const struct tool_survey *tool)
{
    AUTO(buffer_free) struct buffer arguments = { 0 };
    if (tool->malformed || is_spared(planner, tool))
        return;
    char *argument = arguments_spoil(tool, &planner->seen, &arguments);
    if (argument)
        propose(
            planner,
            (struct proposal){ GAP_MALFORMED_INPUT, tool, .argument = argument,
                               .waived = is_waived(planner, GAP_MALFORMED_INPUT, tool, argument) },
            "malformed", buffer_span(&arguments));
}

void proposals_make(struct proposals *proposals, const struct survey *survey)
{
    const struct steps *steps = &survey->evidence->evaluation->steps;
    struct planner planner = { .proposals = proposals, .survey = survey };
    for (size_t i = 0; i < steps->count; i++)
        list_add(&proposals->ids, steps->items[i].id);
    if (survey->tool_count == 0)
        return;
    recollect_plan(&planner);
    for (size_t i = 0; i < survey->tool_count; i++)
        read_back_plan(&planner, &survey->tools[i]);
    for (enum nature nature = 0; nature < NATURE_COUNT; nature++)
        propose_calls(&planner, nature);
    for (size_t i = 0; i < survey->tool_count; i++)
        propose_malformed(&planner, &survey->tools[i]);
    recollections_free(&planner.seen);
}

void proposals_free(struct proposals *proposals)
{
    for (size_t i = 0; i < proposals->count; i++) {
        free(proposals->items[i].argument);
        free(proposals->items[i].id);
        buffer_free(&proposals->items[i].step);
    }
    free(proposals->items);
    list_free(&proposals->ids);
}

bool gaps_propose(const struct gap_evidence *evidence, const bool *spared, struct buffer *out)
{
    AUTO(survey_free) struct survey survey;
    AUTO(proposals_free) struct proposals proposals = { 0 };
    AUTO(buffer_free) struct buffer plan = { 0 };
    struct json_writer writer = { .out = &plan };
    survey_make(&survey, evidence);
    proposals_make(&proposals, &survey);
    size_t room = EVALUATION_ITEMS_MAX - evidence->evaluation->steps.count;
    for (size_t i = 0; i < size_min(proposals.count, room); i++) {
        const struct proposal *proposal = &proposals.items[i];
        if (proposal->step.size > 0 && !proposal->waived
            && !(spared && spared[proposal->tool->listed->trace]))
            json_put_source(&writer, NULL, buffer_span(&proposal->step));
    }
    if (plan.size == 0)
        return false;
    buffer_append_byte(out, '[');
    buffer_append(out, buffer_span(&plan));
    buffer_append_byte(out, ']');
    return true;
}
