/* What the validator says, and what the public suite leaves out: exact numbers and ECMA's rules. */
#include "common/json/reader.h"
#include "common/memory.h"
#include "common/schema/locator.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/validate.h"

#define DRAFT_7 "'$schema':'http://json-schema.org/draft-07/schema#'"

TEST(a_failure_gives_the_pointer_and_the_cause)
{
    /* clang-format off */
    static const char *const cases[][3] = {
        { "{'type':'string'}", "1", ": must be a string, not a number" },
        { "{'type':['null','integer']}", "1.5", ": must be null or a whole number" },
        { "{'properties':{'a':{'items':{'minimum':1}}}}", "{'z':[0],'a':[1,0]}",
          "/a/1: must be at least 1" },
        { "{'additionalProperties':false}", "{'a/b~':1}", "/a~1b~0: is not allowed" },
        { "{'required':['a','b']}", "{'a':1}", ": must have the property 'b'" },
        { "{'enum':[ 'a', 1 ]}", "'b'", ": must be one of ['a',1]" },
        { "{'propertyNames':{'maxLength':1}}", "{'a':1,'bc':2}",
          "/bc: has a name that must have 1 or fewer characters" },
        { "{'uniqueItems':true}", "[{'a':1,'b':'c'},2,{'b':'\\u0063','a':10e-1}]",
          "/2: repeats an earlier item" },
        { "{'anyOf':[{'type':'null'},{'items':{'pattern':'^a'}}]}", "['a','b']",
          "/1: must match the pattern '^a'" },
        { "{'anyOf':[{'type':'null'},{'type':'array'}]}", "1",
          ": must be null or a list, not a number" },
        { "{'anyOf':[{'const':1},{'const':2}]}", "3",
          ": must match one of [{'const':1},{'const':2}]" },
        { "{'oneOf':[true,{}]}", "3", ": must match only one of [true,{}]" },
        { "{'not':{'const':3}}", "3", ": must not match {'const':3}" },
        { "{'allOf':[{'properties':{'a':true}}],'unevaluatedProperties':false}", "{'a':1,'b':2}",
          "/b: is not allowed" },
        { "{'prefixItems':[true],'contains':{'const':2},'unevaluatedItems':false}", "[1,2,3]",
          "/2: is not allowed" },
        { "{'if':{'required':['a']},'then':{'maxProperties':1}}", "{'a':1,'b':2}",
          ": must have 1 or fewer properties" },
        { "{'dependentRequired':{'a':['b']}}", "{'a':1}",
          ": must have the property 'b', which another needs" },
        { "{" DRAFT_7 ",'items':[true],'additionalItems':false}", "[1,2]", "/1: is not allowed" },
    };
    /* clang-format on */
    for (size_t i = 0; i < COUNT(cases); i++)
        ck_assert_str_eq(validate(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(a_failure_is_safe_to_show_and_cut_to_fit)
{
    ck_assert_str_eq(validate("{'additionalProperties':false}", "{'\\u001b[2J\\u202e':1}"),
                     "/\\x1b[2J\\u{202e}: is not allowed");

    AUTO_FREE char *opening = validate_repeat("", "{'ééééééééé':", 200, "1");
    AUTO_FREE char *deep = validate_repeat(opening, "}", 200, "");
    assert_contains(validate("{'type':'object','additionalProperties':{'$ref':'#'}}", deep),
                    "…: must be an object");

    AUTO_FREE char *choices = validate_repeat("{'enum':[", "'\\u202e#',", 1000, "0]}");
    const char *said = validate(choices, "1");
    ck_assert(span_ends_with(span_of(said), "…"));
    ck_assert_uint_lt(strlen(said), sizeof(struct schema_failure));
}

TEST(numbers_are_exact_decimals)
{
    static const struct {
        const char *schema;
        const char *passes;
        const char *fails;
    } cases[] = {
        { "{'maximum':9007199254740992}", "9007199254740992.0", "9007199254740993" },
        { "{'exclusiveMinimum':0}", "1e-999", "-0.0" },
        { "{'type':'integer'}", "1.5e400", "1.00000000000000000000001" },
        { "{'multipleOf':0.01}", "19.99", "19.991" },
        { "{'multipleOf':0.1}", "0.3", "0.30000000000000004" },
        { "{'multipleOf':3}", "3e999999999999", "1e999999999999" },
        { "{'multipleOf':1024}", "1e10", "1e9" },
        { "{'multipleOf':1e30}", "-0", "1e29" },
        { "{'multipleOf':9999999999999999999999999999999999999}",
          "987649999999999999999999999999999999901235",
          "987649999999999999999999999999999999901236" },
        { "{'uniqueItems':true}", "[9007199254740992,9007199254740993]", "[0,-0.0e5]" },
        { "{'maxLength':1e30,'minLength':2.0}", "'\\ud83d\\ude00\\ud83d'", "'\\ud83d\\ude00'" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        ck_assert_str_eq(validate(cases[i].schema, cases[i].passes), "valid");
        ck_assert(strchr(":/", validate(cases[i].schema, cases[i].fails)[0]));
    }
}

TEST(multiples_agree_with_integer_arithmetic)
{
    for (int round = 0; round < 2000; round++) {
        size_t divisor = 1 + test_random(40);
        size_t number = test_random(400);
        size_t shift = test_random(4);
        size_t scaled = number * (size_t[]){ 1, 10, 100, 1000 }[shift];
        AUTO_FREE char *schema = string_format("{'multipleOf':0.%03zu}", divisor);
        AUTO_FREE char *instance = string_format("%zu.0e-%zu", number, 3 - shift);
        ck_assert_int_eq(strcmp(validate(schema, instance), "valid") == 0, scaled % divisor == 0);
    }
}

TEST(patterns_mean_what_they_do_in_javascript)
{
    static const char *const cases[][3] = {
        { "^a$", "a", "a\\n" },
        { "^.$", "\\ud83d\\ude00", "\\r" },
        { "^.$", "\\u0085", "\\u2028" },
        { "^\\\\d\\\\w$", "1a", "١é" },
        { "^\\\\s[\\\\s]$", "\\ufeff\\u00a0", "\\u0085 " },
        { "^\\\\S[\\\\S]$", "\\u0085\\u0000", "a\\u3000" },
        { "^\\\\v$", "\\u000b", "\\n" },
        { "^\\\\ud83d\\\\ude00\\\\u{e9}\\\\u0041$", "😀éA", "😀éa" },
        { "^[\\\\w-.]+$", "a-.", "a," },
        { "^[+-\\\\s]$", "-", "," },
        { "^[[:alpha:]]$", ":]", "b" },
        { "^[^]$|[]", "\\n", "" },
        { "^\\\\p{gc=Uppercase_Letter}\\\\P{L}\\\\p{Script=Greek}$", "É1α", "é1α" },
        { "^(?:(?<x>a)|b)\\\\k<x>$", "b", "a" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *schema = string_format("{'pattern':'%s'}", cases[i][0]);
        AUTO_FREE char *matching = string_format("'%s'", cases[i][1]);
        AUTO_FREE char *other = string_format("'%s'", cases[i][2]);
        ck_assert_str_eq(validate(schema, matching), "valid");
        assert_contains(validate(schema, other), "must match the pattern");
    }
}

TEST(a_defect_points_at_its_place)
{
    static const char *const cases[][2] = {
        { "{'items':[true]}", "defect at [true]: a schema must be an object" },
        { "{'type':['string','int']}", "defect at 'int': 'type' cannot take 'int'" },
        { "{'minLength':-1}", "defect at -1: 'minLength' cannot take -1. Give it a whole" },
        { "{'maxItems':-1e30}", "defect at -1e30" },
        { "{'multipleOf':0}", "defect at 0" },
        { "{'multipleOf':1.0000000000000000000000000000000000001}", "37 significant digits" },
        { "{'required':true}", "defect at true" },
        { "{'anyOf':[]}", "defect at []" },
        { "{'pattern':'('}", "defect at '(': '(' is not a pattern: missing closing" },
        { "{'pattern':'a\\\\Z'}", "no such escape or group as at offset 1" },
        { "{'patternProperties':{'(*ACCEPT)':true}}", "defect at '(*ACCEPT)'" },
        { "{'pattern':'(?i)a'}", "no such escape or group" },
        { "{'$ref':'#/$defs/a'}", "defect at '#/$defs/a': '#/$defs/a' leads nowhere" },
        { "{'$ref':'#a'}", "leads nowhere" },
        { "{'$ref':1}", "defect at 1: 1 is not a URI" },
        { "{'$id':'#a'}", "cannot have a fragment" },
        { "{'$anchor':'a','not':{'$anchor':'a'}}", "'a' names two schemas" },
        { "{'not':{'$id':'a'},'items':{'$id':'./a'}}", "names two schemas" },
        { "{'not':{" DRAFT_7 "}}", "needs an '$id' of its own" },
        { "{'const':{'\\ud800':1,'\\ud801':2}}", "the schema cannot be read" },
        { "{'$ref':'other.json'}", "unsupported at 'other.json'" },
        { "{'$defs':{'unused':{'$ref':'urn:example:other'}}}", "unsupported at" },
        { "{'$schema':'http://json-schema.org/draft-04/schema#'}", "unsupported at" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(validate(cases[i][0], "1"), cases[i][1]);
}

TEST(a_dynamic_reference_takes_the_outermost_anchor)
{
    const char *schema = "{'$ref':'list','$defs':{"
                         "'mine':{'$dynamicAnchor':'item','type':'string'},"
                         "'list':{'$id':'list','items':{'$dynamicRef':'#item'},"
                         "'$defs':{'any':{'$dynamicAnchor':'item'}}}}}";
    ck_assert_str_eq(validate(schema, "['a',1]"), "/1: must be a string, not a number");
}

TEST(references_resolve_as_in_rfc_3986)
{
    static const char *const cases[][3] = {
        { "g", "s://a/b/c/g", "" },      { "//g", "s://g", "" },
        { "?y", "s://a/b/c/d?y", "" },   { "#%25s%2", "s://a/b/c/d?q", "%s%2" },
        { ".", "s://a/b/c/", "" },       { "..", "s://a/b/", "" },
        { "../../../g", "s://a/g", "" }, { "/./g/../h#/x%22", "s://a/h", "/x\"" },
        { "urn:x:y#z", "urn:x:y", "z" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buffer_free) struct buffer uri = { 0 };
        AUTO(buffer_free) struct buffer fragment = { 0 };
        locator_resolve(span_of("s://a/b/c/d?q"), span_of(cases[i][0]), &uri, &fragment);
        assert_span_is(buffer_span(&uri), cases[i][1]);
        assert_span_is(buffer_span(&fragment), cases[i][2]);
    }
}

TEST(the_source_is_compact_and_an_absent_instance_is_invalid)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct schema_defect defect;
    struct schema_failure failure;
    const struct json *root = json_parse(&reader, span_of("{ \"minimum\" :\r\n 1.50 }"));
    struct schema *schema = schema_compile(root, SCHEMA_PLAIN, &defect);
    assert_span_is(schema_source(schema), "{\"minimum\":1.50}");
    ck_assert_int_eq(schema_check(schema, NULL, &failure), SCHEMA_INVALID);
    ck_assert_str_eq(failure.cause, "is missing");
    schema_free(schema);
    ck_assert_ptr_null(schema_compile(NULL, SCHEMA_PLAIN, &defect));
}
