#include "replay/oracle/steps.h"

#include "common/json/spelling.h"
#include "common/memory.h"

char *steps_required_text(struct config *config, const struct json *object, const char *name,
                          const char *owner)
{
    AUTO_FREE char *quoted = string_format("\"%s\"", name);
    const struct json *value = json_member(object, name);
    if (value && !json_text_is(value, ""))
        return config_string(config, value, quoted);
    AUTO_FREE char *recovery = string_format("Write %s: \"NAME\".", quoted);
    config_defect(config, value ? value : object, recovery, "%s has no %s", owner, quoted);
    return NULL;
}

const struct json *steps_bounded_list(struct config *config, const char *name)
{
    const struct json *list = json_member(config->root, name);
    if (!json_is(list, JSON_ARRAY))
        return NULL;
    if (json_count(list) <= EVALUATION_ITEMS_MAX)
        return list;
    config_defect(config, list, "Split the evaluation.", "\"%s\" has more than %zu items", name,
                  EVALUATION_ITEMS_MAX);
    return NULL;
}

static char *read_tool(struct config *config, const struct json *step)
{
    const struct json *operation = json_member(step, "operationId");
    if (operation && json_member(step, "tool"))
        config_defect(config, operation, "Keep one of them.",
                      "a step has both \"tool\" and \"operationId\"");
    if (!operation)
        return steps_required_text(config, step, "tool", "a step");

    char *id = steps_required_text(config, step, "operationId", "a step");
    const struct json *mapped =
        id ? json_member(json_member(config->root, "operations"), id) : NULL;
    if (mapped)
        string_replace(&id, config_string(config, mapped, "an operation's tool"));
    for (char *at = id; !mapped && at && (at = strchr(at, '-'));)
        *at = '_';
    return id;
}

size_t steps_find(const struct steps *steps, struct span id)
{
    size_t place = numbering_get(&steps->by_id, id);
    return place > 0 ? place - 1 : steps->count;
}

static void read_capture(struct binding *binding, const struct scope *scope, size_t own)
{
    struct reference *captured = &binding->captured;
    binding->kind = BINDING_CAPTURED;
    if (!reference_read(captured, scope, binding->value))
        return;
    if (captured->origin != ORIGIN_STEP || captured->target != TARGET_VALUE)
        config_defect(scope->config, binding->value,
                      "Write it like \"/interactions/STEP/response-body/id\".",
                      "a capture must point into a step");
    else if (captured->index >= own)
        config_defect(scope->config, binding->value, "Put the step that gives the value first.",
                      "a capture from %s step, \"%s\", which has not answered yet",
                      captured->index == own ? "its own" : "a later",
                      scope->steps->items[captured->index].id);
    else if (captured->field == FIELD_EFFECTS || captured->field == FIELD_ELAPSED)
        config_defect(scope->config, binding->value, "Capture from the step's answer or inputs.",
                      "a call's %s is not known until its trace is read",
                      subject_field_name(captured->field));
}

static void read_binding(struct binding *binding, const struct scope *scope, size_t own)
{
    static const char *const kinds[] = { "literal", "captured", "matcher", NULL };

    const struct json *object = binding->value;
    if (!json_is(object, JSON_OBJECT) || json_count(object) != 1) {
        config_defect(scope->config, object,
                      "Write {\"literal\": VALUE}, {\"captured\": POINTER} or {\"matcher\": NAME}.",
                      "a binding must be an object with one key");
        return;
    }
    config_check_keys(scope->config, object, kinds);
    binding->value = json_value_of(json_first(object));
    if (json_member(object, "captured"))
        read_capture(binding, scope, own);
    if (!json_member(object, "matcher"))
        return;
    binding->kind = json_text_is(binding->value, "any") ? BINDING_ANY : BINDING_TYPE_VIOLATING;
    if (binding->kind != BINDING_ANY && !json_text_is(binding->value, "type-violating"))
        config_defect(scope->config, binding->value, "Choose from: any, type-violating.",
                      "there is no such matcher");
}

/* Sent as it stands, it would test something else than its author thinks. */
static void refuse_misplaced_binding(struct config *config, const struct json *value)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *pointer = json_member(value, "captured");
    if (span_starts_with(json_text(pointer ? pointer : json_member(value, "$at"), &scratch),
                         "/interactions/"))
        config_defect(config, value,
                      "Write \"inputBinding\": {\"arguments\": {NAME: {\"captured\": POINTER}}}, "
                      "with the other values as {\"literal\": VALUE}.",
                      "\"arguments\" holds plain values, and nothing is captured in it");
}

