/* The figures of `select`. */
#include "tests/unit/support/choosing.h"
#include "tests/unit/support/folder.h"

#define LIST "{'tool':'list_issues'}"
#define SEARCH "{'tool':'search_issues'}"
#define NONE "{'tool':null}"

#define SCORE(status, ...)                                                                         \
    sample_run(&select_command, status, "--cases", CASES, "--outputs", OUTPUTS, __VA_ARGS__)

static void start_with_three_strays(void)
{
    choosing_start();
    choosing_add_cases("own", 10, LIST, LIST);
    choosing_add_cases("found", 7, SEARCH, SEARCH);
    choosing_add_cases("stray", 3, SEARCH, LIST);
}

TEST(strays_cost_one_tool_precision_and_the_other_recall)
{
    start_with_three_strays();
    const char *result = choosing_score("result");
    assert_at(result, "/models/m/accuracy", "0.85");
    assert_at(result, "/models/m/tools/list_issues/precision", "0.7692307692");
    assert_at(result, "/models/m/tools/list_issues/recall", "1");
    assert_at(result, "/models/m/tools/search_issues/precision", "1");
    assert_at(result, "/models/m/tools/search_issues/recall", "0.7");
    assert_at(result, "/models/m/confusion/search_issues", "{'list_issues':3,'search_issues':7}");

    const char *text = SCORE(EXIT_DONE, "--tools", TOOLS, NULL);
    assert_contains(text, "list_issues       10       0.77    1.00  0.87");
    assert_contains(text, "search_issues     10       1.00    0.70  0.82");
    assert_contains(text, "search_issues → list_issues: 3 cases\n    stray0  Ask stray0\n");
}

TEST(the_first_call_is_the_choice_and_may_be_none_or_unknown)
{
    choosing_start();
    choosing_add_cases("quiet", 2, NONE, "");
    choosing_add_cases("eager", 1, NONE, LIST);
    choosing_add_cases("shy", 1, LIST, "");
    choosing_add_cases("late", 1, LIST, "{'tool':'ls'}," LIST);
    choosing_add_cases("sly", 1, NONE, "{'tool':'no call'}");
    choosing_add_cases("nul", 1, LIST, "{'tool':'list_issues\\u0000'}");
    const char *result = choosing_score("result");
    assert_at(result, "/models/m/confusion",
              "{'no call':{'no call':2,'unknown tool':1,'list_issues':1},"
              "'list_issues':{'no call':1,'unknown tool':2}}");
    assert_at(result, "/models/m/confused/0/examples/0/called", "'ls'");
    assert_at(result, "/untested", "['search_issues']");
}

TEST(arguments_are_graded_four_ways)
{
    static const struct {
        const char *given;
        const char *traits[5];
    } rows[] = {
        { "{'owner':'a','page':1.0}", { "0", "1", "1", "1", "0" } },
        { "{'owner':'a','page':2,'state':'open'}", { "0", "1", "1", "1", "0" } },
        { "'{\\'owner\\':\\'a\\',\\'page\\':1}'", { "0", "1", "1", "1", "0" } },
        { "{'owner':'a','page':1,'state':'shut'}", { "0", "1", "1", "0", "0" } },
        { "{'owner':'a','page':'1'}", { "0", "1", "1", "0", "0" } },
        { "{'owner':'a','page':1,'repo':'r'}", { "1", "1", "1", "1", "0" } },
        { "{'owner':'a'}", { "0", "0", "1", "0", "0" } },
        { "{'page':1}", { "0", "0", "0", "0", "0" } },
        { "''", { "0", "0", "0", "0", "0" } },
        { "'{\\'owner\\':'", { "0", "0", "0", "0", "1" } },
        { "[1]", { "0", "0", "0", "0", "1" } },
    };
    static const char *const keys[] = { "hallucinated", "allExpected", "allRequired", "exactValues",
                                        "unparsable" };
    for (size_t i = 0; i < COUNT(rows); i++) {
        choosing_start();
        choosing_add_cases("c", 1,
                           "{'tool':'list_issues','arguments':{'owner':'a','page':{'$oneOf':[1,2]},"
                           "'state':{'$oneOf':['open'],'$optional':true}}}",
                           NULL);
        choosing_add(OUTPUTS,
                     "{'id':'c0','model':'m','calls':[{'tool':'list_issues','arguments':%s}]}",
                     rows[i].given);
        const char *result = choosing_score("result");
        for (size_t j = 0; j < 2 * COUNT(keys); j++) {
            AUTO(buffer_free) struct buffer at = { 0 };
            buffer_format(&at, "/models/m%s/arguments/%s", j % 2 ? "/tools/list_issues" : "",
                          keys[j / 2]);
            ck_assert_msg(!strcmp(choosing_at(result, buffer_string(&at)), rows[i].traits[j / 2]),
                          "%s of %s", buffer_string(&at), rows[i].given);
        }
    }
}

