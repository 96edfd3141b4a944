/* Comparing two results of `select`. */
#include "tests/unit/support/choosing.h"
#include "tests/unit/support/folder.h"

#define LIST "{'tool':'list_issues','arguments':{'owner':'a','page':1}}"
#define SEARCH "{'tool':'search_issues'}"

#define COMPARE(status, ...)                                                                       \
    sample_run(&compare_command, status, test_path("before"), test_path("after"), __VA_ARGS__)

/* Ten cases for each tool. Some of each get another answer than the right one. */
static void score_side(const char *side, int odd_lists, const char *list_answer, int odd_searches,
                       const char *search_answer)
{
    choosing_start();
    choosing_add_cases("l", 10, LIST, NULL);
    choosing_add_cases("s", 10, SEARCH, NULL);
    for (int i = 0; i < 10; i++) {
        choosing_add(OUTPUTS, "{'id':'l%d','model':'m','calls':[%s]}", i,
                     i < odd_lists ? list_answer : LIST);
        if (i >= odd_searches || search_answer)
            choosing_add(OUTPUTS, "{'id':'s%d','model':'m','calls':[%s]}", i,
                         i < odd_searches ? search_answer : SEARCH);
    }
    choosing_score(side);
}

TEST(one_tools_drop_fails_the_gate_while_accuracy_rises)
{
    score_side("before", 5, "", 0, NULL);
    score_side("after", 0, NULL, 1, LIST);
    const char *versus = COMPARE(EXIT_GATE_FAILED, "--json", NULL);
    assert_at(versus, "/models/0/accuracy/before", "0.75");
    assert_at(versus, "/models/0/accuracy/after", "0.95");
    assert_at(versus, "/models/0/accuracy/p", "0.21875");
    assert_at(versus, "/models/0/lost", "['s0']");
    const char *text = COMPARE(EXIT_GATE_FAILED, NULL);
    assert_contains(text, "list_issues: precision 1.000 → 0.909");
    assert_contains(text, "search_issues: recall 1.000 → 0.900");
    assert_contains(COMPARE(EXIT_DONE, "--max-drop=0.1", NULL), "tolerated  search_issues: recall");
    COMPARE(EXIT_GATE_FAILED, "--max-drop=0.095", NULL);
    COMPARE(EXIT_USAGE, "--max-drop=5%", NULL);
    COMPARE(EXIT_USAGE, "--max-drop=nan", NULL);
}

TEST(each_argument_figure_is_gated)
{
    static const char *const rows[][2] = {
        { "{'owner':'a','page':1,'repo':1}", "list_issues: invented 0.000 → 0.100" },
        { "{'owner':'a'}", "list_issues: all expected 1.000 → 0.900" },
        { "{'page':1}", "list_issues: all required 1.000 → 0.900" },
        { "{'owner':'b','page':1}", "list_issues: exact values 1.000 → 0.900" },
    };
    score_side("before", 0, NULL, 0, NULL);
    choosing_score("after");
    assert_contains(COMPARE(EXIT_DONE, NULL), "No regression.");
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO(buffer_free) struct buffer call = { 0 };
        buffer_format(&call, "{'tool':'list_issues','arguments':%s}", rows[i][0]);
        score_side("after", 1, buffer_string(&call), 0, NULL);
        assert_contains(COMPARE(EXIT_GATE_FAILED, NULL), rows[i][1]);
        sample_run(&compare_command, EXIT_DONE, test_path("after"), test_path("before"), NULL);
    }
}

TEST(a_shown_fall_in_accuracy_is_never_tolerated)
{
    score_side("before", 0, NULL, 0, NULL);
    score_side("after", 3, "", 3, "");
    const char *versus = COMPARE(EXIT_GATE_FAILED, "--max-drop=0.5", "--json", NULL);
    assert_at(versus, "/models/0/drops", "[]");
    assert_at(versus, "/models/0/accuracy/p", "0.03125");
    assert_at(versus, "/models/0/accuracy/effect", "'worse'");
}

