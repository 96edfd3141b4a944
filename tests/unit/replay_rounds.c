/* Requests that take several rounds, or become tasks. */
#include "common/memory.h"
#include "replay/calls/request.h"
#include "replay/command/commands.h"
#include "tests/unit/support/sample.h"

#include <inttypes.h>

#define MODERN "'_meta':{'io.modelcontextprotocol/protocolVersion':'2026-07-28'}"
#define NEEDS_INPUT(state) "'result':{'resultType':'input_required','requestState':'" state "'}"
#define ANSWER(text) "'result':{'content':[{'type':'text','text':'" text "'}]}"
#define OLD_TASK "'result':{'task':{'taskId':'t','status':'working'}}"
#define assert_has(text, part) assert_contains(text, sample_json(part))

static int64_t ask(struct trace_writer *trace, const char *method, const char *params)
{
    return sample_add(trace, "message",
                      "'from':'client','to':'server','action':'forwarded',"
                      "'msg':{'id':1,'method':'%s','params':{%s}}",
                      method, params);
}

/* `members` are the record's own, each with a comma after it. */
static void tell_status(struct trace_writer *trace, const char *members, const char *status)
{
    sample_add(trace, "message",
               "%s'to':'client','action':'forwarded','msg':{'method':'notifications/tasks/status',"
               "'params':{'taskId':'t','status':'%s'}}",
               members, status);
}

static const char *shown(struct trace_writer *trace, const char *flag)
{
    sample_close(trace);
    return sample_run(&show_command, 0, flag, test_path("t"), NULL);
}

TEST(rounds_are_one_call_without_what_happens_between_them)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t first = ask(trace, "tools/call", "'name':'a','arguments':{'x':1,'y':2}," MODERN);
    sample_read(trace, "/one", "grant");
    sample_reply(trace, first, NEEDS_INPUT("s"));
    sample_read(trace, "/between", "grant");
    int64_t second =
        ask(trace, "tools/call", "'arguments':{'y':2,'x':1},'name':'a','requestState':'s'," MODERN);
    sample_read(trace, "/two", "grant");
    sample_reply(trace, second, ANSWER("done"));

    const char *lines = shown(trace, "--json");
    ck_assert_uint_eq(sample_count(lines, "\"tool\""), 1);
    assert_has(lines, "'outcome':'ok'");
    assert_has(lines, "'/one','allowed':true},{'kind':'read','target':'/two'");
    assert_has(lines, "'idle','effects':[{'kind':'read','target':'/between'");
}

TEST(a_retry_with_other_arguments_is_a_call_of_its_own)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, ask(trace, "tools/call", "'name':'a'," MODERN), NEEDS_INPUT("s"));
    sample_reply(
        trace,
        ask(trace, "tools/call", "'name':'a','arguments':{'x':1},'requestState':'s'," MODERN),
        ANSWER("done"));
    const char *lines = shown(trace, "--json");
    assert_has(lines, "'arguments':{'x':1},'outcome':'ok'");
    assert_has(lines, "'arguments':{},'outcome':'unanswered'");
}

TEST(equal_calls_that_are_paused_together_are_told_apart_by_state)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t first = ask(trace, "tools/call", "'name':'a'," MODERN);
    int64_t second = ask(trace, "tools/call", "'name':'a'," MODERN);
    sample_reply(trace, first, NEEDS_INPUT("1"));
    sample_reply(trace, second, NEEDS_INPUT("2"));
    sample_reply(trace, ask(trace, "tools/call", "'name':'a','requestState':'2'," MODERN),
                 ANSWER("done"));
    AUTO_FREE char *wanted = string_format("{\"seq\":%" PRId64 ",", second);
    const char *line = strstr(shown(trace, "--json"), wanted);
    ck_assert(span_starts_with(span_of(strstr(line, "outcome")), "outcome\":\"ok"));
}

