#include "replay/init/recorded.h"

#include "common/memory.h"
#include "replay/init/ids.h"

/* Past this many tokens, no more answers are searched for ids. */
#define SEARCH_TOKENS_MAX ((size_t)20 * 1000 * 1000)

struct retelling {
    struct init_plan *plan;
    const struct transcript *transcript;
    struct subject *calls[INIT_STEPS_MAX]; /* One for each step. */
    size_t epochs[INIT_STEPS_MAX];         /* Equal where nothing has changed between two. */
    struct buffer given;                   /* Every value that the plan spells out. */
    size_t searched;
};

static const struct json *definition_of(const struct retelling *retelling,
                                        const struct subject *call)
{
    return toolbox_find(&retelling->transcript->toolbox, 0, buffer_span(&call->tool));
}

static bool only_reads(const struct retelling *retelling, const struct subject *call)
{
    const struct json *hints = json_member(definition_of(retelling, call), "annotations");
    return json_is_true(json_member(hints, "readOnlyHint"));
}

static bool same_request(const struct subject *a, const struct subject *b)
{
    return span_equals(buffer_span(&a->tool), buffer_span(&b->tool))
        && json_same(subject_value(a, FIELD_INPUTS), subject_value(b, FIELD_INPUTS));
}

/* Why a call cannot be a step, or NULL. */
static const char *obstacle(const struct subject *call)
{
    const struct subject_field *inputs = &call->fields[FIELD_INPUTS];
    if (call->tool_masked || inputs->unknown || inputs->masked.count > 0)
        return "were masked or redacted";
    if (!init_name_is_plain(buffer_span(&call->tool)) || !json_is(inputs->value, JSON_OBJECT))
        return "have a name or arguments that a plan cannot hold";
    return init_trouble_with(call);
}

/* Appends where the latest answer that gave this id has it. */
static bool find_origin(struct retelling *retelling, const struct json *id, struct buffer *pointer)
{
    for (size_t i = retelling->plan->count; i-- > 0 && retelling->searched < SEARCH_TOKENS_MAX;) {
        const struct json *body = subject_value(retelling->calls[i], FIELD_BODY);
        retelling->searched += body ? body->extent : 0;
        pointer->size = 0;
        subject_append_pointer(pointer, retelling->calls[i], FIELD_BODY);
        if (init_find_id(body, id, pointer))
            return true;
    }
    return false;
}

/* Writes the arguments as bindings. False where none of them came from an earlier answer. */
static bool bind_arguments(struct retelling *retelling, const struct json *arguments,
                           struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct json_writer writer = { .out = out };
    bool captures = false;
    json_open_object(&writer, NULL);
    JSON_EACH (key, arguments) {
        const struct json *value = json_value_of(key);
        json_put_key(&writer, json_text(key, &scratch));
        json_open_object(&writer, NULL);
        if (init_is_id(key, value) && find_origin(retelling, value, &scratch)) {
            json_put_text(&writer, "captured", buffer_span(&scratch));
            captures = true;
        } else {
            json_put_value(&writer, "literal", value);
            buffer_append(&retelling->given, json_source(value));
        }
        json_close_object(&writer);
    }
    json_close_object(&writer);
    return captures;
}

static void add_step(struct retelling *retelling, struct subject *call, size_t epoch)
{
    struct init_plan *plan = retelling->plan;
    const struct json *inputs = subject_value(call, FIELD_INPUTS);
    AUTO(buffer_free) struct buffer arguments = { 0 };
    bool bound = bind_arguments(retelling, inputs, &arguments);
    if (!bound) {
        arguments.size = 0;
        json_put_value(&(struct json_writer){ .out = &arguments }, NULL, inputs);
    }
    size_t index = plan->count;
    AUTO_FREE char *tool = span_copy(buffer_span(&call->tool));
    list_unite(&plan->tools, tool);
    init_plan_add(plan, tool, buffer_span(&arguments), definition_of(retelling, call));
    plan->steps[index].bound = bound;
    call->step_id = plan->steps[index].id;
    retelling->calls[index] = call;
    retelling->epochs[index] = epoch;
}

/* What two answers to one request differ in varies, unless another call came between them. */
static bool learn_from_repeat(const struct retelling *retelling, struct varying *varying,
                              const struct subject *call, size_t epoch)
{
    bool repeats = false;
    for (size_t i = 0; i < retelling->plan->count; i++) {
        const struct subject *earlier = retelling->calls[i];
        if (retelling->epochs[i] != epoch || earlier->outcome != call->outcome
            || !same_request(earlier, call))
            continue;
        const struct json *before = subject_value(earlier, FIELD_BODY);
        const struct json *after = subject_value(call, FIELD_BODY);
        variation_learn(&varying->calls[earlier->number].fields[FIELD_BODY], before, after);
        variation_learn(&varying->calls[call->number].fields[FIELD_BODY], after, before);
        repeats = true;
    }
    return repeats;
}

static void learn_ids(const struct retelling *retelling, const struct subject *call,
                      struct variation **root)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *body = subject_value(call, FIELD_BODY);
    init_change_ids(body, buffer_span(&retelling->given), &text);
    if (body)
        variation_learn(root, body, json_parse(&reader, buffer_span(&text)));
}

static void note_left_out(struct init_plan *plan, const char *why)
{
    AUTO_FREE char *note = string_format("calls that %s have no step", why);
    list_unite(&plan->left_out, note);
}

static void choose_calls(struct retelling *retelling, struct varying *varying,
                         const struct list *wanted)
{
    struct init_plan *plan = retelling->plan;
    const struct subject *last_change = NULL;
    size_t epoch = 0;
    for (size_t i = 0; i < retelling->transcript->count; i++) {
        struct subject *call = retelling->transcript->calls[i];
        bool reads = only_reads(retelling, call);
        const char *why = obstacle(call);
        if (!reads && call->outcome != OUTCOME_DENIED) {
            epoch += !last_change || !same_request(last_change, call);
            last_change = call;
        }
        if (wanted->count > 0 && !list_matches(wanted, buffer_span(&call->tool)))
            continue;
        if (why) {
            note_left_out(plan, why);
            continue;
        }
        if (learn_from_repeat(retelling, varying, call, epoch) && reads)
            continue;
        if (plan->count == INIT_STEPS_MAX) {
            note_left_out(plan, "came after the plan was full");
            return;
        }
        add_step(retelling, call, epoch);
    }
}

void init_plan_from_calls(struct init_plan *plan, struct transcript *transcript,
                          const struct list *wanted)
{
    struct retelling retelling = { .plan = plan, .transcript = transcript };
    AUTO(varying_free) struct varying varying = { 0 };
    varying_learn(&varying, transcript, 1, NULL);
    choose_calls(&retelling, &varying, wanted);
    for (size_t i = 0; i < INIT_STEPS_MAX && retelling.calls[i]; i++) {
        struct subject *call = retelling.calls[i];
        struct varying_call *varies = &varying.calls[call->number];
        string_replace(&varies->step_id, string_copy(call->step_id));
        learn_ids(&retelling, call, &varies->fields[FIELD_BODY]);
        init_plan_answer(plan, i, call, &varying);
        call->step_id = NULL;
    }
    buffer_free(&retelling.given);
}
