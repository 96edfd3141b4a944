/* Reads what each operator is given. */
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/schema/schema.h"
#include "replay/oracle/operators.h"
#include "replay/oracle/steps.h"

static void misshapen(const struct check *check, const struct scope *scope, const struct json *at,
                      const char *example)
{
    AUTO_FREE char *remedy = string_format("Write it like \"%s\": %s.", check->op->name, example);
    config_defect(scope->config, at ? at : check->operand, remedy, "\"%s\" cannot take this value",
                  check->op->name);
}

/* Taken for a literal, a "$at" inside a value would never match, and `not` would always pass. */
static void refuse_inner_pointers(struct config *config, const struct json *value)
{
    for (size_t i = 0; i < value->extent; i++)
        if (json_member(&value[i], "$at"))
            config_defect(config, &value[i], "Write {\"$at\": POINTER} alone as the operand.",
                          "\"$at\" cannot be part of a larger value");
}

static void read_expected(struct check *check, const struct scope *scope, const struct json *value)
{
    const struct json *pointer = json_member(value, "$at");
    if (!pointer || json_count(value) > 1) {
        check->literal = value;
        refuse_inner_pointers(scope->config, value);
    } else if (reference_read(&check->other, scope, pointer)
               && check->other.target != TARGET_VALUE) {
        config_defect(scope->config, pointer, "Add a field, such as /outcome or /response-body.",
                      "a call as a whole is no value to compare with");
    }
}

static bool is_literal_but_not(const struct check *check, enum json_type type)
{
    return check->literal && !json_is(check->literal, type);
}

void operand_read_value(struct check *check, const struct scope *scope)
{
    read_expected(check, scope, check->operand);
}

/* A call is like an object whose members are its fields. */
void operand_read_members(struct check *check, const struct scope *scope)
{
    operand_read_value(check, scope);
    if (check->at.target != TARGET_CALL && check->at.target != TARGET_CALLS)
        return;
    if (!json_is(check->literal, JSON_OBJECT) || !json_first(check->literal)) {
        misshapen(check, scope, NULL, "{\"tool\": \"search\", \"outcome\": \"ok\"}");
        return;
    }
    const char *names[FIELD_COUNT + 1] = { 0 };
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        names[field] = subject_field_name(field);
        if (json_member(check->literal, names[field]))
            scope->steps->fields |= 1U << field;
    }
    config_check_keys(scope->config, check->literal, names);
}

void operand_read_choices(struct check *check, const struct scope *scope)
{
    operand_read_value(check, scope);
    if (is_literal_but_not(check, JSON_ARRAY) || (check->literal && !json_first(check->literal)))
        misshapen(check, scope, NULL, "[\"open\", \"closed\"]");
}

void operand_read_pattern(struct check *check, const struct scope *scope)
{
    operand_read_value(check, scope);
    if (!check->literal || !config_expect(scope->config, check->literal, JSON_STRING, "a pattern"))
        return;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    check->pattern =
        config_pattern(scope->config, check->literal, json_text(check->literal, &scratch));
}

void operand_read_boolean(struct check *check, const struct scope *scope)
{
    check->literal = check->operand;
    config_expect(scope->config, check->operand, JSON_BOOLEAN, "the operand");
}

void operand_read_bound(struct check *check, const struct scope *scope)
{
    operand_read_value(check, scope);
    if (is_literal_but_not(check, JSON_NUMBER) && is_literal_but_not(check, JSON_STRING))
        misshapen(check, scope, NULL, "200, or \"2027-01-31\"");
}

const struct json *operand_tolerance(const struct json *operand)
{
    return json_is(operand, JSON_ARRAY) ? json_element(operand, 1)
                                        : json_member(operand, "tolerance");
}

void operand_read_nearness(struct check *check, const struct scope *scope)
{
    static const char *const keys[] = { "value", "tolerance", "relative", NULL };

    const struct json *operand = check->operand;
    bool is_pair = json_is(operand, JSON_ARRAY) && json_count(operand) == 2;
    const struct json *value = is_pair ? json_first(operand) : json_member(operand, "value");
    const struct json *tolerance = operand_tolerance(operand);
    const struct json *relative = json_member(operand, "relative");
    if (json_is(operand, JSON_OBJECT))
        config_check_keys(scope->config, operand, keys);
    if (value)
        read_expected(check, scope, value);
    if (!value || is_literal_but_not(check, JSON_NUMBER) || !json_is(tolerance, JSON_NUMBER)
        || tolerance->data[0] == '-' || (relative && !json_is(relative, JSON_BOOLEAN)))
        misshapen(check, scope, NULL, "{\"value\": 42, \"tolerance\": 0.5}");
}