static void repeat_outputs(const char *side)
{
    const char *lines = folder_bytes(OUTPUTS).data;
    for (int i = 0; i < 9; i++)
        folder_append(OUTPUTS, lines);
    choosing_score(side);
}

TEST(repeats_make_no_change_significant_and_are_matched_in_number)
{
    score_side("before", 2, "", 0, NULL);
    repeat_outputs("before");
    score_side("after", 0, NULL, 0, NULL);
    repeat_outputs("after");
    assert_at(COMPARE(EXIT_DONE, "--json", NULL), "/models/0/accuracy/p", "0.5");

    score_side("before", 0, NULL, 0, NULL);
    choosing_add(OUTPUTS, "{'id':'s3','model':'m','calls':[]}");
    choosing_score("after");
    assert_at(COMPARE(EXIT_DONE, "--json", NULL), "/models/0/trimmed", "['s3']");
}

TEST(what_is_missing_is_no_pass)
{
    score_side("before", 0, NULL, 0, NULL);
    sample_run(&select_command, 0, "--cases", CASES, "--outputs", OUTPUTS, "--save",
               test_path("after"), NULL);
    assert_contains(COMPARE(EXIT_INVALID, NULL), "no schema to check against");

    score_side("after", 0, NULL, 1, NULL);
    assert_contains(COMPARE(EXIT_INVALID, NULL), "one side has no answer: 1 (s0)");

    choosing_start();
    choosing_add_cases("other", 1, SEARCH, SEARCH);
    choosing_score("after");
    assert_contains(COMPARE(EXIT_INVALID, NULL), "no case has an answer on both sides");

    choosing_add(OUTPUTS, "{'id':'other0','model':'n','calls':[]}");
    choosing_score("before");
    assert_contains(COMPARE(EXIT_INVALID, NULL), "Models that are gone: 1 (n)");
}

TEST(a_renamed_tool_is_compared_with_its_old_self)
{
    score_side("before", 0, NULL, 0, NULL);
    choosing_start();
    choosing_add(TOOLS, "{'name':'find','inputSchema':{}}");
    choosing_add_cases("l", 10, LIST, LIST);
    choosing_add_cases("s", 10, "{'tool':'find'}", NULL);
    for (int i = 0; i < 10; i++)
        choosing_add(OUTPUTS, "{'id':'s%d','model':'m','calls':[%s]}", i,
                     i ? "{'tool':'find'}" : "");
    choosing_score("after");
    const char *versus = COMPARE(EXIT_GATE_FAILED, "--json", NULL);
    assert_at(versus, "/models/0/renamed", "{'search_issues':'find'}");
    assert_at(versus, "/models/0/drops",
              "[{'tool':'find','figure':'recall','before':1,'after':0.9,'cases':10}]");
}

TEST(a_damaged_result_is_refused_or_shown_and_crashes_nothing)
{
    score_side("before", 2, "{'tool':'ls'}", 2, LIST);
    AUTO_FREE char *whole = strdup(folder_bytes(test_path("before")).data);
    test_file("after", span_head(span_of(whole), 500));
    assert_contains(COMPARE(EXIT_INVALID, NULL), "cannot read");

    test_file(
        "after",
        span_of(sample_json(
            "{'format':1,'kind':'tool-selection','untested':{'a':1},'models':{'m':{"
            "'cases':1e999,'tools':{'t':[]},'confusion':{'a':{'b':1e999,'c':-1},'d':[1]},"
            "'confused':[1,{'examples':{'a':[]}}],'errors':[[]],'choices':[{'id':'l0'}]}}}")));
    assert_contains(COMPARE(EXIT_INVALID, NULL), "not as `select` wrote them");
    assert_contains(sample_run(&report_command, 0, test_path("after"), "--format=html", NULL),
                    "</html>");
}
