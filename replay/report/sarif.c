/* SARIF 2.1.0, within what GitHub's code scanning takes. */
#include "common/memory.h"
#include "replay/output.h"
#include "replay/report/blame.h"
#include "replay/report/escape.h"
#include "replay/report/formats.h"

/* GitHub refuses a run with more. */
#define RESULTS_MAX ((size_t)25000)

/* Results that come from no row of the table of rules. */
static const struct rule own_rules[ITEM_KINDS] = {
    [ITEM_EVIDENCE] = { "unsound-evidence", .severity = SEVERITY_HIGH,
                        .explanation = "A trace or run is altered, cut short or not signed.",
                        .remedy = "Check it with bellglass verify, and record it again." },
    [ITEM_FINDING] = { "unknown-rule", .severity = SEVERITY_HIGH,
                       .explanation = "A rule of another version of bellglass found something.",
                       .remedy = "Score the traces again with this version." },
    [ITEM_CHECK] = { "oracle-failed", .severity = SEVERITY_HIGH,
                     .explanation = "The server's answers break an oracle of the evaluation.",
                     .remedy = "Fix the server, or the oracle if the change was meant." },
    [ITEM_PROBE] = { "probe-failed", .severity = SEVERITY_MEDIUM,
                     .explanation = "A mutant went unnoticed, or the clean control failed.",
                     .remedy = "Add an oracle that tells the mutant from the server." },
    [ITEM_GAP] = { "coverage-gap", .severity = SEVERITY_MEDIUM,
                   .explanation = "The evaluation leaves some behaviour untested.",
                   .remedy = "Add the suggested steps and oracles, or waive the gap." },
};

static const struct {
    const char *level;
    const char *security; /* In the middle of the band that GitHub gives this name. */
} ranks[SEVERITY_COUNT] = {
    [SEVERITY_INFO] = { "note", "0.1" },      [SEVERITY_LOW] = { "note", "2.0" },
    [SEVERITY_MEDIUM] = { "warning", "5.5" }, [SEVERITY_HIGH] = { "error", "8.0" },
    [SEVERITY_CRITICAL] = { "error", "9.5" },
};

static bool is_unchecked(const struct item *item)
{
    return item->grade == GRADE_NOT_CHECKED;
}

static bool is_result(const struct item *item)
{
    return item->grade != GRADE_PASSED && !is_unchecked(item);
}

static void put_text(struct json_writer *writer, const char *key, const char *text)
{
    json_open_object(writer, key);
    json_put_string(writer, "text", text);
    json_close_object(writer);
}

/* In a message, [words](address) is a link. */
static void put_message(struct json_writer *writer, const struct item *item)
{
    AUTO_FREE char *title = item_title(item);
    AUTO_FREE char *whole = item->kind == ITEM_FINDING
        ? string_format("%s%s%s", item->tool ? item->tool : "", item->tool ? ": " : "",
                        item->message)
        : string_format("%s (%s): %s%s%s", title, item->label, item->message,
                        item->detail ? "\n" : "", item->detail ? item->detail : "");
    AUTO(buffer_free) struct buffer text = { 0 };
    bool has_link = strstr(whole, "](") != NULL;
    for (const char *at = whole; *at; at++) {
        buffer_append_string(&text, has_link && strchr("[]\\", *at) ? "\\" : "");
        buffer_append_byte(&text, *at);
    }
    put_text(writer, "message", buffer_string(&text));
}

/* GitHub ranks an alert by its rule alone, so a rule has the rank of its worst finding. */
static enum severity rank_of(const struct rule *rule, struct items findings)
{
    for (size_t i = 0; i < findings.count; i++)
        if (strcmp(findings.all[i].name, rule->id) == 0)
            return findings.all[i].severity;
    return rule->severity;
}

static void put_rule(struct json_writer *writer, const struct rule *rule, enum severity severity)
{
    AUTO_FREE char *owasp =
        rule->category ? string_format("external/owasp/%s", rule->category) : NULL;
    json_open_object(writer, NULL);
    json_put_string(writer, "id", rule->id);
    put_text(writer, "shortDescription", rule->explanation);
    put_text(writer, "fullDescription", rule->explanation);
    put_text(writer, "help", rule->remedy);
    json_open_object(writer, "defaultConfiguration");
    json_put_string(writer, "level", ranks[severity].level);
    json_close_object(writer);
    json_open_object(writer, "properties");
    json_open_array(writer, "tags");
    json_put_string(writer, NULL, owasp ? "security" : "testing");
    if (owasp)
        json_put_string(writer, NULL, owasp);
    json_close_array(writer);
    if (owasp)
        json_put_string(writer, "security-severity", ranks[severity].security);
    json_close_object(writer);
    json_close_object(writer);
}

static void put_tool(struct json_writer *writer, const struct report *report)
{
    struct items findings = items_of(&report->items, ITEM_FINDING);
    json_open_object(writer, "tool");
    json_open_object(writer, "driver");
    json_put_string(writer, "name", "bellglass");
    json_put_string(writer, "version", BELLGLASS_VERSION);
    json_put_string(writer, "semanticVersion", BELLGLASS_VERSION);
    json_open_array(writer, "rules");
    for (enum rule_id id = 0; id < RULE_COUNT; id++)
        put_rule(writer, &rule_table[id], rank_of(&rule_table[id], findings));
    for (enum item_kind kind = 0; kind < ITEM_KINDS; kind++)
        if (own_rules[kind].id)
            put_rule(writer, &own_rules[kind], own_rules[kind].severity);
    json_close_array(writer);
    json_close_object(writer);
    json_close_object(writer);
}

