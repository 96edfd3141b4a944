/* Reading the value of each kind of keyword. */
#include "common/json/number.h"
#include "common/memory.h"
#include "common/schema/compile.h"
#include "common/schema/ecma.h"

#define PATTERN_SIZE_MAX ((size_t)4096)

/* Through the compiler's budget, this holds all of a schema's patterns to 16 MB. */
#define STEPS_PER_PATTERN_BYTE 4

static bool expect(struct compiler *compiler, const struct rule *rule, const struct json *at,
                   bool holds, const char *shape)
{
    if (holds)
        return true;
    AUTO_FREE char *recovery = string_format("Give it %s.", shape);
    return compile_defect(compiler, at, recovery, "\"%s\" cannot take %s", rule->keyword->name,
                          compile_quote(compiler, at));
}

static bool expect_type(struct compiler *compiler, const struct rule *rule, enum json_type type)
{
    return expect(compiler, rule, rule->value, json_is(rule->value, type), json_type_name(type));
}

bool read_boolean(struct compiler *compiler, struct rule *rule)
{
    return expect_type(compiler, rule, JSON_BOOLEAN);
}

bool read_number(struct compiler *compiler, struct rule *rule)
{
    return expect_type(compiler, rule, JSON_NUMBER);
}

bool read_divisor(struct compiler *compiler, struct rule *rule)
{
    return expect(compiler, rule, rule->value, json_number_is_divisor(rule->value),
                  "a number above 0, with at most 37 significant digits");
}

bool read_count(struct compiler *compiler, struct rule *rule)
{
    int64_t count = -1;
    if (!json_to_integer(rule->value, &count) && json_number_is_whole(rule->value))
        count = rule->value->data[0] == '-' ? -1 : INT64_MAX;
    rule->count = (size_t)count;
    return expect(compiler, rule, rule->value, count >= 0, "a whole number, 0 or more");
}

static bool read_type(struct compiler *compiler, struct rule *rule, const struct json *name)
{
    static const struct {
        const char *name;
        unsigned bit;
    } types[] = {
        { "null", 1U << JSON_NULL },     { "boolean", 1U << JSON_BOOLEAN },
        { "number", 1U << JSON_NUMBER }, { "string", 1U << JSON_STRING },
        { "array", 1U << JSON_ARRAY },   { "object", 1U << JSON_OBJECT },
        { "integer", TYPE_INTEGER },
    };
    for (size_t i = 0; i < COUNT(types); i++) {
        if (json_text_is(name, types[i].name)) {
            rule->types |= types[i].bit;
            return true;
        }
    }
    return expect(compiler, rule, name, false,
                  "\"string\", \"number\", \"integer\", \"boolean\", \"null\", \"array\", "
                  "\"object\", or a list of them");
}

bool read_types(struct compiler *compiler, struct rule *rule)
{
    if (!json_is(rule->value, JSON_ARRAY) || !json_first(rule->value))
        return read_type(compiler, rule, rule->value);
    JSON_EACH (name, rule->value)
        if (!read_type(compiler, rule, name))
            return false;
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return json_text_compare(*(const struct json *const *)a, *(const struct json *const *)b);
}

/* Sorts an object's keys, or the strings among a list's items. */
static void index_names(struct rule *rule)
{
    rule->count = json_count(rule->value);
    rule->names = memory_new(rule->count, sizeof(const struct json *));
    JSON_EACH (name, rule->value)
        if (json_is(name, JSON_STRING))
            rule->names[rule->name_count++] = name;
    qsort(rule->names, rule->name_count, sizeof(const struct json *), compare_names);
}

bool read_enum(struct compiler *compiler, struct rule *rule)
{
    if (!expect_type(compiler, rule, JSON_ARRAY))
        return false;
    index_names(rule);
    return true;
}

