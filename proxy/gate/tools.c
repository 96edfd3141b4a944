#include "proxy/gate/tools.h"

#include "common/json/canonical.h"
#include "common/memory.h"

#define EACH_RULE(index, tools, name)                                                              \
    struct lookup_search search = lookup_start(&(tools)->lookup, name);                            \
    for (size_t(index); ((index) = lookup_next(&search)) != LOOKUP_END;)

struct tools tools_new(const struct policy *policy)
{
    return (struct tools){ .policy = policy,
                           .lookup = lookup_make(policy),
                           .states = memory_new(policy->tool_count, sizeof(struct tool_state)) };
}

void tools_release(struct tools *tools)
{
    lookup_free(&tools->lookup);
    free(tools->states);
}

bool tools_has(const struct tools *tools, struct span name)
{
    EACH_RULE (i, tools, name)
        return true;
    return false;
}

/* Most of a schema's keywords say nothing of a value that is no object, so that is refused. */
static bool fits_schema(struct schema *schema, const struct json *arguments,
                        struct schema_failure *failure)
{
    static const struct json none = { "{}", 2, 1, JSON_OBJECT, false };

    if (!arguments || json_is(arguments, JSON_NULL))
        arguments = &none;
    if (json_is(arguments, JSON_OBJECT))
        return schema_check(schema, arguments, failure) == SCHEMA_VALID;
    *failure = (struct schema_failure){ "", "must be an object" };
    return false;
}

static bool is_retry(const struct tool_state *state, const struct json *params)
{
    return state->retries_due > 0
        && (json_member(params, "inputResponses") || json_member(params, "requestState"));
}

static enum reason judge_rule(const struct tool_rule *rule, const struct tool_state *state,
                              const struct json *params, struct schema_failure *failure)
{
    if (state->pin == PIN_BROKEN)
        return REASON_TOOL_CHANGED;
    if (rule->max_calls != POLICY_UNSET && state->calls >= rule->max_calls
        && !is_retry(state, params))
        return REASON_CALL_BUDGET_SPENT;
    if (rule->arguments && !fits_schema(rule->arguments, json_member(params, "arguments"), failure))
        return REASON_ARGUMENTS_NOT_AUTHORIZED;
    return REASON_NONE;
}

void tools_judge(const struct tools *tools, const struct json *params, struct tool_ruling *ruling)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(json_member(params, "name"), &scratch);
    int64_t shortest = INT64_MAX;
    ruling->refusal = tools->policy->list_only ? REASON_TOOL_NOT_AUTHORIZED : REASON_NONE;
    ruling->pin_unseen = false;
    EACH_RULE (i, tools, name) {
        const struct tool_rule *rule = &tools->policy->tools[i];
        if (!ruling->refusal)
            ruling->refusal = judge_rule(rule, &tools->states[i], params, &ruling->failure);
        ruling->pin_unseen |= rule->is_pinned && tools->states[i].pin == PIN_UNSEEN;
        if (rule->max_elapsed_ms != POLICY_UNSET && rule->max_elapsed_ms < shortest)
            shortest = rule->max_elapsed_ms;
    }
    ruling->pin_unseen &= !ruling->refusal;
    ruling->bound_ms = shortest < INT64_MAX ? shortest : tools->policy->max_elapsed_ms;
}

bool tools_is_unchanged(const struct tools *tools, struct span name)
{
    EACH_RULE (i, tools, name)
        if (tools->states[i].pin == PIN_BROKEN)
            return false;
    return true;
}

void tools_note_call(struct tools *tools, const struct json *params)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(json_member(params, "name"), &scratch);
    EACH_RULE (i, tools, name) {
        struct tool_state *state = &tools->states[i];
        if (is_retry(state, params))
            state->retries_due--;
        else
            state->calls++;
    }
}

void tools_note_input_required(struct tools *tools, struct span name)
{
    EACH_RULE (i, tools, name)
        tools->states[i].retries_due++;
}

void tools_note_list(struct tools *tools, const struct json *definitions)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (definition, tools->policy->list_only ? NULL : definitions) {
        struct span name = json_text(json_member(definition, "name"), &scratch);
        EACH_RULE (i, tools, name) {
            const struct tool_rule *rule = &tools->policy->tools[i];
            if (!rule->is_pinned || tools->states[i].pin == PIN_BROKEN)
                continue;
            struct digest digest = json_canonical_digest(definition);
            bool holds = digest_equals(&digest, &rule->pin);
            tools->states[i].pin = holds ? PIN_HOLDS : PIN_BROKEN;
            tools->pins_broken += !holds;
        }
    }
}

void tools_note_list_changed(struct tools *tools)
{
    for (size_t i = 0; i < tools->policy->tool_count; i++)
        if (tools->states[i].pin == PIN_HOLDS)
            tools->states[i].pin = PIN_UNSEEN;
}
