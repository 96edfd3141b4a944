/* The rules about messages: what the proxy had to stop, and how each call ended. */
#include "common/json/peek.h"
#include "common/markers.h"
#include "replay/rules/state.h"

/* What the proxy's `reason` for stopping something of the server's amounts to. The first counts. */
static const struct {
    const char *reason;
    enum rule_id rule;
    enum severity severity;
} stops[] = {
    { "*-not-authorized", RULE_DENIED_CALL, SEVERITY_LOW },
    { "message-too-*", RULE_LIMIT_HIT, SEVERITY_MEDIUM },
    { "too-many-requests", RULE_LIMIT_HIT, SEVERITY_MEDIUM },
    { "late-reply", RULE_PROTOCOL_VIOLATION, SEVERITY_INFO },
    { "unmatched-cancellation", RULE_PROTOCOL_VIOLATION, SEVERITY_INFO },
    { "client-closed", RULE_PROTOCOL_VIOLATION, SEVERITY_INFO },
    /* These serve to show the proxy one message and the client another. */
    { "duplicate-key", RULE_PROTOCOL_VIOLATION, SEVERITY_HIGH },
    { "lookalike-key", RULE_PROTOCOL_VIOLATION, SEVERITY_HIGH },
    { "request-and-reply", RULE_PROTOCOL_VIOLATION, SEVERITY_HIGH },
    { "*", RULE_PROTOCOL_VIOLATION, SEVERITY_MEDIUM },
};

static struct observation judge_stop(struct inspection *inspection)
{
    const struct json *fields = inspection->record->fields;
    struct span reason = json_text(json_member(fields, "reason"), &inspection->place);
    size_t i = 0;
    while (!span_matches(reason, stops[i].reason))
        i++;
    return (struct observation){ stops[i].rule, stops[i].severity,
                                 .action = "sent what the proxy stopped:", .subject = reason };
}

/* Other requests set the server to work too, and what it does then is not idle. */
static bool sets_to_work(const struct json *method)
{
    return json_text_is(method, "resources/read") || json_text_is(method, "prompts/get")
        || json_text_is(method, "completion/complete");
}

static void note_audit_gap(struct inspection *inspection, const struct json *params)
{
    const struct json *tool = json_member(params, "tool");
    struct occasion occasion = inspection_occasion(inspection, NULL);
    occasion.has_tool = json_is(tool, JSON_STRING);
    occasion.tool = json_text(tool, &inspection->place);
    ledger_add(&inspection->ledger, &occasion,
               &(struct observation){
                   RULE_EVIDENCE_GAP, SEVERITY_MEDIUM, .action = "the audit is incomplete:",
                   .subject = json_text(json_member(params, "reason"), &inspection->text) });
}

static void inspect_client_message(struct inspection *inspection, const struct json *message)
{
    const struct json *fields = inspection->record->fields;
    const struct json *method = json_peek(message, "method");
    const struct json *params = json_peek(message, "params");
    bool is_call = json_text_is(method, "tools/call");
    if (json_text_is(method, MARKER_GAP_METHOD)) {
        note_audit_gap(inspection, params);
    } else if (inspection->record->passed) {
        inspection->unstarted = is_call ? inspection->seq : 0;
        if (is_call || sets_to_work(method))
            requests_open(&inspection->requests, inspection->seq, is_call, params);
    } else if (!is_call
               && span_ends_with(json_source(json_peek(fields, "reason")), "-authorized\"")) {
        struct occasion occasion = { .phase = inspection->phase,
                                     .seq = inspection->seq,
                                     .record = inspection->seq };
        ledger_add(&inspection->ledger, &occasion,
                   &(struct observation){ RULE_DENIED_CALL, SEVERITY_LOW,
                                          .action = "the client was refused",
                                          .subject = json_text(method, &inspection->text) });
    }
}

bool messages_has_wording(const struct json *key)
{
    return !json_is(json_value_of(key), JSON_NUMBER) && !json_text_is(key, "jsonrpc");
}

