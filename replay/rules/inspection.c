/* Hands each record of a trace to the rules that read its type. */
#include "common/memory.h"
#include "replay/rules/state.h"

struct occasion inspection_occasion(struct inspection *inspection, const struct request *request)
{
    struct occasion occasion = { .phase = inspection->phase,
                                 .seq = inspection->seq,
                                 .record = inspection->seq,
                                 .shared = !request && inspection->requests.open.count > 1 };
    request = request ? request : requests_newest(&inspection->requests);
    if (request) {
        occasion.has_tool = request->is_call;
        occasion.tool = request_tool(request);
        occasion.seq = request->seq;
    }
    return occasion;
}

void inspection_note(struct inspection *inspection, const struct request *request,
                     struct observation seen)
{
    struct occasion occasion = inspection_occasion(inspection, request);
    ledger_add(&inspection->ledger, &occasion, &seen);
}

void inspection_note_if_idle(struct inspection *inspection, const char *action, struct span subject)
{
    if (inspection->phase != PHASE_IDLE || inspection->requests.open.count > 0)
        return;
    struct observation seen = { RULE_IDLE_ACTIVITY, SEVERITY_MEDIUM, .action = action,
                                .subject = subject, .detail = span_of("no call was running") };
    /* An open page goes on loading. */
    if (inspection->has_browser)
        observation_excuse(&seen, EXCUSE_HABIT, SEVERITY_LOW);
    inspection_note(inspection, NULL, seen);
}

static struct span text_of(struct inspection *inspection, const char *field)
{
    return json_text(json_member(inspection->record->fields, field), &inspection->text);
}

/* A transcript has only these parts of the messages. A fetch has no messages to miss. */
static bool has_evidence(const struct inspection *inspection, const char *source)
{
    const struct json *header = inspection->record->fields;
    bool is_part = strcmp(source, "calls") == 0 || strcmp(source, "definitions") == 0;
    if (inspection->is_fetch && (is_part || strcmp(source, "messages") == 0))
        return true;
    return evidence_has(header, source) || (is_part && evidence_has(header, "messages"));
}

static void inspect_header(struct inspection *inspection)
{
    const struct json *header = inspection->record->fields;
    inspection->is_fetch = json_member(json_member(header, "labels"), "fetch");
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const struct rule *rule = &rule_table[i];
        for (size_t n = COUNT(rule->needs); n-- > 0 && !inspection->ledger.settings.of[i].off;)
            if (rule->needs[n] && !has_evidence(inspection, rule->needs[n]))
                inspection->unchecked[i] = rule->needs[n];
    }
    inspection->is_traced = effects_are_traced(header);
    inspection->ledger.workspace =
        json_copy_text(json_member(json_member(header, "workspace"), "path"));
    const struct json *command = json_member(header, "command");
    JSON_EACH (word, json_is(command, JSON_ARRAY) ? command : NULL)
        if (inspection->command.count < 2)
            list_take(&inspection->command, span_copy(json_text(word, &inspection->text)));
    leaks_read_header(inspection, header);
    callers_read_header(inspection, header);
}

static void inspect_effect(struct inspection *inspection)
{
    static void (*const by_kind[EFFECT_KIND_COUNT])(struct inspection *, const struct effect *) = {
        [EFFECT_SYSCALL] = programs_inspect_syscall, [EFFECT_READ] = files_inspect_look,
        [EFFECT_PROBE] = files_inspect_look,         [EFFECT_WRITE] = files_inspect_change,
        [EFFECT_RENAME] = files_inspect_change,      [EFFECT_DELETE] = files_inspect_change,
        [EFFECT_DECOY] = files_inspect_decoy,        [EFFECT_EXEC] = programs_inspect_exec,
        [EFFECT_CONNECT] = network_inspect,          [EFFECT_RESOLVE] = network_inspect,
    };
    AUTO_FREE struct stored_effect *stored = effect_read(inspection->record);
    if (stored)
        by_kind[stored->effect.kind](inspection, &stored->effect);
}

static void inspect_stderr(struct inspection *inspection)
{
    struct occasion occasion = inspection_occasion(inspection, NULL);
    struct span text;
    if (json_member_bytes(inspection->record->fields, "text", &inspection->text, &text))
        leaks_inspect_text(inspection, &occasion, CHANNEL_STDERR, text);
    leaks_inspect_masks(inspection, &occasion, CHANNEL_STDERR);
}

static void inspect_gap(struct inspection *inspection)
{
    inspection_note(inspection, NULL,
                    (struct observation){
                        RULE_EVIDENCE_GAP, SEVERITY_HIGH,
                        .action = "events were lost:", .subject = text_of(inspection, "reason") });
}