TEST(a_server_cannot_keep_open_a_call_that_allows_neither_rounds_nor_a_task)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "a", "{}"), NEEDS_INPUT("s"));
    sample_reply(trace, sample_call(trace, "b", "{}"), OLD_TASK);
    ck_assert_uint_eq(sample_count(shown(trace, "--json"), "\"outcome\":\"ok\""), 2);
}

TEST(a_task_has_the_effects_up_to_its_final_status_and_the_fetched_result)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, ask(trace, "tools/call", "'name':'a','task':{}"), OLD_TASK);
    sample_reply(trace, ask(trace, "tasks/get", "'taskId':'t'"), "'result':{'status':'working'}");
    sample_read(trace, "/during", "grant");
    tell_status(trace, "'from':'server',", "completed");
    sample_read(trace, "/after", "grant");
    sample_reply(trace, ask(trace, "tasks/result", "'taskId':'t'"), ANSWER("fetched"));

    const char *lines = shown(trace, "--json");
    assert_has(lines, "'effects':[{'kind':'read','target':'/during','allowed':true}]");
    assert_has(lines, "'idle','effects':[{'kind':'read','target':'/after'");
    assert_contains(sample_run(&show_command, 0, test_path("t"), NULL), "fetched");
}

TEST(each_end_of_a_task_gives_its_outcome)
{
    static const char *const endings[][3] = {
        { "'from':'server',", "working", "unanswered" },
        { "'from':'server',", "completed", "ok" },
        { "'from':'server',", "failed", "error" },
        { "'from':'server',", "cancelled", "cancelled" },
        { "'from':'proxy','reason':'timeout','request':1,", "failed", "timeout" },
    };
    for (size_t i = 0; i < COUNT(endings); i++) {
        unlink(test_path("t"));
        struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
        sample_reply(trace, ask(trace, "tools/call", "'name':'a','task':{}"), OLD_TASK);
        tell_status(trace, endings[i][0], endings[i][1]);
        AUTO_FREE char *wanted = string_format("\"outcome\":\"%s\"", endings[i][2]);
        assert_contains(shown(trace, "--json"), wanted);
    }
}

TEST(what_is_masked_in_a_final_status_is_masked_in_the_answer)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, ask(trace, "tools/call", "'name':'a'," MODERN),
                 "'result':{'resultType':'task','taskId':'t'}");
    sample_add(
        trace, "message",
        "'from':'server','to':'client','action':'forwarded','request':%" PRId64
        ",'msg':{'result':{'status':'completed'," ANSWER(
            "x") "}},"
                 "'masked':[{'name':'K','field':'msg','at':'/result/result/content/0/text'}]",
        ask(trace, "tasks/get", "'taskId':'t'," MODERN));
    const char *lines = shown(trace, "--json");
    assert_has(lines, "'outcome':'ok'");
    assert_has(lines, "'at':'/result/content/0/text'");
}

static bool same_request(const char *a, const char *b)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct digest left = request_digest(NULL, json_parse(&reader, span_of(sample_json(a))));
    struct digest right = request_digest(NULL, json_parse(&reader, span_of(sample_json(b))));
    return memcmp(&left, &right, sizeof(left)) == 0;
}

TEST(requests_are_equal_by_value_alone)
{
    ck_assert(same_request("{'a':1,'b':'\\u0041'}", "{'b':'A','_meta':{},'a':10e-1}"));
    ck_assert(same_request("{'name':'a'}", "{'name':'a','arguments':{},'task':{}}"));
    ck_assert(!same_request("{'a':9007199254740993}", "{'a':9007199254740992}"));
    ck_assert(!same_request("{'a':18446744073709551617}", "{'a':18446744073709551616}"));
    ck_assert(!same_request("{'a':1}", "{'a':'1'}"));
    ck_assert(!same_request("{'a':['b','c']}", "{'a':['bc']}"));
    ck_assert(!same_request("{'a':[[],[]]}", "{'a':[[[]]]}"));
    ck_assert(!same_request("{'arguments':{'_meta':1}}", "{'arguments':{'_meta':2}}"));
}
