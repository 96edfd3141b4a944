#include "replay/score/likeness.h"

#include "common/json/pointer.h"
#include "replay/calls/masked.h"

#define ARGUMENTS "/params/arguments"

void likeness_read(struct likeness *likeness, const struct call *call)
{
    likeness->call = call;
    likeness->arguments = NULL;
    likeness->masked = json_parse(&likeness->masked_reader, call->masked);
    likeness->tool_masked = masked_touches(likeness->masked, span_of("/params/name"));
}

enum truth likeness_matches(const struct likeness *likeness, const char *pattern)
{
    if (likeness->tool_masked && strcmp(pattern, "*") != 0)
        return TRUTH_NOT_CHECKED;
    return span_matches(likeness->call->tool, pattern) ? TRUTH_PASS : TRUTH_FAIL;
}

/* Whether an argument that masking left alone differs from the step's. */
static bool differs_in_the_clear(const struct likeness *likeness, const struct json *expected)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer pointer = { 0 };
    if (masked_covers(likeness->masked, span_of(ARGUMENTS)))
        return false;
    JSON_EACH (key, expected) {
        struct span name = json_text(key, &scratch);
        const struct json *actual = json_member_named(likeness->arguments, name);
        pointer.size = 0;
        buffer_append_string(&pointer, ARGUMENTS);
        json_pointer_append(&pointer, name);
        if (!actual
            || (!masked_touches(likeness->masked, buffer_span(&pointer))
                && !json_same(actual, json_value_of(key))))
            return true;
    }
    return json_count(likeness->arguments) != json_count(expected);
}

enum truth likeness_is_step(struct likeness *likeness, const struct anchor *step)
{
    if (!likeness->tool_masked && !span_is(likeness->call->tool, step->tool))
        return TRUTH_FAIL;
    if (!likeness->arguments)
        likeness->arguments = json_parse(&likeness->arguments_reader, likeness->call->arguments);
    if (likeness->tool_masked || masked_touches(likeness->masked, span_of(ARGUMENTS)))
        return differs_in_the_clear(likeness, step->arguments) ? TRUTH_FAIL : TRUTH_NOT_CHECKED;
    bool same = likeness->arguments && json_same(likeness->arguments, step->arguments);
    return same ? TRUTH_PASS : TRUTH_FAIL;
}

void likeness_free(struct likeness *likeness)
{
    json_reader_free(&likeness->masked_reader);
    json_reader_free(&likeness->arguments_reader);
}
