#include "replay/oracle/loans.h"

#include "common/json/peek.h"
#include "replay/calls/tidy.h"

static const struct json *if_tidy(const struct json *value)
{
    return value && value_is_tidy(value) ? value : NULL;
}

const struct json *loan_of_inputs(struct subject_field *field, const struct call *call)
{
    (void)field;
    return call->parsed_arguments;
}

const struct json *loan_of_effects(struct subject_field *field, const struct call *call)
{
    static const struct json none = { .data = "[]", .size = 2, .extent = 1, .type = JSON_ARRAY };
    (void)field;
    return call->effects.count == 0 ? &none : NULL;
}

const struct json *loan_of_body(struct subject_field *field, const struct call *call)
{
    const struct json *structured =
        json_peek(json_peek(call->reply, "result"), "structuredContent");
    if (structured)
        return call->reply_is_strict ? if_tidy(structured) : NULL;
    if (call->parsed_text)
        return if_tidy(call->parsed_text);
    const struct json *text = answer_only_text(call->reply);
    return text ? if_tidy(json_parse(&field->reader, json_text(text, &field->text)) ?: text) : NULL;
}

const struct json *loan_of_text(struct subject_field *field, const struct call *call)
{
    (void)field;
    return if_tidy(answer_only_text(call->reply));
}

const struct json *loan_of_response(struct subject_field *field, const struct call *call)
{
    (void)field;
    return call->reply_is_strict ? if_tidy(call->reply) : NULL;
}
