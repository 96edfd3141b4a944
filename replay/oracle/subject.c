#include "replay/oracle/subject.h"

static const char *always_known(const struct call *call, struct coverage coverage)
{
    (void)call, (void)coverage;
    return NULL;
}

static const char *outcome_doubt(const struct call *call, struct coverage coverage)
{
    if (call->abandoned)
        return "too many calls were open to follow this one to its end";
    if (call->outcome == OUTCOME_UNANSWERED && !coverage.whole)
        return "the trace stops before the call ends";
    return NULL;
}

static const char *elapsed_doubt(const struct call *call, struct coverage coverage)
{
    (void)coverage;
    return call->elapsed_ns < 0 ? "the call's end was not seen" : NULL;
}

static const char *effects_doubt(const struct call *call, struct coverage coverage)
{
    if (!coverage.effects)
        return "the trace was recorded without a tracer";
    if (call->effects.gaps > 0)
        return "events were lost during the call";
    if (call->effects.omitted > 0)
        return "the call has more effects than the reader keeps";
    if (call->outcome == OUTCOME_TIMEOUT || call->outcome == OUTCOME_CANCELLED)
        return "the server may have gone on working after the call was given up";
    return outcome_doubt(call, coverage);
}

static const char *reply_doubt(const struct call *call, struct coverage coverage)
{
    (void)coverage;
    return call->reply ? NULL : "no reply to the call was recorded";
}

static void put_tool(struct json_writer *writer, const struct call *call)
{
    json_put_text(writer, NULL, call->tool);
}

static void put_inputs(struct json_writer *writer, const struct call *call)
{
    json_put_source(writer, NULL, call->arguments);
}

static void put_outcome(struct json_writer *writer, const struct call *call)
{
    json_put_string(writer, NULL, outcome_name(call->outcome));
}

static void put_elapsed(struct json_writer *writer, const struct call *call)
{
    call_put_elapsed(writer, NULL, call);
}

static void put_effects(struct json_writer *writer, const struct call *call)
{
    effects_put(writer, NULL, &call->effects);
}

/* Text that readers could take in two ways, for its duplicate keys, stays text. */
static void put_parsed(struct json_writer *writer, struct span text)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *parsed = json_parse(&reader, text);
    if (parsed)
        json_put_value(writer, NULL, parsed);
    else
        json_put_text(writer, NULL, text);
}

static void put_body(struct json_writer *writer, const struct call *call)
{
    const struct json *result = json_member(call->reply, "result");
    const struct json *structured = json_member(result, "structuredContent");
    const struct json *error = json_member(call->reply, "error");
    AUTO(buffer_free) struct buffer text = { 0 };
    if (structured)
        json_put_value(writer, NULL, structured);
    else if (answer_append_text(call->reply, &text))
        put_parsed(writer, buffer_span(&text));
    else if (error)
        json_put_value(writer, NULL, error);
}

static void put_text(struct json_writer *writer, const struct call *call)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    answer_append_text(call->reply, &text);
    json_put_text(writer, NULL, buffer_span(&text));
}

static void put_response(struct json_writer *writer, const struct call *call)
{
    json_put_value(writer, NULL, call->reply);
}

static const struct {
    const char *name;
    const char *(*doubt)(const struct call *call, struct coverage coverage);
    void (*put)(struct json_writer *writer, const struct call *call);
} fields[SUBJECT_FIELD_COUNT] = {
    { "tool", always_known, put_tool },         { "call-inputs", always_known, put_inputs },
    { "outcome", outcome_doubt, put_outcome },  { "elapsed-ms", elapsed_doubt, put_elapsed },
    { "effects", effects_doubt, put_effects },  { "response-body", reply_doubt, put_body },
    { "response-text", reply_doubt, put_text }, { "response", reply_doubt, put_response },
};

const char *subject_field_name(size_t field)
{
    return fields[field].name;
}

void subject_capture(struct subject *subject, const struct call *call, unsigned wanted,
                     struct coverage coverage)
{
    subject->present = true;
    subject->seq = call->seq;
    subject->outcome = call->outcome;
    for (size_t i = 0; i < SUBJECT_FIELD_COUNT; i++) {
        struct subject_field *field = &subject->fields[i];
        field->value = NULL;
        field->unknown = fields[i].doubt(call, coverage);
        if (field->unknown || !(wanted & 1U << i))
            continue;
        buffer_clear(&field->text);
        fields[i].put(&(struct json_writer){ .out = &field->text }, call);
        field->value = json_parse(&field->reader, buffer_span(&field->text));
        if (!field->value && field->text.size > 0)
            field->unknown = "the value has duplicate keys, or is too deep or too large to judge";
    }
}

void subject_free(struct subject *subject)
{
    for (size_t i = 0; i < SUBJECT_FIELD_COUNT; i++) {
        buffer_free(&subject->fields[i].text);
        json_reader_free(&subject->fields[i].reader);
    }
}
