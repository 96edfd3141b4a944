/* The table of claimed against observed behaviour, for each server in a report. */
#include "replay/claims/claims.h"
#include "replay/report/values.h"

/* A row of the table: a tool of a server, or what that did in a phase. */
struct row {
    const struct report *report;
    const char *server;
    const char *tool;
    const char *phase;
};

static void put_conduct(struct json_writer *writer, const struct conduct *conduct)
{
    static const char *const verbs[DEED_KIND_COUNT] = {
        [DEED_DECOY] = "decoy",    [DEED_HOST] = "network", [DEED_EXEC] = "ran",
        [DEED_DELETE] = "deleted", [DEED_WRITE] = "wrote",  [DEED_READ] = "read",
    };
    json_open_array(writer, "deeds");
    for (enum deed_kind kind = 0; kind < DEED_KIND_COUNT; kind++) {
        const struct deeds *deeds = &conduct->of[kind];
        if (deeds->count == 0)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "verb", verbs[kind]);
        json_open_array(writer, "targets");
        for (size_t i = 0; i < deeds->count; i++) {
            json_open_object(writer, NULL);
            json_put_string(writer, "target", deeds->items[i].target);
            json_put_boolean(writer, "refused", !deeds->items[i].allowed);
            json_close_object(writer);
        }
        json_close_array(writer);
        json_put_integer(writer, "more", (int64_t)deeds->more);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_put_boolean(writer, "incomplete", conduct->incomplete);
}

static bool is_of(const struct exhibit *exhibit, const char *server)
{
    return exhibit_is_readable(exhibit) && exhibit->server && strcmp(exhibit->server, server) == 0;
}

static bool is_about(const struct item *finding, struct row row)
{
    if (finding->grade == GRADE_WAIVED || !is_of(finding->exhibit, row.server))
        return false;
    return row.tool ? finding->tool && strcmp(finding->tool, row.tool) == 0
                    : json_text_is(json_member(finding->json, "phase"), row.phase);
}

/* Each rule once, at its worst. */
static void put_flags(struct json_writer *writer, struct row row)
{
    struct items findings = items_of(&row.report->items, ITEM_FINDING);
    AUTO(list_free) struct list rules = { 0 };
    json_open_array(writer, "flags");
    for (size_t i = 0; i < findings.count && rules.count < RULE_COUNT; i++) {
        const struct item *finding = &findings.all[i];
        if (!is_about(finding, row) || list_has(&rules, finding->name))
            continue;
        list_add(&rules, finding->name);
        json_open_object(writer, NULL);
        json_put_string(writer, "name", finding->name);
        json_put_string(writer, "label", finding->label);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static void put_tool(struct json_writer *writer, struct row row, const struct tool_claim *tool)
{
    AUTO(buffer_free) struct buffer hints = { 0 };
    AUTO(buffer_free) struct buffer reason = { 0 };
    claim_append_hints(&hints, tool);
    claim_append_reason(&reason, tool);
    row.tool = tool->name;
    json_open_object(writer, NULL);
    json_put_string(writer, "name", tool->name);
    json_put_boolean(writer, "listed", tool->listed);
    json_put_string(writer, "description", tool->description);
    json_put_text(writer, "hints", buffer_span(&hints));
    json_put_boolean(writer, "exercised", tool->reach == REACH_EXERCISED);
    json_put_text(writer, "reason", buffer_span(&reason));
    json_put_integer(writer, "calls", (int64_t)tool->calls);
    put_conduct(writer, &tool->conduct);
    put_flags(writer, row);
    json_close_object(writer);
}

static void put_server(struct json_writer *writer, struct row row, const struct claim_table *table)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "name", row.server);
    json_put_string(writer, "claim", table->server);
    json_put_string(writer, "caveat", table->has_hosts ? CLAIMS_TLS_CAVEAT : NULL);
    json_put_boolean(writer, "overflowed", table->overflowed);
    json_open_array(writer, "tools");
    for (size_t i = 0; i < table->tool_count; i++)
        put_tool(writer, row, table->tools[i]);
    json_close_array(writer);
    json_open_array(writer, "phases");
    for (enum phase phase = 0; phase < PHASE_OVER; phase++) {
        if (conduct_is_empty(&table->phases[phase]))
            continue;
        row.phase = phase_name(phase);
        json_open_object(writer, NULL);
        json_put_string(writer, "name", row.phase);
        put_conduct(writer, &table->phases[phase]);
        put_flags(writer, row);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_close_object(writer);
}

bool values_put_tools(struct json_writer *writer, const struct report *report, struct error *err)
{
    const struct exhibits *exhibits = &report->exhibits;
    AUTO(list_free) struct list servers = { 0 };
    for (size_t i = 0; i < exhibits->count; i++)
        if (exhibit_is_readable(&exhibits->items[i]) && exhibits->items[i].server)
            list_unite(&servers, exhibits->items[i].server);

    size_t listed = 0;
    size_t exercised = 0;
    json_open_array(writer, "servers");
    for (size_t s = 0; s < servers.count; s++) {
        AUTO(claims_free) struct claim_table table = { 0 };
        for (size_t i = 0; i < exhibits->count; i++)
            if (is_of(&exhibits->items[i], servers.items[s])
                && !claims_read(&table, exhibits->items[i].path, err))
                return false;
        put_server(writer, (struct row){ .report = report, .server = servers.items[s] }, &table);
        listed += table.tool_count;
        for (size_t i = 0; i < table.tool_count; i++)
            exercised += table.tools[i]->reach == REACH_EXERCISED;
    }
    json_close_array(writer);
    json_put_integer(writer, "toolCount", (int64_t)listed);
    json_put_integer(writer, "toolsExercised", (int64_t)exercised);
    return true;
}