TEST(a_name_is_invented_only_where_the_whole_schema_lacks_it)
{
    choosing_start();
    choosing_add(TOOLS,
                 "{'name':'joined','inputSchema':{'allOf':[{'$ref':'#/$defs/a'}],"
                 "'anyOf':[{'required':['b']},{}],'$defs':{'a':{'required':['a']}}}}");
    choosing_add(TOOLS, "{'name':'open','inputSchema':{'additionalProperties':true}}");
    choosing_add(TOOLS, "{'name':'loop','inputSchema':{'allOf':[{'$ref':'#'},{'$ref':'#'}]}}");
    choosing_add_cases("j", 2, "{'tool':'joined'}", "{'tool':'joined','arguments':{'a':1,'z':1}}");
    choosing_add_cases("o", 1, "{'tool':'open'}", "{'tool':'open','arguments':{'z':1}}");
    choosing_add_cases("l", 1, "{'tool':'loop'}", "{'tool':'loop','arguments':{'z':1}}");
    const char *result = choosing_score("result");
    assert_at(result, "/models/m/arguments/invented", "[{'tool':'joined','name':'z','cases':2}]");
    assert_at(result, "/models/m/tools/joined/arguments/allRequired", "1");
    assert_at(result, "/models/m/tools/loop/arguments/hallucinated", "null");
}

TEST(without_tools_what_needs_a_schema_is_not_checked)
{
    start_with_three_strays();
    const char *result = SCORE(EXIT_DONE, "--json", NULL);
    assert_at(result, "/models/m/accuracy", "0.85");
    assert_at(result, "/models/m/arguments/allRequired", "null");
    assert_contains(SCORE(EXIT_DONE, NULL), "no schema to be checked against: 17");
}

TEST(repeats_are_not_more_cases)
{
    start_with_three_strays();
    AUTO_FREE char *interval = strdup(choosing_at(choosing_score("once"), "/models/m/interval"));
    const char *lines = folder_bytes(OUTPUTS).data;
    for (int i = 0; i < 2; i++)
        folder_append(OUTPUTS, lines);
    const char *result = choosing_score("thrice");
    assert_at(result, "/models/m/cases", "20");
    assert_at(result, "/models/m/answers", "60");
    assert_at(result, "/models/m/interval", interval);

    choosing_add(OUTPUTS, "{'id':'stray0','model':'m','calls':[" SEARCH "]}");
    assert_at(choosing_score("uneven"), "/models/m/right", "17.25");
}

TEST(a_case_without_an_answer_is_set_apart_and_shown)
{
    choosing_start();
    choosing_add_cases("ok", 2, NONE, "");
    choosing_add_cases("gap", 2, NONE, NULL);
    choosing_add(OUTPUTS, "{'id':'gap1','model':'m','calls':[],'error':{'message':'HTTP 500'}}");
    choosing_add(OUTPUTS, "{'id':'ok1','model':'m','error':'HTTP 429'}");
    const char *result = choosing_score("result");
    assert_at(result, "/complete", "false");
    assert_at(result, "/models/m/cases", "2");
    assert_at(result, "/models/m/accuracy", "1");
    assert_at(result, "/models/m/missing", "['gap0']");
    assert_at(result, "/models/m/errors", "[{'id':'gap1','message':'HTTP 500'}]");
    const char *text = SCORE(EXIT_GATE_FAILED, "--strict", NULL);
    assert_contains(text, "2 of 4");
    assert_contains(text, "with no output: 1 (gap0)");
    assert_contains(text, "provider's error: 1 (gap1)\n  HTTP 500");

    test_file("outputs", span_of(""));
    assert_contains(SCORE(EXIT_INVALID, NULL), "no answer to score");
}

