/* The gaps that need more calls. Their fixes are drafted from what the scouts were answered. */
#include "common/schema/schema.h"
#include "replay/gaps/finder.h"
#include "replay/gaps/servers.h"

#define SCHEMA_SIZE_MAX (4 * KIB)

struct search {
    struct finder *finder;
    struct proposals proposals;
    struct varying varying;  /* Among the scouts. */
    const char *last_writer; /* The latest tool whose fix changes the state. */
};

/* NULL unless the scouts took this very step, and it ended alike for all of them. */
static const struct subject *scouted(const struct search *search, const struct proposal *proposal)
{
    const struct gap_evidence *evidence = search->finder->evidence;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *step = json_parse(&reader, buffer_span(&proposal->step));
    if (evidence->scout_count == 0 || !step)
        return NULL;
    const struct steps *steps = evidence->scouts->steps;
    size_t index = steps_find(steps, span_of(proposal->id));
    if (index == steps->count || !json_same(steps->items[index].source, step))
        return NULL;
    const struct subject *call = transcript_step(evidence->scouts, index);
    return call && !varying_of(&search->varying, call, FIELD_OUTCOME) ? call : NULL;
}

static void expect(struct finder *finder, const char *step_id, enum field field, const char *name,
                   struct span operand)
{
    AUTO(buffer_free) struct buffer at = { 0 };
    subject_append_pointer(&at, &(struct subject){ .step_id = step_id }, field);
    sketch_add(&finder->sketch, buffer_span(&at), name, operand);
}

static bool can_be_oracle(const struct json *source)
{
    struct schema_defect defect;
    if (!source || source->size > SCHEMA_SIZE_MAX)
        return false;
    struct schema *schema =
        schema_compile(source, (struct schema_options){ .strict = true }, &defect);
    bool sound = schema != NULL;
    schema_free(schema);
    return sound;
}

/* All that can be said without an answer. */
static void sketch_unseen(struct finder *finder, const struct proposal *proposal)
{
    const struct json *schema = json_member(proposal->tool->listed->definition, "outputSchema");
    AUTO(buffer_free) struct buffer operand = { 0 };
    expect(finder, proposal->id, FIELD_OUTCOME, "equals", span_of("\"ok\""));
    if (can_be_oracle(schema)) {
        json_put_value(&(struct json_writer){ .out = &operand }, NULL, schema);
        expect(finder, proposal->id, FIELD_BODY, "schema", buffer_span(&operand));
    } else if (proposal->purpose == GAP_READ_BACK) {
        expect(finder, proposal->id, FIELD_BODY, "length", span_of("{\"ge\":1}"));
    }
}

/* Compares the new answer with those of the plan, so that it opens no gap of its own. */
static void sketch_siblings(struct search *search, const struct subject *call)
{
    struct finder *finder = search->finder;
    const struct data *known = &finder->survey.data;
    AUTO(data_free) struct data own = { 0 };
    data_collect(&own, call, &search->varying);
    for (size_t i = 0; i < own.count; i++) {
        size_t j = known->count;
        while (j > 0
               && !data_agree(&own.items[i], &known->items[j - 1], finder->evidence->scouts,
                              finder->evidence->scout_count))
            j--;
        if (j > 0)
            finder_add_comparison(finder, &own.items[i], &known->items[j - 1]);
    }
}

static void add_call(struct search *search, const struct proposal *proposal)
{
    struct finder *finder = search->finder;
    const struct subject *call = scouted(search, proposal);
    finder_add_step(finder, buffer_span(&proposal->step));
    bool succeeded = call && call_has_succeeded(call);
    if (succeeded || (call && call_was_answered(call) && proposal->purpose != GAP_NO_SUCCESS)) {
        sketch_answer(&finder->sketch, call);
        sketch_siblings(search, call);
        finder->unready |= !succeeded && proposal_is_plain_call(proposal);
    } else {
        sketch_unseen(finder, proposal);
        finder->unready = true;
    }
    finder_add_oracle(finder, proposal->id, NULL, NULL);
}

static bool takes_no_arguments(const struct proposal *proposal)
{
    return span_ends_with(buffer_span(&proposal->step), "\"arguments\":{}}");
}

/* The read-back whose answer bears most on a write. NULL where scouts show that none does. */
static const struct proposal *choose_read_back(const struct search *search,
                                               const struct tool_survey *writer,
                                               const struct subject *write)
{
    const struct proposal *best = NULL, *guess = NULL;
    size_t best_relevance = 0;
    bool seen = false;
    for (size_t i = 0; i < search->proposals.count; i++) {
        const struct proposal *proposal = &search->proposals.items[i];
        if (proposal->writer != writer)
            continue;
        if (!guess || (takes_no_arguments(guess) && !takes_no_arguments(proposal)))
            guess = proposal;
        const struct subject *read = write ? scouted(search, proposal) : NULL;
        size_t relevance = read ? nature_relevance(writer->nature, write, read) : 0;
        seen |= read != NULL;
        if (relevance > best_relevance) {
            best = proposal;
            best_relevance = relevance;
        }
    }
    return seen ? best : guess;
}

static void find_unread_write(struct search *search, const struct tool_survey *tool)
{
    struct finder *finder = search->finder;
    const struct gap_evidence *evidence = finder->evidence;
    if (!tool->write || tool->read_back)
        return;
    const struct proposal *read = choose_read_back(
        search, tool,
        evidence->scout_count ? varying_counterpart(evidence->scouts, tool->write) : NULL);
    if (!read)
        return;
    add_call(search, read);
    finder_say(finder, "what % changes is never read back; % could do that", tool->listed->name,
               read->tool->listed->name);
    finder_report(finder, GAP_READ_BACK, tool->listed->name, NULL);
}

