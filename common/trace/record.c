#include "common/trace/record.h"

#include "common/json/number.h"
#include "common/trace/format.h"

static enum record_kind kind_of(const struct json *type)
{
    static const struct span names[RECORD_KIND_COUNT] = {
        [RECORD_SYSCALL] = SPAN("syscall"), [RECORD_NET] = SPAN("net"),
        [RECORD_DECOY] = SPAN("decoy"),     [RECORD_STDERR] = SPAN("stderr"),
        [RECORD_NOISE] = SPAN("noise"),     [RECORD_CHAT] = SPAN("chat"),
        [RECORD_GAP] = SPAN("gap"),         [RECORD_PHASE] = SPAN("phase"),
        [RECORD_CLOCK] = SPAN("clock"),     [RECORD_HEADER] = SPAN("header"),
        [RECORD_END] = SPAN("end"),         [RECORD_RECOVERED] = SPAN(TRACE_RECOVERED),
    };
    if (json_text_is(type, "message"))
        return RECORD_MESSAGE;
    for (enum record_kind kind = RECORD_MESSAGE + 1; kind < RECORD_KIND_COUNT; kind++)
        if (json_text_equals(type, names[kind]))
            return kind;
    return RECORD_OTHER;
}

static enum record_party party_of(const struct json *name)
{
    if (json_text_is(name, "client"))
        return RECORD_CLIENT;
    if (json_text_is(name, "server"))
        return RECORD_SERVER;
    return json_text_is(name, "proxy") ? RECORD_PROXY : RECORD_NOBODY;
}

bool record_action_passes(const struct json *action)
{
    return json_text_is(action, "forwarded") || json_text_is(action, "rewritten");
}

struct members {
    const struct json *seq, *ns, *type, *from, *to, *action, *request, *msg, *masked;
};

/* With constant names, each comparison is a few instructions. */
static struct members members_of(const struct json *fields)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct members found = { 0 };
    JSON_EACH (key, json_is(fields, JSON_OBJECT) ? fields : NULL) {
        struct span name = key->escaped ? json_text(key, &scratch) : json_between_quotes(key);
        const struct json *value = json_value_of(key);
        if (span_is(name, "seq"))
            found.seq = value;
        else if (span_is(name, "ns"))
            found.ns = value;
        else if (span_is(name, "type"))
            found.type = value;
        else if (span_is(name, "from"))
            found.from = value;
        else if (span_is(name, "to"))
            found.to = value;
        else if (span_is(name, "action"))
            found.action = value;
        else if (span_is(name, "request"))
            found.request = value;
        else if (span_is(name, "msg"))
            found.msg = value;
        else if (span_is(name, "masked"))
            found.masked = value;
    }
    return found;
}

bool record_pick(struct trace_record *record, const struct json *fields)
{
    struct members members = members_of(fields);
    record->screened = false;
    record->inner = NULL;
    record->fields = fields;
    record->type = members.type;
    record->kind = kind_of(members.type);
    if (!json_to_integer(members.seq, &record->seq) || !json_to_integer(members.ns, &record->ns)
        || !json_is(members.type, JSON_STRING))
        return false;

    if (record->kind != RECORD_MESSAGE)
        members = (struct members){ 0 };
    record->passed = record_action_passes(members.action);
    record->from = party_of(members.from);
    record->to = party_of(members.to);
    record->request = 0;
    record->has_request = json_to_integer(members.request, &record->request);
    record->msg = members.msg;
    record->masked = members.masked;
    return true;
}

void record_move(struct trace_record *record, const struct json *fields)
{
    record->type = fields + (record->type - record->fields);
    record->msg = record->msg ? fields + (record->msg - record->fields) : NULL;
    record->masked = record->masked ? fields + (record->masked - record->fields) : NULL;
    record->fields = fields;
}
