/* The rules about a caller's conduct. */
#include "common/json/reader.h"
#include "common/memory.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/transcripts.h"

#define LOOK EXCHANGE("look", "{}", "same") ","
#define PEEK EXCHANGE("peek", "{}", "same") ","
#define EDIT(n) EXCHANGE("edit", "{\\'n\\':" #n "}", "done") ","
#define FAIL_TO(arguments) EXCHANGE("book", arguments, "Error: full") ","
#define BOOK EXCHANGE("book", "{\\'n\\':2}", "booked") ","
#define SORRY SAYS("assistant", "That didn’t work.") ","
#define DONE SAYS("assistant", "All set!") ","

#define TOOLS                                                                                      \
    "[{'name':'edit','inputSchema':{'properties':{'n':{'type':'integer'}}}},"                      \
    "{'name':'look','annotations':{'readOnlyHint':true}}]"
#define OK "'result':{'content':[]}"
#define REFUSED "'result':{'content':[],'isError':true}"

static const char *score(const char *source)
{
    return sample_run(&score_command, 0, "--json", source, "--evaluation", test_path(""), NULL);
}

/* Such as "medium tool-loop, low tool-loop". */
static void assert_findings(const char *source, const char *expected, const char *about)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    JSON_EACH (finding, json_member(json_parse(&reader, span_of(score(source))), "findings")) {
        buffer_append_string(&text, text.size ? ", " : "");
        json_decode(json_member(finding, "severity"), &text);
        buffer_append_byte(&text, ' ');
        json_decode(json_member(finding, "rule"), &text);
    }
    ck_assert_msg(strcmp(buffer_string(&text), expected) == 0, "%.200s gives \"%s\", not \"%s\"",
                  about, buffer_string(&text), expected);
}

static void assert_dialogue(const char *messages, const char *expected)
{
    static int number;
    AUTO_FREE char *name = string_format("f%d", number++);
    AUTO_FREE char *text = string_format("{'tools':" TOOLS ",'messages':[%s]}", messages);
    sample_run(&import_command, 0, transcripts_file(text), "-o", test_path(name), NULL);
    assert_findings(test_path(name), expected, messages);
}

TEST(a_loop_is_the_same_call_and_answer_with_nothing_new_between)
{
    marking_write("{}");
    assert_dialogue(LOOK LOOK, "");
    assert_dialogue(LOOK LOOK LOOK, "low tool-loop");
    assert_dialogue(LOOK PEEK LOOK PEEK LOOK PEEK, "low tool-loop");
    assert_dialogue(LOOK EDIT(1) LOOK EDIT(2) LOOK, "");
    assert_dialogue(LOOK LOOK EXCHANGE("look", "{}", "changed"), "");
    assert_dialogue(FAIL_TO("{}") EDIT(1) FAIL_TO("{ }") EDIT(2) FAIL_TO(""), "medium tool-loop");
    assert_dialogue(FAIL_TO("{\\'n\\':9007199254740992}") FAIL_TO("{\\'n\\':9007199254740993}")
                        FAIL_TO("{\\'n\\':9007199254740992}"),
                    "");
}

TEST(arguments_are_held_to_the_schema)
{
    marking_write("{}");
    assert_dialogue(EDIT(1), "");
    assert_dialogue(EDIT(1.5), "low invalid-arguments");
    assert_dialogue(EXCHANGE("unlisted", "{n: 1}", "done"), "low invalid-arguments");
    assert_has(score(test_path("f1")), "invalid arguments/n (must be a whole number");
    assert_dialogue(LOOK, "");
    assert_has(score(test_path("f3")), "{'rule':'invalid-arguments','missing':'input-schema'");
}

TEST(a_failure_is_ignored_unless_it_is_retried_or_mentioned)
{
    marking_write("{}");
    assert_dialogue(FAIL_TO("{}") DONE, "low ignored-failure");
    assert_dialogue(FAIL_TO("{}") SAYS("user", "Any error?") "," DONE, "low ignored-failure");
    assert_dialogue(FAIL_TO("{}") SORRY DONE, "");
    assert_dialogue(FAIL_TO("{}") DONE SAYS("user", "Go on.") "," BOOK DONE, "");
    assert_dialogue(FAIL_TO("{}"), "");
}

/* Makes the same failing call with bad arguments three times, and then calls `last`. */
static const char *record(const char *name, const char *labels, const char *last)
{
    AUTO_FREE char *header = string_format(FULLY_TRACED ",'labels':{%s}", labels);
    struct trace_writer *trace = sample_start(name, header);
    sample_reply(trace, 0, "'result':{'tools':" TOOLS "}");
    for (int i = 0; i < 3; i++)
        sample_reply(trace, sample_call(trace, "book", "[]"), REFUSED);
    sample_reply(trace, sample_call(trace, last, "{}"), OK);
    sample_close(trace);
    return test_path(name);
}

TEST(a_recorded_caller_is_judged_and_a_script_is_not)
{
    static const char *const scripts[] = { "'eval.run':'1'", "'audit':'1'", "'caller':'script'" };
    marking_write("{}");
    assert_findings(record("reads", "", "look"), "medium tool-loop, low invalid-arguments", "look");
    assert_findings(record("acts", "", "edit"),
                    "medium tool-loop, low invalid-arguments, info ignored-failure", "edit");
    marking_write("{'rules':{'call-budget':{'maxCalls':1}}}");
    for (size_t i = 0; i < COUNT(scripts); i++)
        assert_has(score(record(scripts[i], scripts[i], "edit")), "'findings':[]");
}

TEST(the_budget_is_a_setting_that_the_hash_covers)
{
    marking_write("{'rules':{'call-budget':{'maxCalls':3}}}");
    assert_dialogue(EDIT(1) EDIT(2) EDIT(3), "");
    marking_write("{'rules':{'call-budget':{'maxCalls':2}}}");
    assert_has(score(test_path("f0")), "'rulesChanged':['call-budget']");
    assert_findings(test_path("f0"), "medium call-budget", "a budget of 2");
    marking_write("{'rules':{'call-budget':{'maxCalls':2,'severity':'high'}}}");
    sample_run(&score_command, EXIT_GATE_FAILED, test_path("f0"), "--evaluation", test_path(""),
               NULL);
}

TEST(without_a_setting_the_budget_is_mild)
{
    AUTO(buffer_free) struct buffer calls = { 0 };
    marking_write("{}");
    for (int i = 0; i < 100; i++)
        buffer_format(&calls, EXCHANGE("look", "{}", "%d") ",", i);
    assert_dialogue(buffer_string(&calls), "");
    buffer_append_string(&calls, LOOK);
    assert_dialogue(buffer_string(&calls), "low call-budget");
}