static void read_arguments(const struct scope *scope, size_t index)
{
    static const char *const input_keys[] = { "arguments", NULL };

    struct config *config = scope->config;
    struct step *step = &scope->steps->items[index];
    const struct json *input = json_member(step->source, "inputBinding");
    if (input && json_member(step->source, "arguments"))
        config_defect(config, input, "Keep one of them.",
                      "a step has both \"arguments\" and \"inputBinding\"");
    if (input && config_expect(config, input, JSON_OBJECT, "\"inputBinding\""))
        config_check_keys(config, input, input_keys);
    const struct json *arguments = json_member(input ? input : step->source, "arguments");
    if (!arguments || !config_expect(config, arguments, JSON_OBJECT, "\"arguments\""))
        return;
    JSON_EACH (name, arguments) {
        struct binding *binding = ARRAY_PUSH(step->bindings, step->binding_count);
        *binding = (struct binding){ .name = name, .value = json_value_of(name) };
        if (input)
            read_binding(binding, scope, index);
        else
            refuse_misplaced_binding(config, binding->value);
    }
}

static void read_step(struct steps *steps, struct config *config, const struct json *source)
{
    static const char *const keys[] = {
        "stepId",      "description", "tool",         "arguments",
        "interfaceId", "operationId", "inputBinding", NULL,
    };
    if (!config_expect(config, source, JSON_OBJECT, "a step"))
        return;
    config_check_keys(config, source, keys);

    struct step step = { .source = source,
                         .id = steps_required_text(config, source, "stepId", "a step") };
    if (step.id && steps_find(steps, span_of(step.id)) < steps->count)
        config_defect(config, json_member(source, "stepId"), "Give each step an id of its own.",
                      "two steps have the id \"%s\"", step.id);
    if (!step.id)
        step.id = string_copy("");
    step.tool = read_tool(config, source);
    if (json_member(source, "interfaceId"))
        step.server = steps_required_text(config, source, "interfaceId", "a step");
    *ARRAY_PUSH(steps->items, steps->count) = step;
    size_t *place = numbering_place(&steps->by_id, span_of(step.id));
    *place = *place ?: steps->count;
}

void steps_read(struct steps *steps, struct config *config)
{
    const struct json *list = steps_bounded_list(config, "plan");
    JSON_EACH (step, list)
        read_step(steps, config, step);

    /* Only now, so that a capture from a later step is told from one that names no step. */
    for (size_t i = 0; i < steps->count; i++)
        read_arguments(&(struct scope){ .config = config, .steps = steps }, i);
}

void steps_free(struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        free(steps->items[i].id);
        free(steps->items[i].tool);
        free(steps->items[i].server);
        free(steps->items[i].bindings);
    }
    free(steps->items);
    free(steps->numbers);
    numbering_free(&steps->by_id);
}

static int compare_bindings(const void *left, const void *right)
{
    return json_text_compare(((const struct binding *)left)->name,
                             ((const struct binding *)right)->name);
}

void step_spell(struct json_writer *writer, const struct step *step)
{
    AUTO_FREE struct binding *sorted = memory_new(step->binding_count + 1, sizeof(struct binding));
    for (size_t i = 0; i < step->binding_count; i++)
        sorted[i] = step->bindings[i];
    qsort(sorted, step->binding_count, sizeof(struct binding), compare_bindings);

    json_open_array(writer, NULL);
    json_put_string(writer, NULL, step->id);
    json_put_string(writer, NULL, step->tool);
    for (size_t i = 0; i < step->binding_count; i++) {
        spelling_put(writer, sorted[i].name);
        json_put_integer(writer, NULL, sorted[i].kind);
        spelling_put(writer, sorted[i].value);
    }
    json_close_array(writer);
}

bool steps_agree(const struct step *a, const struct step *b)
{
    AUTO(buffer_free) struct buffer left = { 0 };
    AUTO(buffer_free) struct buffer right = { 0 };
    step_spell(&(struct json_writer){ .out = &left }, a);
    step_spell(&(struct json_writer){ .out = &right }, b);
    return span_equals(buffer_span(&left), buffer_span(&right));
}
