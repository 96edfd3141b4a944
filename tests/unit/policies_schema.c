/* Holds the schemas in policies/ to the tables that their readers use. */
#include "common/io.h"
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/policy/keys.h"
#include "common/policy/shipped.h"
#include "replay/oracle/check.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/validate.h"

#include <inttypes.h>

#define POLICY "policy.schema.json"
#define EVALUATION "evaluation.schema.json"

static char *read_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    ck_assert_msg(io_read_file(path, MIB, &text, &err), "%s", err.message);
    return span_copy(buffer_span(&text));
}

/* Nothing is fetched, so both files go into one document, each under its name. */
static struct schema *compile(const char *name)
{
    AUTO_FREE char *policy = read_file("policies", POLICY);
    AUTO_FREE char *evaluation = read_file("policies", EVALUATION);
    AUTO_FREE char *bundle = string_format("{\"$ref\":\"%s\",\"$defs\":{\"a\":{\"$id\":\"" POLICY
                                           "\",%s,\"b\":{\"$id\":\"" EVALUATION "\",%s}}",
                                           name, policy + 1, evaluation + 1);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct schema_defect defect;
    struct schema *schema = schema_compile(json_parse(&reader, span_of(bundle)),
                                           (struct schema_options){ .strict = true }, &defect);
    ck_assert_msg(schema, "%s", defect.message);
    return schema;
}

/* `place` is the pointer of the failure, or NULL where the text must be valid. */
static void expect(const char *name, struct span text, const char *place)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    ck_assert(config_parse(&config, "sample", text, &defects));
    struct schema *schema = compile(name);
    struct schema_failure failure = { 0 };
    enum schema_verdict verdict = schema_check(schema, config.root, &failure);
    schema_free(schema);
    ck_assert_msg(verdict == (place ? SCHEMA_INVALID : SCHEMA_VALID), "%s %s in %.*s",
                  failure.pointer, failure.cause, (int)size_min(text.size, 500), text.data);
    ck_assert_str_eq(failure.pointer, place ? place : "");
}

static void expect_sketch(const char *name, const char *sketch, const char *place)
{
    AUTO_FREE char *text = string_copy(sketch);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    expect(name, span_of(text), place);
}

TEST(the_policy_schema_has_exactly_the_keys_of_the_table)
{
    AUTO_FREE char *text = read_file("policies", POLICY);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *properties = json_member(json_parse(&reader, span_of(text)), "properties");
    size_t count = 0;
    for (const struct policy_key *key = policy_keys; key->name; key++, count++)
        ck_assert_msg(json_member(properties, key->name), "add %s to " POLICY, key->name);
    ck_assert_uint_eq(json_count(properties), count);
}

TEST(each_key_has_the_type_of_its_row)
{
    for (const struct policy_key *key = policy_keys; key->name; key++) {
        bool is_list =
            key->shape == KEY_LIST || key->shape == KEY_TOOLS || key->shape == KEY_EXTENDS;
        const struct {
            const char *value;
            bool fits;
        } samples[] = {
            { "1", key->shape == KEY_NUMBER },
            { "true", key->shape == KEY_SWITCH },
            { "[]", is_list },
            { "{}", key->shape == KEY_LIMITS },
        };
        AUTO_FREE char *place = string_format("/%s", key->name);
        for (size_t i = 0; i < COUNT(samples); i++) {
            AUTO_FREE char *sketch = string_format("{'%s':%s}", key->name, samples[i].value);
            expect_sketch(POLICY, sketch, samples[i].fits ? NULL : place);
        }
    }
}

static bool takes_limit(const char *name, int64_t number)
{
    AUTO_FREE char *text = string_format("%" PRId64, number);
    struct policy policy = { 0 };
    struct error err;
    return policy_set_limit(&policy, span_of(name), text, &err);
}

TEST(the_policy_schema_has_each_limit_with_its_range)
{
    AUTO_FREE char *text = read_file("policies", POLICY);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *limits =
        json_at(json_parse(&reader, span_of(text)), span_of("/properties/limits/properties"));
    ck_assert_uint_eq(json_count(limits), LIMIT_COUNT);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const char *name = policy_limit_name(limit);
        int64_t least = 0;
        int64_t most = 0;
        ck_assert(json_to_integer(json_member(json_member(limits, name), "minimum"), &least));
        ck_assert(json_to_integer(json_member(json_member(limits, name), "maximum"), &most));
        ck_assert(takes_limit(name, least) && !takes_limit(name, least - 1));
        ck_assert(takes_limit(name, most) && !takes_limit(name, most + 1));
    }
}

TEST(the_evaluation_schema_has_exactly_the_operators_that_are_built)
{
    AUTO_FREE char *text = read_file("policies", EVALUATION);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *root = json_parse(&reader, span_of(text));
    const struct json *operands = json_at(root, span_of("/definitions/operation/properties"));
    AUTO_FREE char *names = span_copy(json_source(json_at(root, span_of("/definitions/operator"))));
    for (const struct check_operator *op = check_operators; op->name; op++) {
        AUTO_FREE char *quoted = string_format("'%s'", op->name);
        bool built = op->judge != NULL;
        bool named = strcmp(validate(names, quoted), "valid") == 0;
        bool described = json_member(operands, op->name);
        ck_assert_msg(named == built && described == built, "update %s in " EVALUATION, op->name);
    }
}

TEST(shipped_policies_and_the_example_are_valid)
{
    ck_assert_ptr_nonnull(shipped_policies[0].name);
    for (const struct shipped_policy *shipped = shipped_policies; shipped->name; shipped++)
        expect(POLICY, shipped->text, NULL);
    AUTO_FREE char *policy = read_file("contrib/examples/grader", "policy.json");
    AUTO_FREE char *evaluation = read_file("contrib/examples/grader", "evaluation.json");
    expect(POLICY, span_of(policy), NULL);
    expect(EVALUATION, span_of(evaluation), NULL);
    AUTO_FREE char *lift = read_file("contrib/examples/releases", "evaluation.json");
    expect(EVALUATION, span_of(lift), NULL);
}

TEST(mistakes_are_found_where_they_are)
{
    static const char *const cases[][3] = {
        { POLICY, "{'tools':['a',{'name':'b','arguments':{},'maxCalls':0}]}", NULL },
        { POLICY, "{'tool':[]}", "/tool" },
        { POLICY, "{'tools':['a',{'name':'b','pin':'sha256:00'}]}", "/tools/1/pin" },
        { POLICY, "{'hosts':['example.com']}", "/hosts/0" },
        { POLICY, "{'environmentKeys':['A=$ *','B*']}", "/environmentKeys/1" },
        { EVALUATION, "{'plan':[{'stepId':'a','operationId':'b','inputBinding':{}}]}", NULL },
        { EVALUATION, "{'plan':[{'stepId':'a'}]}", "/plan/0" },
        { EVALUATION, "{'harness':{'preset':'claude'}}", "/harness/preset" },
        { EVALUATION, "{'tasks':[{'id':'a','prompt':'b','checks':[{'at':'/calls','length':0}]}]}",
          NULL },
        { EVALUATION, "{'registry':[{'maxWaitMs':0}]}", "/registry/0/maxWaitMs" },
        { EVALUATION, "{'oracles':[{'id':'a','at':'/calls'}]}", "/oracles/0" },
        { EVALUATION, "{'oracles':[{'id':'a','not':{'equal':1}}]}", "/oracles/0/not/equal" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_sketch(cases[i][0], cases[i][1], cases[i][2]);
}