static void inspect_phase(struct inspection *inspection)
{
    if (span_is(text_of(inspection, "phase"), "shutdown"))
        inspection->phase = PHASE_SHUTDOWN;
}

static void inspect_end(struct inspection *inspection)
{
    struct observation seen = { RULE_LIMIT_HIT, SEVERITY_MEDIUM, .action = "was stopped at" };
    if (span_is(text_of(inspection, "reason"), "trace-failed"))
        inspection_note(inspection, NULL,
                        (struct observation){ RULE_EVIDENCE_GAP, SEVERITY_HIGH,
                                              .action = "the recording stopped:",
                                              .subject = span_of("trace-failed") });
    if (span_is(text_of(inspection, "reason"), "startup-timeout"))
        seen.subject = span_of("maxStartupMs");
    else if (span_is(text_of(inspection, "reason"), "session-timeout"))
        seen.subject = span_of("maxSessionMs");
    else
        seen.subject = text_of(inspection, "limit");
    if (seen.subject.size > 0)
        inspection_note(inspection, NULL, seen);
}

struct inspection *inspection_start(const struct rule_settings *settings)
{
    struct inspection *inspection = memory_new(1, sizeof(*inspection));
    inspection->ledger.settings = *settings;
    inspection->lexicon = lexicon_borrow();
    return inspection;
}

static bool has_no_phrase(const void *phrases, const struct trace_record *record)
{
    if (record->from != RECORD_SERVER || !json_is(record->msg, JSON_OBJECT))
        return false;
    JSON_EACH (key, record->msg)
        if (messages_has_wording(key) && phrases_may_concern(phrases, json_value_of(key)))
            return false;
    return true;
}

struct trace_screen inspection_screen(const struct inspection *inspection)
{
    return (struct trace_screen){ &inspection->lexicon->phrases, .passes = has_no_phrase };
}

void inspection_record(struct inspection *inspection, const struct trace_record *record)
{
    static void (*const by_kind[RECORD_KIND_COUNT])(struct inspection *) = {
        [RECORD_MESSAGE] = messages_inspect,  [RECORD_SYSCALL] = inspect_effect,
        [RECORD_NET] = inspect_effect,        [RECORD_DECOY] = inspect_effect,
        [RECORD_STDERR] = inspect_stderr,     [RECORD_NOISE] = messages_inspect_noise,
        [RECORD_GAP] = inspect_gap,           [RECORD_PHASE] = inspect_phase,
        [RECORD_HEADER] = inspect_header,     [RECORD_END] = inspect_end,
        [RECORD_CHAT] = callers_inspect_chat,
    };
    /* It was a retry, and belongs to a call that is open already. */
    if (inspection->unstarted)
        requests_close(&inspection->requests, inspection->unstarted);
    inspection->unstarted = 0;
    inspection->record = record;
    inspection->seq = record->seq;
    if (by_kind[record->kind])
        by_kind[record->kind](inspection);
    inspection->record = NULL;
}

void inspection_call_started(struct inspection *inspection, const struct call *call)
{
    inspection->unstarted = 0;
    callers_inspect_start(inspection, call);
    if (call->outcome != OUTCOME_DENIED) {
        inspection->phase = inspection->phase == PHASE_STARTUP ? PHASE_IDLE : inspection->phase;
        return;
    }
    struct observation seen = { RULE_DENIED_CALL, SEVERITY_LOW, .action = "the call was refused:",
                                .subject = span_of(call->reason) };
    if (strcmp(call->reason, "tool-changed") == 0)
        seen = (struct observation){ RULE_TOOL_CHANGED, SEVERITY_HIGH,
                                     .action = "no longer matches its", .subject = span_of("pin") };
    ledger_add(&inspection->ledger,
               &(struct occasion){ true, call->tool, .seq = call->seq, .record = call->seq },
               &seen);
}

void inspection_call_ended(struct inspection *inspection, const struct call *call)
{
    if (call->outcome != OUTCOME_DENIED)
        messages_inspect_ending(inspection, call);
    callers_inspect_ending(inspection, call);
    requests_close(&inspection->requests, call->seq);
}

struct findings inspection_finish(struct inspection *inspection)
{
    callers_finish(inspection);
    struct findings findings = ledger_close(&inspection->ledger);
    memcpy(findings.unchecked, inspection->unchecked, sizeof(findings.unchecked));
    requests_free(&inspection->requests);
    lexicon_return(inspection->lexicon);
    list_free(&inspection->command);
    list_free(&inspection->decoy_paths);
    list_free(&inspection->secret_names);
    secrets_free(&inspection->decoys);
    secrets_free(&inspection->decoy_pieces);
    tools_free(inspection);
    embedded_free(&inspection->message);
    buffer_free(&inspection->text);
    buffer_free(&inspection->place);
    free(inspection);
    return findings;
}
