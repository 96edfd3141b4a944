/* Hostile schemas and instances end in "gave up", and large ordinary ones in a verdict. */
#include "common/memory.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/validate.h"

#define TOO_MANY_STEPS "could not be checked: the schema takes too many steps"
#define NO_MATCH_FOUND "could not be checked against the pattern"

/* Each level refers to the next one twice. */
static char *doubling(const char *keyword, size_t levels, const char *last)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    for (size_t i = 0; i < levels; i++)
        buffer_format(&out, "'%zu':{'%s':[{'$ref':'#/$defs/%zu'},{'$ref':'#/$defs/%zu'}]},", i,
                      keyword, i + 1, i + 1);
    return string_format("{'$ref':'#/$defs/0','$defs':{%s'%zu':%s}}", buffer_string(&out), levels,
                         last);
}

TEST(a_loop_gives_up_and_nothing_above_it_makes_that_a_pass)
{
    static const char *const wrappers[] = {
        "'allOf':[@]",
        "'not':@",
        "'not':{'not':@}",
        "'anyOf':[@,true]",
        "'oneOf':[@,true]",
        "'oneOf':[true,@]",
        "'if':@",
        "'if':@,'else':true",
        "'contains':@,'minContains':0",
        "'not':{'unevaluatedItems':@}",
    };
    for (size_t i = 0; i < COUNT(wrappers); i++) {
        int before = (int)strcspn(wrappers[i], "@");
        AUTO_FREE char *schema =
            string_format("{%.*s{'$ref':'#/$defs/a'}%s,'$defs':{'a':{'$ref':'#/$defs/a'}}}", before,
                          wrappers[i], wrappers[i] + before + 1);
        const char *said = validate(schema, "[1]");
        assert_contains(said, "gave up at");
        assert_contains(said, "the schema loops");
    }
    assert_contains(validate("{'$dynamicAnchor':'a','$dynamicRef':'#a'}", "1"), "gave up at");
}

TEST(an_exponential_schema_gives_up)
{
    AUTO_FREE char *shallow = doubling("allOf", 10, "true");
    AUTO_FREE char *all = doubling("allOf", 60, "true");
    AUTO_FREE char *any = doubling("anyOf", 60, "false");
    ck_assert_str_eq(validate(shallow, "1"), "valid");
    ck_assert_str_eq(validate(all, "1"), "gave up at : " TOO_MANY_STEPS);
    ck_assert_str_eq(validate(any, "1"), "gave up at : " TOO_MANY_STEPS);
}

/* 2,048 visits are few. Only the size of the value can spend the budget. */
TEST(each_keyword_pays_for_what_it_reads)
{
    AUTO_FREE char *string = validate_repeat("'", "\\n", 50000, "'");
    AUTO_FREE char *number = validate_repeat("1", "0", 50000, "");
    AUTO_FREE char *list = validate_repeat("[", "#,", 20000, "-1]");
    AUTO_FREE char *object = validate_repeat("{", "'#':0,", 20000, "'last':0}");
    const char *const cases[][2] = {
        { "{'minLength':1}", string },        { "{'pattern':''}", string },
        { "{'minimum':1}", number },          { "{'multipleOf':2}", number },
        { "{'type':'integer'}", number },     { "{'not':{'const':1}}", number },
        { "{'maxItems':1e9}", list },         { "{'uniqueItems':true}", list },
        { "{'contains':true}", list },        { "{'unevaluatedItems':true}", list },
        { "{'required':['last']}", object },  { "{'properties':{}}", object },
        { "{'propertyNames':true}", object }, { "{'patternProperties':{'x':true}}", object },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *schema = doubling("allOf", 11, cases[i][0]);
        ck_assert_str_eq(validate(cases[i][0], cases[i][1]), "valid");
        assert_contains(validate(schema, cases[i][1]), "gave up at");
    }
}

