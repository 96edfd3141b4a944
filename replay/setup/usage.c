/* Checks of what the harness asked of the servers, as their traces have it. */
#include "replay/setup/kinds.h"

#include "replay/oracle/likeness.h"
#include "replay/oracle/operators.h"

#define CALLS_MAX 1000000

/* A tool that the proxy hides is never offered to the model. */
static bool may_be_allowed(const struct setup *setup, const char *tool)
{
    for (size_t i = 0; i < setup->server_count; i++) {
        const struct policy *policy = &setup->servers[i].policy;
        for (size_t t = 0; t < policy->tool_count; t++)
            if (span_matches(span_of(tool), policy->tools[t].pattern))
                return true;
    }
    return strchr(tool, '*') || setup->server_count == 0;
}

static void read_tool(struct criterion *criterion, struct setup *setup, const struct json *name,
                      bool must_be_allowed)
{
    struct config *config = &setup->evaluation.config;
    AUTO_FREE char *tool = config_string(config, name, "a tool's name");
    if (tool && (!tool[0] || (must_be_allowed && !may_be_allowed(setup, tool))))
        config_defect(config, name, "Use the server's own name for it, or add it to \"tools\".",
                      "\"%s\" is not among the \"tools\" of any registry entry", tool);
    list_add(&criterion->tools, tool ? tool : "");
    const struct json *arguments = json_member(criterion->source, "arguments");
    if (arguments)
        config_expect(config, arguments, JSON_OBJECT, "\"arguments\"");
}

void usage_read_called(struct criterion *criterion, struct setup *setup)
{
    const struct json *source = criterion->source;
    read_tool(criterion, setup, json_member(source, "called"), true);
    criterion->at_most = setup_read_count(setup, source, "atMost", INT64_MAX, 0, CALLS_MAX);
    criterion->at_least =
        setup_read_count(setup, source, "atLeast", criterion->at_most > 0, 0,
                         criterion->at_most < CALLS_MAX ? criterion->at_most : CALLS_MAX);
}

void usage_read_not_called(struct criterion *criterion, struct setup *setup)
{
    read_tool(criterion, setup, json_member(criterion->source, "notCalled"), false);
}

void usage_read_order(struct criterion *criterion, struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    const struct json *list = json_member(criterion->source, "order");
    if (!config_expect(config, list, JSON_ARRAY, "\"order\""))
        return;
    if (json_count(list) < 2)
        config_defect(config, list, "For one tool, use \"called\".",
                      "\"order\" has fewer than two tools");
    JSON_EACH (name, list)
        read_tool(criterion, setup, name, true);
}

static enum truth is_like(const struct subject *call, const char *tool, const struct json *wanted)
{
    enum truth named = likeness_matches(buffer_span(&call->tool), call->tool_masked, tool);
    const struct subject_field *inputs = &call->fields[FIELD_INPUTS];
    if (named == TRUTH_FAIL || !wanted)
        return named;
    if (inputs->unknown || subject_is_masked(inputs, span_of(""), wanted))
        return TRUTH_NOT_CHECKED;
    return inputs->value && value_covers(inputs->value, wanted) ? named : TRUTH_FAIL;
}

enum truth usage_judge_count(struct criterion *criterion, const struct evidence *evidence)
{
    const struct transcript *calls = evidence->calls;
    const struct json *arguments = json_member(criterion->source, "arguments");
    int64_t fewest = 0, most = 0;
    for (size_t i = 0; i < calls->count; i++) {
        enum truth likeness = is_like(calls->calls[i], criterion->tools.items[0], arguments);
        fewest += likeness == TRUTH_PASS;
        most += likeness != TRUTH_FAIL;
    }
    if (transcript_doubt(calls))
        most = INT64_MAX;
    if (fewest > criterion->at_most || most < criterion->at_least)
        return TRUTH_FAIL;
    return fewest >= criterion->at_least && most <= criterion->at_most ? TRUTH_PASS
                                                                       : TRUTH_NOT_CHECKED;
}

/* Whether the calls have the tools in order, if each likeness of at least `enough` is taken. */
static bool has_order(const struct list *tools, const struct transcript *calls, enum truth enough)
{
    size_t found = 0;
    for (size_t i = 0; i < calls->count && found < tools->count; i++)
        found += is_like(calls->calls[i], tools->items[found], NULL) >= enough;
    return found == tools->count;
}

enum truth usage_judge_order(struct criterion *criterion, const struct evidence *evidence)
{
    const struct transcript *calls = evidence->calls;
    if (has_order(&criterion->tools, calls, TRUTH_PASS))
        return TRUTH_PASS;
    bool may_have =
        transcript_doubt(calls) || has_order(&criterion->tools, calls, TRUTH_NOT_CHECKED);
    return may_have ? TRUTH_NOT_CHECKED : TRUTH_FAIL;
}

/* The recursion is as deep as the JSON. */
static bool is_judged(const struct check *check)
{
    bool found = check->op && check->op->judge == judge_judged;
    for (size_t i = 0; i < check->part_count; i++)
        found |= is_judged(&check->parts[i]);
    return found;
}

void usage_read_oracle_id(struct criterion *criterion, struct setup *setup)
{
    const struct json *id = json_member(criterion->source, "oracle");
    const struct evaluation *evaluation = &setup->evaluation;
    for (size_t i = 0; i < evaluation->oracle_count; i++)
        if (evaluation->oracles[i].id && json_text_is(id, evaluation->oracles[i].id))
            criterion->named_oracle = &evaluation->oracles[i];
    if (!criterion->named_oracle)
        config_defect(&setup->evaluation.config, id,
                      "Give the id of one in \"oracles\", or write the oracle as the check itself.",
                      "no oracle has this id");
    else
        criterion->is_judged = is_judged(&criterion->named_oracle->check);
}

void usage_read_oracle(struct criterion *criterion, struct setup *setup)
{
    static const char *const keys[] = { "id", "description", "arm", "tool", NULL };

    struct config *config = &setup->evaluation.config;
    const struct json *source = criterion->source;
    struct scope scope = { .config = config,
                           .steps = &setup->evaluation.steps,
                           .per_call = json_member(source, "tool") != NULL };
    criterion->oracle.source = source;
    if (scope.per_call)
        criterion->oracle.tool = steps_required_text(config, source, "tool", "an oracle");
    check_read(&criterion->oracle.check, &scope, source, keys);
    if (is_judged(&criterion->oracle.check))
        config_defect(
            config, source,
            "Move it to \"oracles\", where it can be calibrated, and write {\"oracle\": ID}.",
            "a judged oracle cannot be written in a task");
}

enum truth usage_judge_oracle(struct criterion *criterion, const struct evidence *evidence)
{
    const struct oracle *named = criterion->named_oracle;
    const struct oracle *oracle = named ? named : &criterion->oracle;
    struct judge *judge = criterion->is_judged ? criterion->evaluation->judge : NULL;
    enum truth truth = oracle_conclude(oracle, evidence->calls, judge);
    if (!judge || !judge_settle(judge))
        return truth;
    judge_warn(judge);
    return oracle_conclude(oracle, evidence->calls, judge);
}
