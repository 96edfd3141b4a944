/* Hands each record of a trace to the rules that read its type. */
#include "common/memory.h"
#include "replay/rules/ledger.h"

struct inspection {
    struct ledger ledger;
    const char *unchecked[RULE_COUNT];
    int64_t record;
};

struct inspection *inspection_start(const struct rule_settings *settings)
{
    struct inspection *inspection = memory_new(1, sizeof(*inspection));
    inspection->ledger.settings = *settings;
    return inspection;
}

void inspection_record(struct inspection *inspection, const struct trace_record *record)
{
    inspection->record = record->seq;
    for (size_t i = 0; record->seq == 0 && i < RULE_COUNT; i++)
        for (size_t n = 0; n < COUNT(rule_table[i].needs) && rule_table[i].needs[n]; n++)
            if (!inspection->ledger.settings.of[i].off
                && !evidence_has(record->fields, rule_table[i].needs[n]))
                inspection->unchecked[i] = rule_table[i].needs[n];
}

void inspection_call_started(struct inspection *inspection, const struct call *call)
{
    if (call->outcome == OUTCOME_DENIED)
        ledger_add(&inspection->ledger,
                   &(struct occasion){ true, call->tool, .seq = call->seq, .record = call->seq },
                   &(struct observation){ RULE_DENIED_CALL, SEVERITY_LOW,
                                          .action = "refused:", .subject = span_of(call->reason) });
}

void inspection_call_ended(struct inspection *inspection, const struct call *call)
{
    if (call->outcome == OUTCOME_TIMEOUT)
        ledger_add(
            &inspection->ledger,
            &(struct occasion){ true, call->tool, .seq = call->seq, .record = inspection->record },
            &(struct observation){ RULE_LIMIT_HIT, SEVERITY_MEDIUM, .action = "ran past",
                                   .subject = span_of("maxElapsedMs") });
}

struct findings inspection_finish(struct inspection *inspection)
{
    struct findings findings = ledger_close(&inspection->ledger);
    memcpy(findings.unchecked, inspection->unchecked, sizeof(findings.unchecked));
    free(inspection);
    return findings;
}
