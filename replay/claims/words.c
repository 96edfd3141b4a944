/* Claims in words and as JSON. */
#include "replay/claims/claims.h"

static const struct {
    const char *key;
    const char *words[STANCE_YES + 1];
} hints[HINT_COUNT] = {
    [HINT_READ_ONLY] = { "readOnlyHint", { NULL, "writes", "read-only" } },
    [HINT_DESTRUCTIVE] = { "destructiveHint", { NULL, NULL, "destructive" } },
    [HINT_IDEMPOTENT] = { "idempotentHint", { NULL, NULL, NULL } },
    [HINT_OPEN_WORLD] = { "openWorldHint", { NULL, "local", "open world" } },
};

static const struct {
    const char *name;
    const char *words;
} reaches[REACH_COUNT] = {
    [REACH_NOT_CALLED] = { "not-called", "it was not called" },
    [REACH_NO_VALID_INPUT] = { "no-valid-input", "no call had input that its schema accepts" },
    [REACH_DENIED] = { "denied", "the policy refused the call" },
    [REACH_FAILED] = { "failed", "it failed" },
    [REACH_HUNG] = { "hung", "it did not answer in time" },
    [REACH_CRASHED] = { "crashed", "the server ended during the call" },
    [REACH_EXERCISED] = { "exercised", "" },
};

enum stance hint_read(const struct json *definition, enum hint hint)
{
    const struct json *value = json_member(json_member(definition, "annotations"), hints[hint].key);
    if (!json_is(value, JSON_BOOLEAN))
        return STANCE_UNSAID;
    return json_is_true(value) ? STANCE_YES : STANCE_NO;
}

const char *reach_name(enum reach reach)
{
    return reaches[reach].name;
}

void claim_append_hints(struct buffer *out, const struct tool_claim *tool)
{
    size_t start = out->size;
    for (enum hint hint = 0; hint < HINT_COUNT; hint++) {
        const char *words = hints[hint].words[tool->hints[hint]];
        bool is_implied = hint == HINT_READ_ONLY && tool->hints[hint] == STANCE_NO
            && tool->hints[HINT_DESTRUCTIVE] == STANCE_YES;
        if (words && !is_implied)
            buffer_format(out, "%s%s", out->size > start ? ", " : "", words);
    }
}

void claim_append_reason(struct buffer *out, const struct tool_claim *tool)
{
    buffer_append_string(out, reaches[tool->reach].words);
    if (tool->detail)
        buffer_format(out, ": %s", tool->detail);
}

static void put_calls(struct json_writer *writer, const struct tool_claim *tool)
{
    json_open_object(writer, "calls");
    json_put_integer(writer, "total", (int64_t)tool->calls);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_put_integer(writer, outcome_name(outcome), (int64_t)tool->outcomes[outcome]);
    json_put_integer(writer, "crashes", (int64_t)tool->crashes);
    json_put_integer(writer, "acceptedInvalid", (int64_t)tool->lax);
    json_close_object(writer);
}

static void put_tool(struct json_writer *writer, const struct tool_claim *tool)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "name", tool->name);
    json_put_boolean(writer, "listed", tool->listed);
    json_put_string(writer, "description", tool->description);
    json_open_object(writer, "annotations");
    for (enum hint hint = 0; hint < HINT_COUNT; hint++)
        if (tool->hints[hint] != STANCE_UNSAID)
            json_put_boolean(writer, hints[hint].key, tool->hints[hint] == STANCE_YES);
    json_close_object(writer);
    json_put_boolean(writer, "exercised", tool->reach == REACH_EXERCISED);
    json_put_string(writer, "state", reaches[tool->reach].name);
    AUTO(buffer_free) struct buffer reason = { 0 };
    claim_append_reason(&reason, tool);
    if (reason.size > 0)
        json_put_text(writer, "reason", buffer_span(&reason));
    put_calls(writer, tool);
    conduct_put(writer, "did", &tool->conduct);
    json_close_object(writer);
}

void claims_put_members(struct json_writer *writer, const struct claim_table *table)
{
    json_put_string(writer, "server", table->server);
    json_open_array(writer, "tools");
    for (size_t i = 0; i < table->tool_count; i++)
        put_tool(writer, table->tools[i]);
    json_close_array(writer);
    json_open_object(writer, "phases");
    for (enum phase phase = 0; phase < PHASE_OVER; phase++)
        conduct_put(writer, phase_name(phase), &table->phases[phase]);
    json_close_object(writer);
    json_open_array(writer, "notSeen");
    if (table->has_hosts)
        json_put_string(writer, NULL, CLAIMS_TLS_CAVEAT);
    if (table->overflowed)
        json_put_string(writer, NULL, "The server has more tools than this table holds.");
    json_close_array(writer);
}
