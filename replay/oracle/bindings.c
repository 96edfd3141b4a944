#include "replay/oracle/bindings.h"

#include "replay/sample/specimen.h"

static bool capture(const struct binding *binding, const struct transcript *transcript,
                    struct buffer *out, struct error *err)
{
    struct sighting sighting =
        reference_follow(&binding->captured, &(struct scene){ .transcript = transcript }, NULL);
    buffer_append(out, json_source(sighting.value));
    return sighting.value
        || error_set(err, ERROR_DEFECTS, "the capture %.*s finds nothing",
                     (int)size_min(binding->value->size, 200), binding->value->data);
}

bool step_put_arguments(const struct step *step, const struct transcript *transcript,
                        const struct json *input_schema, struct buffer *out, struct error *err)
{
    struct specimen_options options = { .tool = span_of(step->tool) };
    struct json_writer writer = { .out = out };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer value = { 0 };
    bool bound = true;
    json_open_object(&writer, NULL);
    for (size_t i = 0; i < step->binding_count && bound; i++, buffer_clear(&value)) {
        const struct binding *binding = &step->bindings[i];
        struct span name = json_text(binding->name, &scratch);
        if (binding->kind == BINDING_LITERAL)
            json_put_value(&(struct json_writer){ .out = &value }, NULL, binding->value);
        else if (binding->kind == BINDING_CAPTURED)
            bound = capture(binding, transcript, &value, err);
        else if (binding->kind == BINDING_ANY)
            bound = specimen_argument(input_schema, name, &options, &value, err);
        else
            bound = specimen_wrong_type(input_schema, name, &value, err);
        json_put_key(&writer, name);
        json_put_source(&writer, NULL, buffer_span(&value));
    }
    json_close_object(&writer);
    return bound;
}
