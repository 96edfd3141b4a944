#include "replay/oracle/subject.h"

#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/calls/masked.h"
#include "replay/oracle/loans.h"

static const char *always_known(const struct call *call, struct coverage coverage)
{
    (void)call, (void)coverage;
    return NULL;
}

static const char *end_doubt(const struct call *call, struct coverage coverage)
{
    if (call->abandoned)
        return "too many calls were open to follow this one to its end";
    if (call->outcome == OUTCOME_UNANSWERED && !coverage.whole)
        return "the trace stops before the call ends";
    return NULL;
}

static const char *outcome_doubt(const struct call *call, struct coverage coverage)
{
    bool from_reply = call->outcome == OUTCOME_OK || call->outcome == OUTCOME_ERROR;
    if (from_reply && masked_covers(call->reply_masked, span_of("/result/isError")))
        return SUBJECT_MASKED;
    return end_doubt(call, coverage);
}

static const char *elapsed_doubt(const struct call *call, struct coverage coverage)
{
    (void)coverage;
    if (call->imported)
        return "an imported trace has no times";
    return call->elapsed_ns < 0 ? "the call's end was not seen" : NULL;
}

static const char *effects_doubt(const struct call *call, struct coverage coverage)
{
    if (!coverage.effects)
        return call->imported ? "an imported trace has no effects"
                              : "the trace was recorded without a tracer";
    if (call->effects.gaps > 0)
        return "events were lost during the call";
    if (call->effects.omitted > 0 || call->effects.spool)
        return "the call has more effects than the reader keeps";
    if (call->outcome == OUTCOME_TIMEOUT || call->outcome == OUTCOME_CANCELLED)
        return "the server may have gone on working after the call was given up";
    return end_doubt(call, coverage);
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
    AUTO(effect_batch_free) struct effect_batch batch = { .of = &call->effects };
    effect_batch_next(&batch);
    effect_batch_merge(&batch);
    json_open_array(writer, NULL);
    for (size_t i = 0; i < batch.count; i++)
        effect_put(writer, &batch.items[i]);
    json_close_array(writer);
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

/*
 * Notes the masked places of a message that bear on a field made from its part at `root`.
 * `same_shape` says that a pointer into that part is one into the field.
 */
static void add_places(struct subject_field *field, const struct json *list, const char *root,
                       bool same_shape)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (entry, json_is(list, JSON_ARRAY) ? list : NULL) {
        struct span place;
        if (!masked_place(entry, &scratch, &place))
            continue;
        bool inside = pointer_within(place, span_of(root));
        if (inside && same_shape && json_pointer_is_valid(place) && !span_has(place, '\0'))
            list_take(&field->masked, span_copy(span_skip(place, strlen(root))));
        else if (inside || pointer_within(span_of(root), place))
            list_add(&field->masked, "");
    }
}

static void add_request_places(struct subject_field *field, const struct call *call,
                               const char *root)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    add_places(field, call_masked(call, &reader), root, true);
}

static void tool_masked(struct subject_field *field, const struct call *call)
{
    add_request_places(field, call, "/params/name");
}

static void inputs_masked(struct subject_field *field, const struct call *call)
{
    add_request_places(field, call, "/params/arguments");
}

/* An effect's kind, ruling and result are never masked. Any of its texts may be. */
static void effects_masked(struct subject_field *field, const struct call *call)
{
    static const char *const texts[] = { "target",       "targetBase64", "source",
                                         "sourceBase64", "via",          "viaBase64",
                                         "argv",         "tried",        "name" };
    (void)call;
    size_t index = 0;
    JSON_EACH (effect, field->value) {
        bool masked = json_member(effect, "masked");
        for (size_t i = 0; masked && i < COUNT(texts); i++)
            if (json_member(effect, texts[i]))
                list_take(&field->masked, string_format("/%zu/%s", index, texts[i]));
        if (json_member(effect, "truncated"))
            list_take(&field->masked, string_format("/%zu/argv", index));
        index++;
    }
}

static void text_masked(struct subject_field *field, const struct call *call)
{
    add_places(field, call->reply_masked, "/result/content", false);
}

static void body_masked(struct subject_field *field, const struct call *call)
{
    if (json_member(json_member(call->reply, "result"), "structuredContent")) {
        add_places(field, call->reply_masked, "/result/structuredContent", true);
        return;
    }
    text_masked(field, call);
    add_places(field, call->reply_masked, "/error", true);
}

static void response_masked(struct subject_field *field, const struct call *call)
{
    add_places(field, call->reply_masked, "", true);
}

static const struct {
    const char *name;
    const char *(*doubt)(const struct call *call, struct coverage coverage);
    void (*put)(struct json_writer *writer, const struct call *call);
    void (*find_masked)(struct subject_field *field, const struct call *call);
    const struct json *(*lend)(struct subject_field *field, const struct call *call);
} fields[FIELD_COUNT] = {
    { "tool", always_known, put_tool, tool_masked, NULL },
    { "call-inputs", always_known, put_inputs, inputs_masked, loan_of_inputs },
    { "outcome", outcome_doubt, put_outcome, NULL, NULL },
    { "elapsed-ms", elapsed_doubt, put_elapsed, NULL, NULL },
    { "effects", effects_doubt, put_effects, effects_masked, loan_of_effects },
    { "response-body", reply_doubt, put_body, body_masked, loan_of_body },
    { "response-text", reply_doubt, put_text, text_masked, loan_of_text },
    { "response", reply_doubt, put_response, response_masked, loan_of_response },
};

