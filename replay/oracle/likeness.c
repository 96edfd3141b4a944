#include "replay/oracle/likeness.h"

#include "common/json/pointer.h"
#include "common/schema/schema.h"
#include "replay/calls/masked.h"

#define ARGUMENTS "/params/arguments"

enum truth likeness_matches(struct span tool, bool tool_masked, const char *pattern)
{
    if (tool_masked && strcmp(pattern, "*") != 0)
        return TRUTH_NOT_CHECKED;
    return span_matches(tool, pattern) ? TRUTH_PASS : TRUTH_FAIL;
}

void likeness_read(struct likeness *likeness, const struct call *call)
{
    likeness->call = call;
    likeness->arguments = NULL;
    likeness->masked = call_masked(call, &likeness->masked_reader);
    likeness->tool_masked = masked_touches(likeness->masked, span_of("/params/name"));
}

/* Where the trace lists no usable schema, any value will do for a matcher. */
static bool fits_matcher(const struct likeness *likeness, const struct transcript *transcript,
                         bool must_be_valid)
{
    const struct json *tool =
        toolbox_find(&transcript->toolbox, transcript->traces, likeness->call->tool);
    const struct json *source = json_member(tool, "inputSchema");
    struct schema_defect defect;
    struct schema_failure failure;
    struct schema *schema =
        source ? schema_compile(source, (struct schema_options){ 0 }, &defect) : NULL;
    bool fits = !schema
        || schema_check(schema, likeness->arguments, &failure)
            != (must_be_valid ? SCHEMA_INVALID : SCHEMA_VALID);
    schema_free(schema);
    return fits;
}

static enum truth judge_argument(const struct likeness *likeness,
                                 const struct transcript *transcript, const struct binding *binding)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(binding->name, &scratch);
    const struct json *actual = json_member_named(likeness->arguments, name);
    if (!actual)
        return TRUTH_FAIL;
    if (binding->kind == BINDING_ANY || binding->kind == BINDING_TYPE_VIOLATING)
        return TRUTH_PASS;

    AUTO(buffer_free) struct buffer pointer = { 0 };
    if (likeness->masked) {
        buffer_append_string(&pointer, ARGUMENTS);
        json_pointer_append(&pointer, name);
        if (masked_touches(likeness->masked, buffer_span(&pointer)))
            return TRUTH_NOT_CHECKED;
    }
    struct sighting wanted = { .value = binding->value };
    if (binding->kind == BINDING_CAPTURED)
        wanted =
            reference_follow(&binding->captured, &(struct scene){ .transcript = transcript }, NULL);
    if (wanted.subject && wanted.unknown)
        return TRUTH_NOT_CHECKED;
    return wanted.value && json_same(actual, wanted.value) ? TRUTH_PASS : TRUTH_FAIL;
}

static bool has_binding(const struct step *step, enum binding_kind kind)
{
    for (size_t i = 0; i < step->binding_count; i++)
        if (step->bindings[i].kind == kind)
            return true;
    return false;
}

enum truth likeness_is_step(struct likeness *likeness, const struct transcript *transcript,
                            size_t index)
{
    const struct step *step = &transcript->steps->items[index];
    if (!likeness->tool_masked && !span_is(likeness->call->tool, step->tool))
        return TRUTH_FAIL;
    if (masked_covers(likeness->masked, span_of(ARGUMENTS)))
        return TRUTH_NOT_CHECKED;
    if (!likeness->arguments)
        likeness->arguments = call_arguments(likeness->call, &likeness->arguments_reader);
    if (!json_is(likeness->arguments, JSON_OBJECT)
        || json_count(likeness->arguments) != step->binding_count)
        return TRUTH_FAIL;

    enum truth truth = likeness->tool_masked ? TRUTH_NOT_CHECKED : TRUTH_PASS;
    for (size_t i = 0; i < step->binding_count && truth != TRUTH_FAIL; i++)
        truth = truth_least(truth, judge_argument(likeness, transcript, &step->bindings[i]));
    bool violates = has_binding(step, BINDING_TYPE_VIOLATING);
    if (truth == TRUTH_PASS && (violates || has_binding(step, BINDING_ANY))
        && !fits_matcher(likeness, transcript, !violates))
        return TRUTH_FAIL;
    return truth;
}

bool likeness_needs_tools(const struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        if (has_binding(&steps->items[i], BINDING_ANY)
            || has_binding(&steps->items[i], BINDING_TYPE_VIOLATING))
            return true;
    return false;
}

void likeness_free(struct likeness *likeness)
{
    json_reader_free(&likeness->masked_reader);
    json_reader_free(&likeness->arguments_reader);
}
