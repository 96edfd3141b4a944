/* The draft, strict and look-alike options. Each case first shows what happens without one. */
#include "common/memory.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/validate.h"

#define DRAFT_7 "'$schema':'http://json-schema.org/draft-07/schema#'"

static const struct schema_options strict = { .strict = true };
static const struct schema_options wary = { .refuse_lookalikes = true };

TEST(the_option_picks_the_draft_unless_the_schema_does)
{
    const struct schema_options draft7 = { .draft7 = true };
    const char *named = "{'$schema':'https://json-schema.org/draft/2020-12/schema',"
                        "'prefixItems':[false]}";
    ck_assert_str_eq(validate("{'prefixItems':[false]}", "[1]"), "/0: is not allowed");
    ck_assert_str_eq(validate_with(draft7, "{'prefixItems':[false]}", "[1]"), "valid");
    ck_assert_str_eq(validate_with(draft7, named, "[1]"), "/0: is not allowed");
    ck_assert_str_eq(validate("{'allOf':[{'$id':'old'," DRAFT_7 ",'items':[false]}]}", "[1]"),
                     "/0: is not allowed");
}

TEST(strict_refuses_whatever_would_enforce_nothing)
{
    /* clang-format off */
    static const char *const cases[][2] = {
        { "{'properties':{'a':{'maxLenght':1}}}",
          "defect at 'maxLenght': 'maxLenght' is not a JSON Schema keyword. "
          "Did you mean 'maxLength'?" },
        { "{'branch':{'const':'main'}}", "Put an argument under 'properties'" },
        { "{'$defs':{'unused':{'Type':'string'}}}", "Did you mean 'type'?" },
        { "{'format':'uri'}", "defect at 'format': 'format' is only an annotation" },
        { "{'contentEncoding':'base64'}", "would enforce nothing" },
        { "{'dependencies':{'a':['b']}}", "'dependencies' is not a keyword of draft 2020-12" },
        { "{" DRAFT_7 ",'unevaluatedProperties':false}", "is not a keyword of draft 7" },
        { "{'then':false}", "'then' does nothing without 'if'" },
        { "{'if':false}", "'if' does nothing without 'then'" },
        { "{'maxContains':1}", "'maxContains' does nothing without 'contains'" },
        { "{" DRAFT_7 ",'items':{},'additionalItems':false}", "without a list in 'items'" },
        { "{" DRAFT_7 ",'$ref':'#/definitions/a','definitions':{'a':{}},'maximum':0}",
          "draft 7 ignores 'maximum' beside '$ref'" },
    };
    /* clang-format on */
    for (size_t i = 0; i < COUNT(cases); i++) {
        ck_assert_str_eq(validate(cases[i][0], "1"), "valid");
        assert_contains(validate_with(strict, cases[i][0], "1"), cases[i][1]);
    }
}

TEST(strict_accepts_notes_and_any_name_in_data)
{
    const char *schema = "{'title':'t','description':'d','default':{'format':1},'examples':[],"
                         "'$comment':'c','x-owner':{'typo':1},'deprecated':false,'if':true,"
                         "'else':false,'properties':{'format':{'const':{'typo':1}}}}";
    ck_assert_str_eq(validate_with(strict, schema, "{}"), "valid");
}

TEST(a_lookalike_of_a_key_that_is_read_is_refused)
{
    /* clang-format off */
    static const char *const cases[][3] = {
        { "{'properties':{'path':false}}", "{'Path':1}", "/Path" },
        { "{'properties':{'path':{'const':1}}}", "{'path':1,'PATH':2}", "/PATH" },
        { "{'properties':{'task':false}}", "{'ta\\u017f\\u212a':1}", "/ta\u017f\u212a" },
        { "{'properties':{'path':false}}", "{'path\\u0000x':1}", "/path\\x00x" },
        { "{'properties':{'größe':false}}", "{'Größe':1}", "/Größe" },
        { "{'items':{'properties':{'a':false}}}", "[{},{'A':1}]", "/1/A" },
        { "{'not':{'required':['force']}}", "{'Force':1}", "/Force" },
        { "{'not':{'minProperties':2,'required':['a']}}", "{'A':1}", "/A" },
        { "{'if':{'required':['a']},'then':false}", "{'A':1}", "/A" },
        { "{'anyOf':[{'required':['a']},true]}", "{'A':1}", "/A" },
        { "{'anyOf':[true,{'required':['a']}]}", "{'A':1}", "/A" },
        { "{'oneOf':[true,{'required':['a']}]}", "{'A':1}", "/A" },
        { "{'contains':{'required':['a']},'minContains':0}", "[{'A':1}]", "/0/A" },
        { "{'dependentRequired':{'a':['b']}}", "{'A':1}", "/A" },
        { "{'dependentRequired':{'a':['b']}}", "{'a':1,'b':1,'B':1}", "/B" },
        { "{'dependentSchemas':{'a':false}}", "{'A':1}", "/A" },
        { "{" DRAFT_7 ",'dependencies':{'a':false}}", "{'A':1}", "/A" },
        { "{'not':{'const':{'a':[0,{'b':1}]}}}", "{'a':[0,{'B':1}]}", "/a/1/B" },
        { "{'not':{'enum':[1,{'a':1}]}}", "{'A':1}", "/A" },
        { "{'propertyNames':{'not':{'enum':['force']}}}", "{'FORCE':1}", "/FORCE" },
    };
    /* clang-format on */
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *refusal =
            string_format("%s: has a name that could be mistaken for '", cases[i][2]);
        ck_assert_str_eq(validate(cases[i][0], cases[i][1]), "valid");
        assert_contains(validate_with(wary, cases[i][0], cases[i][1]), refusal);
    }
}

TEST(data_that_nothing_reads_may_hold_lookalikes)
{
    const char *schema = "{'properties':{'name':{'not':{'const':'x'}},'data':{'type':'object'}}}";
    ck_assert_str_eq(validate_with(wary, schema, "{'name':'X','data':{'name':1,'Name':2}}"),
                     "valid");
    ck_assert_str_eq(validate_with(wary, schema, "{'names':1,'other':1,'Other':2}"), "valid");
}