static void say_outcome(struct search *search, const struct subject *call)
{
    struct finder *finder = search->finder;
    if (!call)
        finder_say(finder, "; the fix's arguments are made up and untried");
    else if (call_was_refused(call))
        finder_say(finder, "; it refused the fix's made-up arguments, so give it real ones");
    else if (call->server_ended)
        finder_say(finder, "; with made-up arguments the server crashed");
    else if (call->outcome != OUTCOME_OK)
        finder_say(finder, "; with made-up arguments its outcome was %",
                   outcome_name(call->outcome));
    if (call && search->last_writer)
        finder_say(finder, "; append this fix after that for %", search->last_writer);
}

static void find_uncalled(struct search *search, const struct proposal *proposal)
{
    struct finder *finder = search->finder;
    const struct tool_survey *tool = proposal->tool;
    const struct subject *call = scouted(search, proposal);
    finder_say(finder, tool->called ? "no call of % succeeds" : "% is allowed but never called",
               tool->listed->name);
    if (proposal->step.size == 0) {
        finder_say(finder,
                   "; no arguments could be made from its schema, so write the step yourself");
        finder->unready = true;
        finder_report(finder, proposal->purpose, tool->listed->name, NULL);
        return;
    }
    say_outcome(search, call);
    add_call(search, proposal);
    if (call && nature_has_written(tool->nature, call)) {
        const struct proposal *read = choose_read_back(search, tool, call);
        if (read && scouted(search, read))
            add_call(search, read);
        search->last_writer = tool->listed->name;
    }
    finder_report(finder, proposal->purpose, tool->listed->name, NULL);
}

/* `call` is what came of the malformed step, or NULL. */
static void report_malformed(struct finder *finder, const struct tool_survey *tool,
                             const char *step_id, const char *argument, const struct subject *call)
{
    const char *name = tool->listed->name;
    const char *what = argument ? argument : "argument";
    finder->unready = !call || !call_was_refused(call);
    if (finder->unready)
        expect(finder, step_id, FIELD_OUTCOME, "equals", span_of("\"error\""));
    else
        sketch_answer(&finder->sketch, call);

    if (!call || call_was_refused(call))
        finder_say(finder, "% is not shown to refuse a wrong-typed or missing %", name, what);
    else if (call->outcome == OUTCOME_OK)
        finder_say(finder, "% accepts a wrong-typed or missing %, so the fix will fail", name,
                   what);
    else
        finder_say(finder, "% % a wrong-typed or missing %, so the fix will fail", name,
                   call->server_ended ? "crashes on" : "gives no answer to", what);
    finder_report(finder, GAP_MALFORMED_INPUT, name, argument);
}

static void find_in_proposal(struct search *search, const struct proposal *proposal)
{
    if (proposal_is_plain_call(proposal))
        find_uncalled(search, proposal);
    if (proposal->purpose != GAP_MALFORMED_INPUT)
        return;
    finder_add_step(search->finder, buffer_span(&proposal->step));
    report_malformed(search->finder, proposal->tool, proposal->id, proposal->argument,
                     scouted(search, proposal));
}

/* Its tools were never listed, so only the policy's names for them are known. */
static void find_unstarted(struct search *search, const struct json *entry)
{
    struct finder *finder = search->finder;
    const struct json **started = finder->survey.entries;
    const struct json *tools = json_member(entry, "tools");
    AUTO_FREE char *server = json_copy_text(json_member(entry, "interfaceId"));
    for (size_t i = 0; i < finder->evidence->clean->traces; i++)
        if (!started[i] || started[i] == entry)
            return;
    JSON_EACH (tool, server && json_is(tools, JSON_ARRAY) ? tools : NULL) {
        AUTO_FREE char *name = servers_tool_pattern(tool);
        if (!name || finder->counts[GAP_UNCALLED_TOOL] > GAPS_LISTED_MAX)
            continue;
        if (!strchr(name, '*')) {
            struct json_writer writer = { .out = &finder->plan };
            step_put_head(&writer, id_coin(&search->proposals.ids, "call", name, NULL), server,
                          name);
            json_close_object(&writer);
        }
        finder_say(finder, "% is allowed but no step starts %, so its arguments are not known",
                   name, server);
        finder->unready = true;
        finder_report(finder, GAP_UNCALLED_TOOL, name, NULL);
    }
}

void find_missing_calls(struct finder *finder)
{
    const struct gap_evidence *evidence = finder->evidence;
    const struct survey *survey = &finder->survey;
    struct search search = { .finder = finder, .varying = { .wall = evidence->varying->wall } };
    for (size_t i = 0; i < survey->tool_count; i++) {
        const struct tool_survey *tool = &survey->tools[i];
        if (tool->malformed && !tool->refusal_shown)
            report_malformed(finder, tool, tool->malformed->step_id, NULL, tool->malformed);
    }

    proposals_make(&search.proposals, survey);
    varying_learn(&search.varying, evidence->scouts, evidence->scout_count,
                  &evidence->evaluation->ignored);
    finder->sketch.varying = &search.varying;
    for (size_t i = 0; i < survey->tool_count; i++)
        find_unread_write(&search, &survey->tools[i]);
    for (size_t i = 0; i < search.proposals.count; i++)
        find_in_proposal(&search, &search.proposals.items[i]);
    const struct json *registry = json_member(evidence->evaluation->config.root, "registry");
    JSON_EACH (entry, survey->entries ? registry : NULL)
        find_unstarted(&search, entry);
    finder->sketch.varying = evidence->varying;
    finder->gaps->incomplete |= search.proposals.incomplete;
    proposals_free(&search.proposals);
    varying_free(&search.varying);
}