TEST(a_catastrophic_pattern_gives_up_even_under_not)
{
    AUTO_FREE char *short_run = validate_repeat("'", "a", 60, "!'");
    AUTO_FREE char *long_run = validate_repeat("'", "a", 59999, "!");
    AUTO_FREE char *long_runs = validate_repeat("'", long_run + 1, 8, "'");
    AUTO_FREE char *key = string_format("{%s:1}", short_run);
    assert_contains(validate("{'not':{'pattern':'^(a+)+$'}}", short_run), NO_MATCH_FOUND);
    assert_contains(validate("{'patternProperties':{'^(a+)+$':false}}", key), NO_MATCH_FOUND);
    assert_contains(validate("{'not':{'pattern':'(?=a+[xy])'}}", long_runs), NO_MATCH_FOUND);
    assert_contains(validate("{'not':{'pattern':'(?=a{60000})'}}", long_runs), NO_MATCH_FOUND);
    assert_contains(validate("{'not':{'pattern':'(a+)!\\\\1[xy]'}}", long_runs), NO_MATCH_FOUND);
}

TEST(searches_share_one_budget)
{
    const char *schema = "{'items':{'not':{'pattern':'^(a+)+$'}}}";
    AUTO_FREE char *many = validate_repeat("[", "'aaaaaaaaaaaaaaaa!',", 1000, "'']");
    ck_assert_str_eq(validate(schema, "['aaaaaaaaaaaaaaaa!']"), "valid");
    assert_contains(validate(schema, many), "gave up at");
}

TEST(a_pattern_gives_up_on_a_lone_surrogate)
{
    assert_contains(validate("{'not':{'pattern':'secret'}}", "'secret\\ud800'"), "gave up at");
}

TEST(the_deepest_instance_gets_a_verdict)
{
    const char *tree = "{'anyOf':[{'type':'null'},{'type':'array','items':{'$ref':'#'}}]}";
    AUTO_FREE char *opening = validate_repeat("", "[", 512, "null");
    AUTO_FREE char *deep = validate_repeat(opening, "]", 512, "");
    ck_assert_str_eq(validate(tree, deep), "valid");
}

TEST(ordinary_arguments_of_16_mib_pass)
{
    const struct schema_options policy = { .strict = true, .refuse_lookalikes = true };
    const char *text = "{'maxLength':2e7,'pattern':'^[a-z ]*$','not':{'pattern':'\\\\.\\\\.'}}";
    const char *rows = "{'uniqueItems':true,'items':{'type':'object','required':['id','path'],"
                       "'properties':{'id':{'type':'integer','minimum':0},"
                       "'path':{'pattern':'^/srv(/[a-z0-9]+)*$'},'kind':{'enum':['a','b']}},"
                       "'unevaluatedProperties':false}}";
    AUTO_FREE char *string = validate_repeat("'", "sixteen letters ", MIB, "'");
    AUTO_FREE char *list = validate_repeat("[", "{'id':#,'path':'/srv/data/#','kind':'a'},", 340000,
                                           "{'id':0,'path':'/srv'}]");
    ck_assert_uint_gt(strlen(list), 16 * MIB);
    ck_assert_str_eq(validate_with(policy, text, string), "valid");
    ck_assert_str_eq(validate_with(policy, rows, list), "valid");
}

TEST(a_repeated_group_may_outgrow_the_first_stack)
{
    AUTO_FREE char *string = validate_repeat("'", "ab/", 50000, "'");
    ck_assert_str_eq(validate("{'pattern':'^(?:[a-z]+/|-)*$'}", string), "valid");
}

TEST(a_repeat_is_found_in_a_huge_list)
{
    AUTO_FREE char *list = validate_repeat("[", "#,", 500000, "1.23e2]");
    ck_assert_str_eq(validate("{'uniqueItems':true}", list), "/500000: repeats an earlier item");
}

TEST(compiling_is_bounded)
{
    AUTO_FREE char *values = validate_repeat("{'enum':[", "0,", 200000, "0]}");
    AUTO_FREE char *pattern = validate_repeat("{'pattern':'", "a", 4097, "'}");
    AUTO_FREE char *uri = validate_repeat("{'$id':'", "a", 2049, "'}");
    AUTO_FREE char *patterns =
        validate_repeat("{'allOf':[", "{'pattern':'(?:a|b){999}'},", 999, "{}]}");
    AUTO_FREE char *anchors = validate_repeat("{'allOf':[", "{'$anchor':'a#'},", 20000, "{}]}");
    assert_contains(validate(values, "0"), "more than 4 MiB, or 200000 keys and values");
    assert_contains(validate(pattern, "0"), "more than 4096 bytes");
    assert_contains(validate(uri, "0"), "at most 2048 bytes");
    assert_contains(validate(patterns, "0"), "too much work to compile");
    assert_contains(validate(anchors, "0"), "too much work to compile");
}