static bool is_count(const struct json *value)
{
    int64_t count;
    return json_to_integer(value, &count) && count >= 0;
}

void operand_read_length(struct check *check, const struct scope *scope)
{
    static const char *const keys[] = { "equals", "lt", "le", "gt", "ge", NULL };

    operand_read_value(check, scope);
    if (!check->literal || is_count(check->literal))
        return;
    bool sound = json_is(check->literal, JSON_OBJECT) && json_first(check->literal);
    if (sound)
        config_check_keys(scope->config, check->literal, keys);
    JSON_EACH (key, sound ? check->literal : NULL)
        sound &= is_count(json_value_of(key));
    if (!sound)
        misshapen(check, scope, NULL, "3, or {\"ge\": 1, \"le\": 20}");
}

void operand_read_schema(struct check *check, const struct scope *scope)
{
    struct schema_options options = { .strict = true,
                                      .pattern_bytes = &scope->config->pattern_bytes };
    struct schema_defect defect;
    check->literal = check->operand;
    check->schema = schema_compile(check->operand, options, &defect);
    if (!check->schema)
        config_defect(scope->config, defect.at ? defect.at : check->operand, defect.recovery, "%s",
                      defect.message);
}

/* A member's name, or a pointer that may start with `@`. Gives the pointer; "" for none. */
static char *read_key(const struct scope *scope, const struct json *value)
{
    AUTO_FREE char *text = value ? config_string(scope->config, value, "a key") : NULL;
    if (!text || strcmp(text, "@") == 0)
        return string_copy("");
    const char *pointer = text + span_starts_with(span_of(text), "@/");
    if (json_pointer_is_valid(span_of(pointer)))
        return string_copy(pointer);
    if (*pointer == '/')
        config_defect(scope->config, value, "Write ~0 for ~ and ~1 for / in a key.",
                      "the key is no JSON Pointer");
    AUTO(buffer_free) struct buffer made = { 0 };
    json_pointer_append(&made, span_of(text));
    return string_copy(buffer_string(&made));
}

void operand_read_order(struct check *check, const struct scope *scope)
{
    static const char *const keys[] = { "key", "order", NULL };
    static const char example[] = "\"name\", or {\"key\": \"/score\", \"order\": \"descending\"}";

    const struct json *operand = check->operand;
    const struct json *order = json_member(operand, "order");
    check->literal = operand;
    check->descending = json_text_is(order, "descending");
    if (json_is(operand, JSON_OBJECT))
        config_check_keys(scope->config, operand, keys);
    else if (!json_is(operand, JSON_STRING))
        misshapen(check, scope, NULL, example);
    if (order && !check->descending && !json_text_is(order, "ascending"))
        misshapen(check, scope, order, example);
    check->key =
        read_key(scope, json_is(operand, JSON_STRING) ? operand : json_member(operand, "key"));
}

void operand_read_cover(struct check *check, const struct scope *scope)
{
    static const char *const keys[] = { "key", "expected", "expectedKey", "allowOthers", NULL };

    const struct json *operand = check->operand;
    const struct json *expected = json_member(operand, "expected");
    const struct json *expected_key = json_member(operand, "expectedKey");
    const struct json *others = json_member(operand, "allowOthers");
    if (json_is(operand, JSON_OBJECT))
        config_check_keys(scope->config, operand, keys);
    if (expected)
        read_expected(check, scope, expected);
    if (!expected || is_literal_but_not(check, JSON_ARRAY)
        || (others && !json_is(others, JSON_BOOLEAN)))
        misshapen(check, scope, NULL, "{\"key\": \"id\", \"expected\": [\"a\", \"b\"]}");
    check->allows_others = json_is_true(others);
    check->key = read_key(scope, json_member(operand, "key"));
    check->expected_key = expected_key ? read_key(scope, expected_key) : NULL;
}

void operand_read_loop(struct check *check, const struct scope *scope)
{
    struct scope inner = *scope;
    struct reference element = reference_to_element(&check->at);
    inner.listed = &check->at;
    check->literal = check->operand;
    check_add_part(check, &inner, check->operand, &element);
}

void operand_read_check(struct check *check, const struct scope *scope)
{
    check_add_part(check, scope, check->operand, &check->at);
}

void operand_read_checks(struct check *check, const struct scope *scope)
{
    AUTO_FREE char *name = string_format("\"%s\"", check->op->name);
    if (!config_expect(scope->config, check->operand, JSON_ARRAY, name))
        return;
    if (!json_first(check->operand))
        config_defect(scope->config, check->operand, "List at least one check.", "%s is empty",
                      name);
    JSON_EACH (object, check->operand)
        check_add_part(check, scope, object, &check->at);
}
