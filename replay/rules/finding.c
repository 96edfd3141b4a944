/* Findings as JSON. */
#include "replay/rules/rules.h"

void finding_put_members(struct json_writer *writer, const struct finding *finding)
{
    json_put_string(writer, "rule", rule_table[finding->rule].id);
    json_put_string(writer, "severity", severity_name(finding->severity));
    json_put_string(writer, "tool", finding->tool);
    if (!finding->tool && finding->phase != PHASE_OVER)
        json_put_string(writer, "phase", phase_name(finding->phase));
    json_put_integer(writer, "seq", finding->seq);
    json_open_array(writer, "records");
    for (size_t i = 0; i < finding->record_count; i++)
        json_put_integer(writer, NULL, finding->records[i]);
    json_close_array(writer);
    json_put_string(writer, "subject", finding->subject);
    json_put_string(writer, "message", finding->message);
    json_put_integer(writer, "count", (int64_t)finding->count);
    if (finding->asked)
        json_put_boolean(writer, "asked", true);
    if (finding->shared)
        json_put_boolean(writer, "shared", true);
    json_put_string(writer, "fingerprint", finding->fingerprint);
}

void findings_put_unchecked(struct json_writer *writer, const char *key,
                            const struct findings *findings)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        if (!findings->unchecked[i])
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "rule", rule_table[i].id);
        json_put_string(writer, "missing", findings->unchecked[i]);
        json_close_object(writer);
    }
    json_close_array(writer);
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].tool);
        free(findings->items[i].subject);
        free(findings->items[i].message);
    }
    free(findings->items);
    *findings = (struct findings){ 0 };
}