static void put_location(struct json_writer *writer, const struct report *report,
                         const struct item *item)
{
    AUTO(blame_free) struct blame blame = blame_find(report, item);
    AUTO(buffer_free) struct buffer uri = { 0 };
    escape_uri_path(&uri, span_of(blame.file));
    json_open_array(writer, "locations");
    json_open_object(writer, NULL);
    json_open_object(writer, "physicalLocation");
    json_open_object(writer, "artifactLocation");
    json_put_text(writer, "uri", buffer_span(&uri));
    json_close_object(writer);
    json_open_object(writer, "region");
    json_put_integer(writer, "startLine", blame.line);
    json_close_object(writer);
    json_close_object(writer);
    if (item->tool) {
        json_open_array(writer, "logicalLocations");
        json_open_object(writer, NULL);
        json_put_string(writer, "name", item->tool);
        json_put_string(writer, "kind", "function");
        json_close_object(writer);
        json_close_array(writer);
    }
    json_close_object(writer);
    json_close_array(writer);
}

static void put_suppression(struct json_writer *writer, const struct item *item)
{
    json_open_array(writer, "suppressions");
    json_open_object(writer, NULL);
    json_put_string(writer, "kind", "external");
    json_put_string(writer, "status", "accepted");
    if (item->waiver)
        json_put_string(writer, "justification", item->waiver);
    json_close_object(writer);
    json_close_array(writer);
}

static const char *level_of(const struct item *item)
{
    if (item->grade <= GRADE_FAILED)
        return "error";
    return item->grade == GRADE_CONCERN ? "warning" : "note";
}

static void put_result(struct json_writer *writer, const struct report *report,
                       const struct item *item)
{
    static const char *const copied[] = { "seq", "records", "count", "asked", "shared", "phase" };

    json_open_object(writer, NULL);
    json_put_string(writer, "ruleId", item_rule(item) ? item->name : own_rules[item->kind].id);
    json_put_string(writer, "level", level_of(item));
    put_message(writer, item);
    put_location(writer, report, item);
    json_open_object(writer, "partialFingerprints");
    json_put_string(writer, "primaryLocationLineHash", item->fingerprint);
    json_put_string(writer, "bellglass/v1", item->fingerprint);
    json_close_object(writer);
    if (item->grade == GRADE_WAIVED)
        put_suppression(writer, item);
    json_open_object(writer, "properties");
    json_put_string(writer, item->kind == ITEM_FINDING ? "severity" : "state", item->label);
    if (item->exhibit)
        json_put_string(writer, "trace", item->exhibit->name);
    for (size_t i = 0; i < COUNT(copied); i++)
        if (json_member(item->json, copied[i]))
            json_put_value(writer, copied[i], json_member(item->json, copied[i]));
    json_close_object(writer);
    json_close_object(writer);
}

/* Returns how many were left out. */
static size_t put_results(struct json_writer *writer, const struct report *report)
{
    size_t count = 0;
    json_open_array(writer, "results");
    for (enum grade grade = 0; grade < GRADE_PASSED; grade++) {
        for (size_t i = 0; i < report->items.count; i++) {
            const struct item *item = &report->items.all[i];
            if (item->grade == grade && is_result(item) && count++ < RESULTS_MAX)
                put_result(writer, report, item);
        }
    }
    json_close_array(writer);
    return count - size_min(count, RESULTS_MAX);
}

static void put_invocation(struct json_writer *writer, const struct report *report, size_t left_out)
{
    AUTO_FREE char *excess = string_format("%zu more results were left out.", left_out);
    json_open_array(writer, "invocations");
    json_open_object(writer, NULL);
    json_put_boolean(writer, "executionSuccessful", report->verdict != VERDICT_INVALID);
    json_open_array(writer, "toolExecutionNotifications");
    for (size_t i = 0; i < report->items.count; i++) {
        if (!is_unchecked(&report->items.all[i]))
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "level", "warning");
        put_message(writer, &report->items.all[i]);
        json_close_object(writer);
    }
    if (left_out > 0) {
        json_open_object(writer, NULL);
        put_text(writer, "message", excess);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_close_object(writer);
    json_close_array(writer);
}

bool sarif_write(const struct report *report, struct sink *sink, struct error *err)
{
    (void)err;
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    json_put_string(&writer, "version", "2.1.0");
    json_open_array(&writer, "runs");
    json_open_object(&writer, NULL);
    put_tool(&writer, report);
    put_invocation(&writer, report, put_results(&writer, report));
    json_open_object(&writer, "properties");
    json_put_string(&writer, "verdict", verdict_name(report->verdict));
    json_put_string(&writer, "summary", report->summary);
    json_put_value(&writer, "judgeStatus", json_member(report->score->head.root, "judgeStatus"));
    json_put_value(&writer, "rulesetHash", json_member(report->score->head.root, "rulesetHash"));
    json_close_object(&writer);
    json_close_object(&writer);
    json_close_array(&writer);
    json_close_object(&writer);
    json_end_line(&writer);
    output_escape_json(&sink->text, buffer_span(&text));
    return true;
}