const char *subject_field_name(enum field field)
{
    return fields[field].name;
}

enum field subject_field_named(struct span name)
{
    enum field field = 0;
    while (field < FIELD_COUNT && !span_is(name, fields[field].name))
        field++;
    return field;
}

static void fill(struct subject_field *field, enum field which, const struct call *call)
{
    buffer_clear(&field->text);
    fields[which].put(&(struct json_writer){ .out = &field->text }, call);
    field->value = json_parse(&field->reader, buffer_span(&field->text));
    if (!field->value && field->text.size > 0)
        field->unknown = "the value has duplicate keys, or is too deep or too large to judge";
}

void subject_append_pointer(struct buffer *out, const struct subject *call, enum field field)
{
    if (call->step_id) {
        buffer_append_string(out, "/interactions");
        json_pointer_append(out, span_of(call->step_id));
    } else {
        buffer_format(out, "/calls/%zu", call->number);
    }
    if (field != FIELD_COUNT)
        buffer_format(out, "/%s", subject_field_name(field));
}

bool subject_tool_is_masked(const struct call *call)
{
    if (call->masked.size == 0)
        return false;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    return masked_touches(call_masked(call, &reader), span_of("/params/name"));
}

static void take(struct subject *subject, const struct call *call, unsigned wanted,
                 struct coverage coverage, bool borrows)
{
    bool may_have_masks = call->masked.size > 0 || call->reply_masked || call->effects.count > 0;
    subject->seq = call->seq;
    subject->outcome = call->outcome;
    subject->server_ended = strcmp(call->reason, "server-exited") == 0;
    subject->elapsed_ns = call->elapsed_ns;
    subject->coverage = coverage;
    subject->tool_masked = subject_tool_is_masked(call);
    buffer_clear(&subject->tool);
    buffer_append(&subject->tool, call->tool);
    for (enum field i = 0; i < FIELD_COUNT; i++) {
        struct subject_field *field = &subject->fields[i];
        field->value = NULL;
        if (field->masked.count > 0)
            list_free(&field->masked);
        field->unknown = fields[i].doubt(call, coverage);
        if (field->unknown || !(wanted & 1U << i))
            continue;
        field->value = borrows && fields[i].lend ? fields[i].lend(field, call) : NULL;
        if (!field->value)
            fill(field, i, call);
        if (may_have_masks && fields[i].find_masked)
            fields[i].find_masked(field, call);
    }
}

void subject_capture(struct subject *subject, const struct call *call, unsigned wanted,
                     struct coverage coverage)
{
    take(subject, call, wanted, coverage, false);
}

void subject_borrow(struct subject *subject, const struct call *call, unsigned wanted,
                    struct coverage coverage)
{
    take(subject, call, wanted, coverage, true);
}

void subject_reanswer(struct subject *copy, const struct subject *original,
                      const struct json *reply, unsigned wanted)
{
    struct call call = { .reply = reply,
                         .outcome = answer_is_error(reply) ? OUTCOME_ERROR : OUTCOME_OK };
    struct subject own = *copy;
    *copy = *original;
    copy->outcome = call.outcome;
    copy->tool = own.tool;
    buffer_clear(&copy->tool);
    buffer_append(&copy->tool, buffer_span(&original->tool));
    for (enum field i = 0; i < FIELD_COUNT; i++) {
        const struct subject_field *source = &original->fields[i];
        struct subject_field *field = &copy->fields[i];
        *field = own.fields[i];
        field->value = source->value;
        field->unknown = source->unknown;
        list_free(&field->masked);
        for (size_t j = 0; j < source->masked.count; j++)
            list_add(&field->masked, source->masked.items[j]);
        if (!field->unknown && (wanted & 1U << i) && (i == FIELD_OUTCOME || i >= FIELD_BODY))
            fill(field, i, &call);
    }
}

size_t subject_size(const struct subject *subject)
{
    size_t size = sizeof(*subject) + subject->tool.capacity;
    for (enum field i = 0; i < FIELD_COUNT; i++)
        size += subject->fields[i].text.capacity
            + subject->fields[i].reader.capacity * sizeof(struct json);
    return size;
}

/* `rest` leads from the value to a masked place inside it. */
static bool is_among(const struct json *value, struct span rest, const struct json *members)
{
    AUTO(buffer_free) struct buffer step = { 0 };
    if (json_is(value, JSON_ARRAY))
        json_pointer_step(&rest, &step);
    return !json_pointer_step(&rest, &step) || json_member_named(members, buffer_span(&step));
}

bool subject_is_masked(const struct subject_field *field, struct span pointer,
                       const struct json *members)
{
    const struct json *value = members ? json_at(field->value, pointer) : NULL;
    for (size_t i = 0; i < field->masked.count; i++) {
        struct span place = span_of(field->masked.items[i]);
        if (pointer_within(pointer, place)
            || (pointer_within(place, pointer)
                && (!members || is_among(value, span_skip(place, pointer.size), members))))
            return true;
    }
    return false;
}

void subject_free(struct subject *subject)
{
    buffer_free(&subject->tool);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        buffer_free(&subject->fields[i].text);
        list_free(&subject->fields[i].masked);
        json_reader_free(&subject->fields[i].reader);
    }
}
