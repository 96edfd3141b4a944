#include "replay/oracle/steps.h"

#include "common/json/writer.h"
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

static const struct json *read_binding(struct config *config, const struct json *binding)
{
    static const char *const kinds[] = { "literal", "captured", "matcher", NULL };
    static const char remedy[] = "Write {\"literal\": VALUE}.";

    if (!json_is(binding, JSON_OBJECT) || json_count(binding) != 1) {
        config_defect(config, binding, remedy, "a binding must be an object with one key");
        return NULL;
    }
    config_check_keys(config, binding, kinds);
    const struct json *key = json_first(binding);
    if (json_text_is(key, "captured") || json_text_is(key, "matcher"))
        config_defect(config, key, remedy, "%.*s bindings are not supported yet", (int)key->size,
                      key->data);
    return json_member(binding, "literal");
}

static void put_bindings(struct config *config, const struct json *input, struct json_writer *out)
{
    static const char *const keys[] = { "arguments", NULL };

    config_expect(config, input, JSON_OBJECT, "\"inputBinding\"");
    config_check_keys(config, input, keys);
    const struct json *bindings = json_member(input, "arguments");
    if (bindings && !config_expect(config, bindings, JSON_OBJECT, "\"arguments\""))
        bindings = NULL;

    AUTO(buffer_free) struct buffer scratch = { 0 };
    json_open_object(out, NULL);
    JSON_EACH (name, bindings) {
        json_put_key(out, json_text(name, &scratch));
        json_put_value(out, NULL, read_binding(config, json_value_of(name)));
    }
    json_close_object(out);
}

static void read_arguments(struct config *config, const struct json *step, struct anchor *anchor)
{
    const struct json *arguments = json_member(step, "arguments");
    const struct json *input = json_member(step, "inputBinding");
    struct json_writer writer = { .out = &anchor->arguments_text };
    if (arguments && input)
        config_defect(config, input, "Keep one of them.",
                      "a step has both \"arguments\" and \"inputBinding\"");
    if (input)
        put_bindings(config, input, &writer);
    else if (arguments && config_expect(config, arguments, JSON_OBJECT, "\"arguments\""))
        json_put_value(&writer, NULL, arguments);
    else
        buffer_append_string(writer.out, "{}");

    anchor->arguments = json_parse(&anchor->arguments_reader, buffer_span(writer.out));
    if (!anchor->arguments)
        config_defect(config, step, "Write the keys as valid Unicode.",
                      "two keys of a step's arguments cannot be told apart");
}

static void read_step(struct steps *steps, struct config *config, const struct json *step)
{
    static const char *const keys[] = {
        "stepId",      "description", "tool",         "arguments",
        "interfaceId", "operationId", "inputBinding", NULL,
    };
    if (!config_expect(config, step, JSON_OBJECT, "a step"))
        return;
    config_check_keys(config, step, keys);

    struct anchor anchor = { .step_id = steps_required_text(config, step, "stepId", "a step") };
    for (size_t i = 0; anchor.step_id && i < steps->count; i++)
        if (strcmp(steps->anchors[i].step_id, anchor.step_id) == 0) {
            config_defect(config, json_member(step, "stepId"), "Give each step an id of its own.",
                          "two steps have the id \"%s\"", anchor.step_id);
            break;
        }
    if (!anchor.step_id)
        anchor.step_id = string_copy("");
    anchor.tool = read_tool(config, step);
    read_arguments(config, step, &anchor);
    *ARRAY_PUSH(steps->anchors, steps->count) = anchor;
}

void steps_read(struct steps *steps, struct config *config)
{
    const struct json *list = steps_bounded_list(config, "plan");
    JSON_EACH (step, list)
        read_step(steps, config, step);
    steps->step_count = steps->count;
}

void steps_free(struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        free(steps->anchors[i].step_id);
        free(steps->anchors[i].tool);
        buffer_free(&steps->anchors[i].arguments_text);
        json_reader_free(&steps->anchors[i].arguments_reader);
    }
    free(steps->anchors);
}