TEST(every_defect_has_its_line_and_column)
{
    static const char *const defects[] = {
        "cases:1:41: the expected tool \"list_issue\" is not on offer\n  Did you mean \"list_is",
        "cases:2:7: two cases have the id \"a\"",
        "cases:3:19: ",
        "cases:4:11: unknown key \"promt\"",
        "cases:4:1: \"prompt\" is missing",
        "cases:5:85: \"$oneOf\" accepts nothing",
        "cases:6:86: \"$oneOf\" and \"$optional\" cannot stand inside a value",
        "cases:7:1: each record must be an object",
        "outputs:1:1: \"calls\" is missing",
        "outputs:2:1: \"model\" is missing",
        "outputs:2:32: unknown key \"args\"",
    };
    choosing_start();
    choosing_add(CASES, "{'id':'a','prompt':'p','expect':{'tool':'list_issue'}}");
    choosing_add(CASES, "{'id':'a','prompt':'p','expect':" NONE "}");
    choosing_add(CASES, "{'id':'b','prompt'");
    choosing_add(CASES, "{'id':'c','promt':'p','expect':" NONE "}");
    for (size_t i = 0; i < 2; i++)
        choosing_add(CASES,
                     "{'id':'%zu','prompt':'p','expect':{'tool':'list_issues','arguments':"
                     "{'page':%s}}}",
                     i, i ? "{'$oneOf':[{'$oneOf':[1]}]}" : "{'$oneOf':[]}");
    choosing_add(CASES, "7");
    choosing_add(OUTPUTS, "{'id':'a','model':'m'}");
    choosing_add(OUTPUTS, "{'id':'a','calls':[{'tool':'t','args':{}}]}");
    const char *text = SCORE(EXIT_DEFECTS, "--tools", TOOLS, NULL);
    for (size_t i = 0; i < COUNT(defects); i++)
        assert_contains(text, defects[i]);

    start_with_three_strays();
    choosing_add(OUTPUTS, "{'id':'own10','model':'m','calls':[]}");
    assert_contains(SCORE(EXIT_DEFECTS, NULL), "outputs:21:7: no case has the id \"own10\"");
}

TEST(files_read_the_same_however_they_were_saved)
{
#define ONE "{'id':1,'prompt':'é','expect':" LIST "}"
#define TWO "{'id':'2','prompt':'p','tags':[],'tools':[],'expect':" NONE "}"
    static const char *const forms[] = {
        "\xEF\xBB\xBF" ONE "\r\n\r\n\xEF\xBB\xBF" TWO,
        "// Mine\r" ONE "\r  " TWO " // Too\r",
        "[\n" ONE ",\n" TWO ",\n]",
        "{\n  'id': 1,\n  'prompt': 'é',\n  'expect': " LIST "\n}\n" TWO,
    };
    choosing_start();
    choosing_add(CASES, ONE "\n" TWO);
    choosing_add(OUTPUTS, "{'id':'1','model':'m','calls':[]}\n{'id':2,'model':'m','calls':[]}");
    const char *plain = choosing_score("result");
    assert_at(plain, "/models/m/accuracy", "0.5");
    for (size_t i = 0; i < COUNT(forms); i++) {
        test_file("cases", span_of(sample_json(forms[i])));
        assert_span_is(span_of(choosing_score("result")), plain);
    }
}

TEST(no_result_is_written_over_its_sources)
{
    start_with_three_strays();
    assert_contains(SCORE(EXIT_USAGE, "--save", OUTPUTS, NULL), "both name");
    choosing_score("result");
    sample_run(&report_command, EXIT_USAGE, test_path("result"), "--format=html", "-o",
               test_path("result"), NULL);
}

TEST(the_page_has_a_heat_map_and_a_strangers_text_stays_text)
{
    start_with_three_strays();
    choosing_add(TOOLS, "{'name':'<i>|\\u001b\\n','inputSchema':{}}");
    choosing_add(CASES, "{'id':'x','prompt':'<script>\\u200b','expect':" NONE "}");
    choosing_add(OUTPUTS, "{'id':'x','model':'m','calls':[{'tool':'<i>|\\u001b\\n'}]}");
    choosing_score("result");
    const char *page = sample_run(&report_command, 0, test_path("result"), "--format=html", NULL);
    assert_contains(page,
                    "<td class=\"failed\" data-shade=\"2\" "
                    "title=\"search_issues → list_issues\">3</td>");
    assert_contains(page, "&lt;script&gt;");
    ck_assert(!strstr(page, "<script") && !strstr(page, "<i>"));
    const char *comment = sample_run(&report_command, 0, test_path("result"), NULL);
    assert_contains(comment, "| \\<i\\>\\|\\\\x1b\\\\n |");
    assert_contains(comment, "but got `<i>|\\x1b\\n`");
    const char *all[] = { page, comment, SCORE(EXIT_DONE, "--tools", TOOLS, NULL) };
    for (size_t i = 0; i < COUNT(all); i++)
        ck_assert(!strchr(all[i], '\033') && !strstr(all[i], "\xE2\x80\x8B"));
}

TEST(a_large_heat_map_keeps_the_tools_with_mistakes)
{
    choosing_start();
    for (int i = 0; i < 30; i++) {
        choosing_add(TOOLS, "{'name':'t%d'}", i);
        choosing_add(CASES, "{'id':%d,'prompt':'p','expect':{'tool':'t%d'}}", i, i);
        choosing_add(OUTPUTS, "{'id':%d,'model':'m','calls':[{'tool':'t%d'}]}", i, i < 29 ? i : 28);
    }
    choosing_score("result");
    const char *page = sample_run(&report_command, 0, test_path("result"), "--format=html", NULL);
    assert_contains(page, "title=\"t29 → t28\">1<");
    assert_contains(page, "class=\"passed\" data-shade=\"5\" title=\"others → others\">10<");
}