static bool compile_pattern(struct compiler *compiler, const struct json *string)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span source = json_text(string, &scratch);
    if (source.size > PATTERN_SIZE_MAX)
        return compile_defect(compiler, string, "Split it with \"anyOf\", or use \"enum\".",
                              "a pattern has more than %zu bytes", PATTERN_SIZE_MAX);

    struct slot *slot = schema_slot(compiler->schema, string);
    size_t *shared = compiler->schema->options.pattern_bytes;
    struct error err;
    if (shared && !pattern_afford(*shared, &err))
        return compile_defect(compiler, string, err.recovery, "%s", err.message);
    if (!slot->pattern)
        slot->pattern = ecma_compile(source, &err);
    if (!slot->pattern)
        return compile_defect(compiler, string, "Write it as in JavaScript, without flags.",
                              "%s is not a pattern: %s", compile_quote(compiler, string),
                              err.message);
    if (shared)
        *shared += pattern_size(slot->pattern);
    return compile_spend(compiler, string, STEPS_PER_PATTERN_BYTE * pattern_size(slot->pattern));
}

bool read_pattern(struct compiler *compiler, struct rule *rule)
{
    return expect_type(compiler, rule, JSON_STRING) && compile_pattern(compiler, rule->value);
}

static bool expect_names(struct compiler *compiler, const struct rule *rule,
                         const struct json *list)
{
    bool holds = json_is(list, JSON_ARRAY);
    JSON_EACH (name, list)
        holds = holds && json_is(name, JSON_STRING);
    return expect(compiler, rule, list, holds, "a list of property names");
}

bool read_names(struct compiler *compiler, struct rule *rule)
{
    return expect_names(compiler, rule, rule->value);
}

bool read_name_map(struct compiler *compiler, struct rule *rule)
{
    if (!expect_type(compiler, rule, JSON_OBJECT))
        return false;
    JSON_EACH (key, rule->value)
        if (!expect_names(compiler, rule, json_value_of(key)))
            return false;
    return true;
}

bool read_schema(struct compiler *compiler, struct rule *rule)
{
    return compile_node(compiler, rule->value, rule->node->resource);
}

bool read_unevaluated(struct compiler *compiler, struct rule *rule)
{
    rule->node->needs_marks = true;
    return read_schema(compiler, rule);
}

bool read_schemas(struct compiler *compiler, struct rule *rule)
{
    rule->count = json_is(rule->value, JSON_ARRAY) ? json_count(rule->value) : 0;
    if (!expect(compiler, rule, rule->value, rule->count > 0, "a list of one or more schemas"))
        return false;
    JSON_EACH (item, rule->value)
        if (!compile_node(compiler, item, rule->node->resource))
            return false;
    return true;
}

bool read_schema_or_schemas(struct compiler *compiler, struct rule *rule)
{
    return json_is(rule->value, JSON_ARRAY) ? read_schemas(compiler, rule)
                                            : read_schema(compiler, rule);
}

bool read_schema_map(struct compiler *compiler, struct rule *rule)
{
    if (!expect_type(compiler, rule, JSON_OBJECT))
        return false;
    JSON_EACH (key, rule->value)
        if (!compile_node(compiler, json_value_of(key), rule->node->resource))
            return false;
    index_names(rule);
    return true;
}

bool read_pattern_map(struct compiler *compiler, struct rule *rule)
{
    if (!read_schema_map(compiler, rule))
        return false;
    JSON_EACH (key, rule->value)
        if (!compile_pattern(compiler, key))
            return false;
    return true;
}

bool read_dependencies(struct compiler *compiler, struct rule *rule)
{
    if (!expect_type(compiler, rule, JSON_OBJECT))
        return false;
    JSON_EACH (key, rule->value) {
        const struct json *value = json_value_of(key);
        if (json_is(value, JSON_ARRAY) ? !expect_names(compiler, rule, value)
                                       : !compile_node(compiler, value, rule->node->resource))
            return false;
    }
    return true;
}
