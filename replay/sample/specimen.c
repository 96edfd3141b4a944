#include "replay/sample/specimen.h"

#include "common/json/reader.h"
#include "common/json/writer.h"
#include "common/schema/schema.h"
#include "common/text.h"
#include "replay/sample/maker.h"

#define STEPS_MAX ((uint64_t)4000000)
#define PASSES_MAX 200
#define NAME_SHOWN_MAX ((size_t)200)

#define ADVICE "Give the value yourself."

static const struct json accepts_everything = { "{}", 2, 1, JSON_OBJECT, 0 };

static void free_schema(struct schema **schema)
{
    schema_free(*schema);
}

/* Sets an error whose cause has a name or a pointer in the middle. */
static bool fail_at(struct error *err, const char *before, struct span name, const char *after)
{
    AUTO(buffer_free) struct buffer shown = { 0 };
    text_append_brief(&shown, name, NAME_SHOWN_MAX);
    error_store(err, ERROR_DEFECTS, "%s%s%s", before, buffer_string(&shown), after);
    return error_advise(err, ADVICE);
}

/* Appends an argument object that the validator accepts, or only its member `wanted`. */
static bool search(const struct json *root, const struct span *wanted,
                   const struct specimen_options *options, struct buffer *out, struct error *err)
{
    static const struct specimen_options usual = { 0 };
    struct schema_defect defect;
    AUTO(free_schema) struct schema *schema = NULL;
    schema = schema_compile(root, (struct schema_options){ 0 }, &defect);
    if (!schema)
        return fail_at(err, "the input schema cannot be used: ", span_of(defect.message), "");

    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(maker_free) struct maker maker = { .source = { root, STEPS_MAX } };
    maker.options = options ?: &usual;
    maker.wanted = wanted;
    struct schema_failure failure = { 0 };
    enum schema_verdict verdict = SCHEMA_INVALID;
    for (int pass = 0; pass < PASSES_MAX && verdict == SCHEMA_INVALID && maker_run(&maker);
         pass++) {
        const struct json *value = json_parse(&reader, buffer_span(&maker.value));
        verdict = schema_check(schema, value, &failure);
        const struct json *result = wanted ? json_member_named(value, *wanted) : value;
        if (verdict == SCHEMA_VALID && result) {
            buffer_append(out, json_source(result));
            return true;
        }
        maker_refuse(&maker, failure.pointer);
    }
    struct span place = maker.stuck.size ? buffer_span(&maker.stuck) : span_of(failure.pointer);
    if (maker.source.steps == 0 || verdict == SCHEMA_GAVE_UP)
        return fail_at(err, "the input schema is too involved to make a value for", span_of(""),
                       "");
    return fail_at(err,
                   place.size ? "found no value that the input schema accepts at "
                              : "found no arguments that the input schema accepts",
                   place, "");
}

bool specimen_arguments(const struct json *schema, const struct specimen_options *options,
                        struct buffer *out, struct error *err)
{
    return search(schema ?: &accepts_everything, NULL, options, out, err);
}

/* The schema without its demand for other arguments. */
static const struct json *loosen(const struct json *schema, struct buffer *text,
                                 struct json_reader *reader)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct json_writer writer = { .out = text };
    json_open_object(&writer, NULL);
    JSON_EACH (key, schema) {
        if (json_text_is(key, "required") || json_text_is(key, "minProperties"))
            continue;
        json_put_key(&writer, json_text(key, &scratch));
        json_put_source(&writer, NULL, json_source(json_value_of(key)));
    }
    json_close_object(&writer);
    return json_parse(reader, buffer_span(text));
}

bool specimen_argument(const struct json *schema, struct span name,
                       const struct specimen_options *options, struct buffer *out,
                       struct error *err)
{
    if (search(schema ?: &accepts_everything, &name, options, out, err))
        return true;
    if (!json_is(schema, JSON_OBJECT))
        return false;

    /* Another argument may be the obstacle, and the caller has that one already. */
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *loose = loosen(schema, &text, &reader);
    return loose && search(loose, &name, options, out, err);
}

bool specimen_wrong_type(const struct json *schema, struct span name, struct buffer *out,
                         struct error *err)
{
    /* The string is one that a lenient server cannot convert to the type that it wants. */
    static const struct {
        unsigned type;
        const char *value;
    } values[] = {
        { TYPE_STRING, "\"wrong type\"" },
        { TYPE_WHOLE, "12345" },
        { TYPE_OBJECT, "{}" },
        { TYPE_ARRAY, "[]" },
        { TYPE_BOOLEAN, "true" },
        { TYPE_FRACTION, "0.5" },
        { TYPE_NULL, "null" },
    };
    struct shape_source source = { schema, STEPS_MAX };
    unsigned allowed = shape_argument_types(&source, name);
    if (allowed == 0)
        return fail_at(err, "the input schema has no argument \"", name, "\"");
    for (size_t i = 0; i < COUNT(values) && source.steps > 0; i++) {
        if (!(allowed & values[i].type)) {
            buffer_append_string(out, values[i].value);
            return true;
        }
    }
    return fail_at(err, "the input schema refuses no type for \"", name, "\"");
}