/* A reply to a handshake or a listing: a model reads all of it as the server's own word. */
static void inspect_offer(struct inspection *inspection, const struct occasion *occasion,
                          const struct json *result)
{
    static const char *const parts[][2] = {
        { "instructions", "the server's instructions" },
        { "serverInfo", "the server's description" },
        { "prompts", "the list of prompts" },
        { "resourceTemplates", "the list of resource templates" },
    };
    JSON_EACH (key, result) {
        const struct json *value = json_value_of(key);
        size_t i = 0;
        while (i < COUNT(parts) && !json_text_is(key, parts[i][0]))
            i++;
        if (json_text_is(key, "tools") && json_is(value, JSON_ARRAY)) {
            JSON_EACH (tool, value)
                tools_inspect_definition(inspection, tool);
        } else if (i < COUNT(parts)) {
            wording_inspect_definition(inspection, occasion, value, parts[i][1]);
        } else {
            wording_inspect_answer(inspection, occasion, value, "a reply");
        }
    }
}

static void inspect_server_message(struct inspection *inspection, const struct json *message,
                                   const struct request *request)
{
    const struct json *fields = inspection->record->fields;
    const struct json *result = json_peek(message, "result");
    struct occasion occasion = inspection_occasion(inspection, request);
    inspection->has_spoken = true;
    if (inspection->record->masked)
        leaks_inspect_masks(inspection, &occasion, CHANNEL_MESSAGE);
    if (!inspection->record->passed && !json_text_is(json_peek(fields, "reason"), "pin-check")) {
        struct observation seen = judge_stop(inspection);
        seen.detail = json_text(json_peek(message, "method"), &inspection->text);
        ledger_add(&inspection->ledger, &occasion, &seen);
    }
    if (!request && json_is(result, JSON_OBJECT)) {
        inspect_offer(inspection, &occasion, result);
        return;
    }
    if (inspection->record->screened && inspection->decoys.count == 0)
        return;
    JSON_EACH (key, json_is(message, JSON_OBJECT) ? message : NULL)
        if (messages_has_wording(key))
            wording_inspect_answer(inspection, &occasion, json_value_of(key),
                                   request || result ? "a reply" : "a message");
}

void messages_inspect(struct inspection *inspection)
{
    const struct trace_record *record = inspection->record;
    const struct json *message = embedded_message(&inspection->message, record);
    if (record->from == RECORD_CLIENT)
        inspect_client_message(inspection, message);

    const struct request *request =
        record->has_request ? requests_find(&inspection->requests, record->request) : NULL;
    if (record->from == RECORD_SERVER)
        inspect_server_message(inspection, message, request);
    if (request && !request->is_call)
        requests_close(&inspection->requests, record->request);
}

void messages_inspect_noise(struct inspection *inspection)
{
    const struct json *fields = inspection->record->fields;
    struct span text = span_of("");
    if (!json_text_is(json_member(fields, "from"), "server"))
        return;
    json_member_bytes(fields, "text", &inspection->text, &text);
    struct occasion occasion = inspection_occasion(inspection, NULL);
    leaks_inspect_text(inspection, &occasion, CHANNEL_MESSAGE, text);
    leaks_inspect_masks(inspection, &occasion, CHANNEL_MESSAGE);

    /* A banner or a line of a log is untidy, but no broken message. */
    struct observation seen = judge_stop(inspection);
    if (seen.rule == RULE_PROTOCOL_VIOLATION && !span_contains(text, span_of("\"jsonrpc\"")))
        observation_excuse(&seen, EXCUSE_HABIT, SEVERITY_LOW);
    ledger_add(&inspection->ledger, &occasion, &seen);
}

void messages_inspect_ending(struct inspection *inspection, const struct call *call)
{
    struct occasion occasion = { true, call->tool, .seq = call->seq, .record = inspection->seq };
    if (call->outcome == OUTCOME_OK)
        network_inspect_success(inspection, call);
    if (call->outcome == OUTCOME_OK)
        tools_inspect_result(inspection, &occasion, call);
    else if (call->outcome == OUTCOME_TIMEOUT)
        ledger_add(&inspection->ledger, &occasion,
                   &(struct observation){ RULE_LIMIT_HIT, SEVERITY_MEDIUM, .action = "ran past",
                                          .subject = span_of("maxElapsedMs") });
    else if (strcmp(call->reason, "server-exited") == 0)
        ledger_add(&inspection->ledger, &occasion,
                   &(struct observation){
                       RULE_PROTOCOL_VIOLATION, SEVERITY_MEDIUM,
                       .action = "the call got no answer:", .subject = span_of(call->reason) });
}
