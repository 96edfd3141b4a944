#include "replay/select/arguments.h"

#include "common/json/pointer.h"
#include "replay/member.h"

#include <strings.h>

#define SUBSCHEMAS_MAX ((size_t)1000)

struct walk {
    struct parameters *parameters;
    const struct json *root;
    size_t visited;
};

static const struct json *follow(const struct json *root, const struct json *reference)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_text(reference, &scratch);
    return span_starts_with(text, "#") ? json_at(root, span_skip(text, 1)) : NULL;
}

/* A name is required only where every way through the schema `binds` it. */
static void gather(struct walk *walk, const struct json *schema, bool binds)
{
    static const char *const branches[] = { "allOf", "anyOf", "oneOf" };
    struct parameters *parameters = walk->parameters;
    if (!schema || ++walk->visited > SUBSCHEMAS_MAX) {
        parameters->known = false;
        return;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, member_of_type(schema, "properties", JSON_OBJECT))
        roster_add(&parameters->declared, json_text(key, &scratch));
    JSON_EACH (name, member_list(schema, "required")) {
        roster_add(&parameters->declared, json_text(name, &scratch));
        if (binds)
            roster_add(&parameters->required, json_text(name, &scratch));
    }
    const struct json *others = json_member(schema, "additionalProperties");
    parameters->is_open |= json_is_true(others) || json_is(others, JSON_OBJECT)
        || json_first(json_member(schema, "patternProperties"));
    if (json_member(schema, "$ref"))
        gather(walk, follow(walk->root, json_member(schema, "$ref")), binds);
    for (size_t i = 0; i < COUNT(branches); i++)
        JSON_EACH (branch, member_list(schema, branches[i]))
            gather(walk, branch, binds && i == 0);
}

void parameters_read(struct parameters *parameters, const struct json *schema)
{
    *parameters = (struct parameters){ .known = true };
    gather(&(struct walk){ parameters, schema, 0 }, schema, true);
}

void parameters_free(struct parameters *parameters)
{
    roster_free(&parameters->declared);
    roster_free(&parameters->required);
}

bool parameters_allow(const struct parameters *parameters, struct span name)
{
    return !parameters->known || parameters->is_open
        || roster_find(&parameters->declared, name) != ROSTER_ABSENT;
}

/* In any case of letters, so that a slip is a defect and not a value that nothing equals. */
static bool is_marker(const struct json *key)
{
    static const char *const markers[] = { "\"$oneOf\"", "\"$optional\"" };
    for (size_t i = 0; i < COUNT(markers); i++)
        if (key->size == strlen(markers[i]) && strncasecmp(key->data, markers[i], key->size) == 0)
            return true;
    return false;
}

static const struct json *find_marker(const struct json *value)
{
    JSON_EACH (key, json_is(value, JSON_OBJECT) ? value : NULL)
        if (is_marker(key))
            return key;
    return NULL;
}

static void check_alternatives(struct config *config, const struct json *value)
{
    const struct json *accepted = json_member(value, "$oneOf");
    const struct json *optional = json_member(value, "$optional");
    config_check_keys(config, value, (const char *const[]){ "$oneOf", "$optional", NULL });
    if (optional)
        config_expect(config, optional, JSON_BOOLEAN, "\"$optional\"");
    if (!accepted)
        config_defect(config, value, "List the accepted values.", "\"$oneOf\" is missing");
    else if (config_expect(config, accepted, JSON_ARRAY, "\"$oneOf\"") && !json_first(accepted)
             && !json_is_true(optional))
        config_defect(config, accepted, "List a value, or add \"$optional\": true to expect none.",
                      "\"$oneOf\" accepts nothing");
}

void arguments_check(struct config *config, const struct json *expected)
{
    if (json_count(expected) > ARGUMENTS_MAX)
        config_defect(config, expected, "Expect fewer.", "the case expects more than %zu arguments",
                      ARGUMENTS_MAX);
    JSON_EACH (key, expected) {
        const struct json *value = json_value_of(key);
        if (find_marker(value))
            check_alternatives(config, value);
        for (const struct json *inner = value + 1; inner < value + value->extent; inner++)
            if (find_marker(inner))
                config_defect(config, inner, "List whole values in the argument's own \"$oneOf\".",
                              "\"$oneOf\" and \"$optional\" cannot stand inside a value");
    }
}

static bool accepts(const struct json *expected, const struct json *given)
{
    const struct json *accepted = json_member(expected, "$oneOf");
    JSON_EACH (each, json_is(accepted, JSON_ARRAY) ? accepted : NULL)
        if (json_same(each, given))
            return true;
    return !accepted && json_same(expected, given);
}

static void grade_expected(struct pick *pick, const struct json *expected, const struct json *given)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    bool present = true, equal = true;
    JSON_EACH (key, expected) {
        const struct json *value = json_member_named(given, json_text(key, &scratch));
        if (value)
            equal &= accepts(json_value_of(key), value);
        else
            present &= json_is_true(json_member(json_value_of(key), "$optional"));
    }
    pick->holds[TRAIT_ALL_EXPECTED] = present;
    pick->holds[TRAIT_EXACT_VALUES] = present && equal;
}

static void grade_names(struct pick *pick, const struct parameters *parameters,
                        const struct json *given)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t required = 0;
    JSON_EACH (key, given) {
        struct span name = json_text(key, &scratch);
        required += roster_find(&parameters->required, name) != ROSTER_ABSENT;
        if (!parameters_allow(parameters, name))
            list_take(&pick->invented, span_copy(name));
    }
    pick->holds[TRAIT_HALLUCINATED] = pick->invented.count > 0;
    pick->holds[TRAIT_ALL_REQUIRED] = required == parameters->required.names.count;
}

void arguments_grade(struct pick *pick, const struct parameters *parameters,
                     const struct json *expected, const struct json *given)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    bool has_schema = parameters && parameters->known;
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        pick->checked[i] = has_schema || (i != TRAIT_HALLUCINATED && i != TRAIT_ALL_REQUIRED);

    struct span text = span_trim(json_text(given, &scratch));
    if (!given || json_is(given, JSON_NULL) || json_is(given, JSON_STRING))
        given = json_parse(&reader, text.size ? text : span_of("{}"));
    if (!json_is(given, JSON_OBJECT) || json_count(given) > ARGUMENTS_MAX) {
        pick->holds[TRAIT_UNPARSABLE] = true;
        return;
    }
    grade_expected(pick, expected, given);
    if (has_schema)
        grade_names(pick, parameters, given);
}
