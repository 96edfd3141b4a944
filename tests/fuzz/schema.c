/* A JSON Schema on the first line, and an instance on each other. A first space means draft 7. */
#include "common/schema/schema.h"
#include "common/json/layout.h"
#include "replay/sample/specimen.h"
#include "tests/fuzz/support/fuzz.h"

enum variant {
    AS_WRITTEN,
    FROM_SOURCE,
    WITHOUT_LOOKALIKES,
    NEGATED,
    VARIANTS,
};

static struct schema *compile(struct span text, struct schema_options options)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct schema_defect defect = { 0 };
    const struct json *root = json_parse(&reader, text);
    if (!root || reader.lone_surrogate)
        return NULL;
    struct schema *schema = schema_compile(root, options, &defect);
    REQUIRE(schema || (defect.message[0] && defect.at >= root && defect.at < root + root->extent),
            "a defect has a cause and a place");
    return schema;
}

/* Only for a schema without `$`, whose meaning does not depend on where it stands. */
static struct schema *compile_negated(struct span source, struct schema_options options)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_format(&text, "{\"not\":%.*s}", (int)source.size, source.data);
    return span_has(source, '$') ? NULL : compile(buffer_span(&text), options);
}

static enum schema_verdict check(struct schema *schema, const struct json *instance)
{
    struct schema_failure failure = { 0 };
    if (!schema || !instance)
        return SCHEMA_GAVE_UP;
    enum schema_verdict verdict = schema_check(schema, instance, &failure);
    REQUIRE(verdict == SCHEMA_VALID || failure.cause[0], "a failure has a cause");
    REQUIRE(fuzz_is_harmless(span_of(failure.cause)) && fuzz_is_harmless(span_of(failure.pointer)),
            "it is safe to show");
    return verdict;
}

static bool differ(enum schema_verdict a, enum schema_verdict b)
{
    return a != b && a != SCHEMA_GAVE_UP && b != SCHEMA_GAVE_UP;
}

/* False once a bound is reached, which takes long enough to do only once. */
static bool check_instance(struct schema *const *schemas, struct span line)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *instance = json_parse(&reader, line);
    if (!instance)
        return true;
    enum schema_verdict verdict = check(schemas[AS_WRITTEN], instance);
    if (verdict == SCHEMA_GAVE_UP)
        return false;
    REQUIRE(!differ(verdict, check(schemas[FROM_SOURCE], instance)), "its source means the same");
    REQUIRE(check(schemas[NEGATED], instance) != verdict, "`not` gives the other verdict");
    REQUIRE(check(schemas[WITHOUT_LOOKALIKES], instance) != SCHEMA_VALID || verdict == SCHEMA_VALID,
            "refusing look-alikes lets no more through");

    AUTO(document_free) struct document respelled = { 0 };
    json_layout(instance, &respelled.text);
    REQUIRE(reader.lone_surrogate
                || !differ(verdict, check(schemas[AS_WRITTEN], document_parse(&respelled))),
            "spelling does not count");
    return true;
}

/* `audit` and `init` make arguments from a stranger's schema. */
static void check_specimen(struct schema *schema, struct span text)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(document_free) struct document made = { 0 };
    struct specimen_options options = { .every_property = true };
    struct error err;
    if (specimen_arguments(json_parse(&reader, text), &options, &made.text, &err))
        REQUIRE(document_parse(&made) && check(schema, made.root) != SCHEMA_INVALID,
                "a specimen fits its schema");
}

void fuzz_one(struct span input)
{
    struct span text = span_of("");
    struct schema_options options = { .draft7 = span_starts_with(input, " ") };
    span_split(&input, '\n', &text);
    struct schema *schemas[VARIANTS] = { compile(text, options) };
    if (!schemas[AS_WRITTEN])
        return;
    struct span source = schema_source(schemas[AS_WRITTEN]);
    schemas[FROM_SOURCE] = compile(source, options);
    REQUIRE(schemas[FROM_SOURCE], "its source compiles");
    schemas[NEGATED] = compile_negated(source, options);
    if (!options.draft7)
        check_specimen(schemas[AS_WRITTEN], text);
    options.refuse_lookalikes = true;
    schemas[WITHOUT_LOOKALIKES] = compile(text, options);
    options.strict = true;
    schema_free(compile(text, options));

    for (struct span line; span_split(&input, '\n', &line) && check_instance(schemas, line);)
        continue;
    for (size_t i = 0; i < VARIANTS; i++)
        schema_free(schemas[i]);
}
