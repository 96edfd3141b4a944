/* Chat transcripts as traces, and pass^k over them. */
#include "common/memory.h"
#include "common/trace/reader.h"
#include "replay/import/conversion.h"
#include "replay/import/layout.h"
#include "replay/score/repeats.h"
#include "replay/store/catalog.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/transcripts.h"

#include <math.h>
#include <sys/stat.h>

#define HELLO "[" SAYS("user", "hello") "]"
#define ONE_CALL "[" EXCHANGE("find", "{}", "found") "]"

static const char *only_trace(void)
{
    static struct list paths;
    struct error err;
    list_free(&paths);
    ck_assert(catalog_scan(FOLDER, false, &paths, &err));
    ck_assert_uint_eq(paths.count, 1);
    return paths.items[0];
}

/* The records of the folder's only trace, a line each. */
static const char *records(void)
{
    static struct buffer text;
    AUTO(trace_reader_close) struct trace_reader reader;
    struct error err;
    text.size = 0;
    ck_assert(trace_reader_open(&reader, only_trace(), &err));
    for (struct trace_record record; trace_read(&reader, &record, &err);) {
        ck_assert_int_eq(record.ns, 0);
        buffer_append(&text, json_source(record.fields));
        buffer_append_byte(&text, '\n');
    }
    ck_assert_int_eq(reader.state, TRACE_WHOLE);
    return buffer_string(&text);
}

static void assert_answers(int request, const char *text)
{
    AUTO_FREE char *reply = string_format("'request':%d,'msg':{'jsonrpc':'2.0','id':%d,'result':{"
                                          "'content':[{'type':'text','text':'%s'}]",
                                          request, request, text);
    assert_has(records(), reply);
}

/* clang-format off */
TEST(parallel_calls_and_reused_ids_get_their_own_results)
{
    const char *result = IMPORT("["
        CALLS(CALL("a", "one", "") "," CALL("b", "two", "{\\'n\\': 1}")) "," RESULT("b", "B") ","
        CALLS(CALL("a", "three", "{}") "," CALL("a", "four", "{\\'cut")) ","
        RESULT("a", "C") "," RESULT("a", "Error: D") "," RESULT("z", "stray") "]", 0);
    assert_has(result, "'calls':4,'failedCalls':1,'inferredFailures':1,'unansweredCalls':1,"
                       "'unparsableArguments':1,'resultsWithoutCall':1");
    assert_answers(2, "B");
    assert_answers(4, "C");
    assert_answers(5, "Error: D");
    assert_has(records(), "'params':{'name':'one','arguments':{}}},'callId':'a'");
    assert_has(records(), "'params':{'name':'two','arguments':{'n':1}}");
    assert_has(records(), "'params':{'name':'four','arguments':'{\\'cut'}");
    assert_has(records(), "'isError':true}},'errorInferred':true");
    assert_has(records(), "'role':'tool','rest':{'tool_call_id':'z','content':'stray'}");
}

TEST(an_anthropic_request_keeps_its_tools_blocks_and_everything_else)
{
    const char *result = IMPORT("{'model':'m','system':'Be brief.',"
        "'tools':[{'name':'find','input_schema':{'type':'object'}}],'messages':["
        "{'role':'assistant','content':[{'type':'thinking','thinking':'hm'},"
        "{'type':'text','text':'Looking.'},"
        "{'type':'tool_use','id':'t1','name':'find','input':{'q':'x'}},"
        "{'type':'tool_use','id':'t2','name':'find','input':{}}]},"
        "{'role':'user','content':[{'type':'tool_result','tool_use_id':'t2','is_error':false,"
        "'content':'Error: a line of a log'},{'type':'tool_result','tool_use_id':'t1',"
        "'is_error':true,'content':[{'type':'text','text':'gone'}]}]}]}", 0);
    assert_has(result, "'calls':2,'failedCalls':1,'inferredFailures':0");
    assert_has(result, "'unreadParts':1,'withDefinitions':1");
    assert_has(records(), "'evidence':['calls','definitions']");
    assert_has(records(), "'tools':[{'name':'find','inputSchema':{'type':'object'}}]");
    assert_has(records(), "'role':'system','text':'Be brief.'");
    assert_has(records(), "'role':'assistant','text':'Looking.'");
    assert_has(records(), "'rest':{'content':[{'type':'thinking','thinking':'hm'}]}");
    assert_has(records(), "'type':'context','rest':{'model':'m'}");
    assert_answers(5, "gone");
}

TEST(other_shapes_of_calls_are_read)
{
    static const char *const shapes[] = {
        "{'input':[{'type':'function_call','call_id':'c','name':'find','arguments':'{}'},"
        "{'type':'function_call_output','call_id':'c','output':'found'}]}",
        "[{'role':'assistant','function_call':{'name':'find','arguments':'{}'}},"
        "{'role':'function','name':'find','content':'found'}]",
        "{'input':'hi','output':[{'type':'mcp_call','id':'m','name':'find','arguments':'{}',"
        "'output':'found','error':null}]}",
        "{'request':{'messages':" HELLO "},'response':{'role':'assistant','content':["
        "{'type':'mcp_tool_use','id':'m','name':'find','input':{}},"
        "{'type':'mcp_tool_result','tool_use_id':'m','content':'found'}]}}",
        "{'type':'summary'}\n{'message':" CALLS(CALL("c", "find", "{}")) "}\n" RESULT("c", "found"),
        "{'results':[{'traj':" ONE_CALL "}]}",
        "\xEF\xBB\xBF// By hand.\r\n[\r\n" EXCHANGE("find", "{}", "found") ",\r\n]",
    };
    for (size_t i = 0; i < COUNT(shapes); i++) {
        assert_has(IMPORT(shapes[i], 0), "'imported':1,'alreadyPresent':0,'refused':0,'calls':1,"
                                         "'failedCalls':0,'inferredFailures':0,'unansweredCalls':0");
        assert_has(records(), "'params':{'name':'find','arguments':{}}");
        assert_has(records(), "'text':'found'");
        unlink(only_trace());
    }
}
/* clang-format on */

TEST(a_second_import_adds_nothing_but_equal_attempts_all_count)
{
    assert_has(IMPORT(HELLO "\n" HELLO "\n", 0), "'imported':2,'alreadyPresent':0");
    assert_has(IMPORT("[" HELLO ", " HELLO ", " HELLO "]", 0), "'imported':1,'alreadyPresent':2");
    assert_has(IMPORT(HELLO, 0, "--label", "trial=2"), "'imported':1");
    assert_has(IMPORT(HELLO, EXIT_DEFECTS, "--pass-at", "2"), "imported with other options");
    assert_contains(sample_run(&verify_command, 0, FOLDER, NULL), "4 traces: 4 intact");
}

TEST(a_trace_that_was_cut_short_is_imported_again)
{
    IMPORT(ONE_CALL, 0);
    struct stat status;
    ck_assert(stat(only_trace(), &status) == 0 && truncate(only_trace(), status.st_size - 1) == 0);
    assert_has(IMPORT(ONE_CALL, 0), "'imported':1");
}

TEST(what_cannot_be_read_is_named_and_the_rest_is_imported)
{
    const char *result = IMPORT("{'messages':[\n" HELLO "\n\n{'prompt':'x'}\n", EXIT_DEFECTS);
    assert_has(result, "'imported':1,'alreadyPresent':0,'refused':2");
    assert_has(result, "'line':1,");
    assert_has(result, "'line':4,'message':'no list of messages");
    assert_has(IMPORT("[\n" HELLO "\n" HELLO "]", EXIT_DEFECTS), "'line':3,");
    assert_has(IMPORT(SAYS("user", "a") "\n{'role'\n", EXIT_DEFECTS), "'imported':0");
    assert_has(IMPORT(HELLO, EXIT_DEFECTS, "--case", "typo"), "--case names is missing");
    assert_has(IMPORT(" ", EXIT_DEFECTS), "is empty");
    assert_has(IMPORT("\x1F\x8B", EXIT_DEFECTS), "gzip -dc");
    assert_has(IMPORT("[{'role':'user','\\ud800':1,'\\ud801':2}]", EXIT_DEFECTS), "'refused':1");
}

TEST(a_transcript_past_a_bound_is_refused)
{
    AUTO(buffer_free) struct buffer deep = { 0 };
    AUTO(buffer_free) struct buffer waiting = { 0 };
    for (size_t i = 0; i < 400; i++)
        buffer_append_byte(&deep, i < 200 ? '[' : ']');
    for (size_t i = 0; i <= CONVERSION_WAITING_MAX; i++)
        buffer_append_string(&waiting, CALL("c", "find", "{}") ",");
    AUTO_FREE char *in_text =
        string_format("[" CALLS(CALL("c", "find", "{\\'a\\':%s}")) "]", buffer_string(&deep));
    AUTO_FREE char *in_place = string_format("[{'role':'user','a':%s}]", buffer_string(&deep));
    AUTO_FREE char *many = string_format("[" CALLS("%s") "]", buffer_string(&waiting));
    assert_contains(IMPORT(in_text, EXIT_DEFECTS), "90 levels");
    assert_contains(IMPORT(in_place, EXIT_DEFECTS), "90 levels");
    assert_contains(IMPORT(many, EXIT_DEFECTS), "wait for a result");
}

TEST(zstd_is_unpacked_and_a_cut_stream_is_refused)
{
    char packed[256];
    const char *text = sample_json(HELLO);
    struct span whole = { packed, ZSTD_compress(packed, sizeof(packed), text, strlen(text), 1) };
    const char *cut = test_file("cut", span_head(whole, whole.size - 1));
    const char *result = sample_run(&import_command, EXIT_DEFECTS, cut, test_file("whole", whole),
                                    "-o", FOLDER, "--json", NULL);
    assert_has(result, "'imported':1,'alreadyPresent':0,'refused':1");
    assert_contains(result, "cut is zstd that is damaged");
}

TEST(flags_name_the_members)
{
    IMPORT("{'task_id':1,'reward':0,'a':{'b':'x','grade':7,'log':" HELLO "}}", 0, "--messages",
           "a.log", "--case", "/a/b", "--outcome", "a.grade", "--pass-at", "7");
    assert_has(records(), "'passed':true},'evidence':['calls'],'labels':{'case':'x'}");
}

TEST(an_outcome_is_a_pass_a_failure_or_unknown)
{
    static const struct {
        const char *outcome;
        enum import_outcome attempt;
    } rows[] = {
        { "true", IMPORT_PASSED },     { "false", IMPORT_FAILED }, { "1.0", IMPORT_PASSED },
        { "0.99", IMPORT_FAILED },     { "'1'", IMPORT_PASSED },   { "'PASS'", IMPORT_PASSED },
        { "'failed'", IMPORT_FAILED }, { "null", IMPORT_UNKNOWN }, { "'so'", IMPORT_UNKNOWN },
    };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    for (size_t i = 0; i < COUNT(rows); i++)
        ck_assert_int_eq(
            layout_judge(json_parse(&reader, span_of(sample_json(rows[i].outcome))), 1),
            rows[i].attempt);
}

TEST(times_and_effects_are_absent_or_not_checked)
{
    IMPORT(ONE_CALL, 0);
    const char *expected = "'time':null,'id':1,'tool':'find','arguments':{},'outcome':'ok',"
                           "'elapsedMs':null,'imported':true}";
    assert_has(sample_run(&show_command, 0, "--json", only_trace(), NULL), expected);
    assert_has(sample_run(&calls_command, 0, "--json", FOLDER, NULL), expected);
    assert_contains(sample_run(&calls_command, 0, "--csv", FOLDER, NULL), "\n,,,,find,ok,,,{},,,");
    assert_contains(sample_run(&show_command, 0, only_trace(), NULL), "find {}  (seq 1)");

    marking_write("{'oracles':[{'id':'a','tool':'find','at':'/elapsed-ms','equals':0},"
                  "{'id':'b','tool':'find','at':'/effects','equals':[]},"
                  "{'id':'c','tool':'find','at':'/outcome','equals':'ok'}]}");
    const char *score =
        sample_run(&score_command, 0, "--json", FOLDER, "--evaluation", test_path(""), NULL);
    assert_has(score, "'verdict':'CONCERNS'");
    assert_has(score, "'passed':1,'failed':0,'notChecked':2");
    assert_has(score, "{'rule':'write-outside','missing':'opens'");
    assert_has(score, "{'rule':'protocol-violation','missing':'messages'");
    assert_has(score, "{'rule':'invalid-arguments','missing':'definitions'");
    assert_has(score, "'passK':null");
}

/* Bit i of `drawn` says that attempt i was drawn, and the first `passes` attempts passed. */
TEST(the_chance_is_the_share_of_draws_that_all_pass)
{
    for (unsigned passes = 0; passes <= 6; passes++) {
        for (int k = 1; k <= 6; k++) {
            double draws = 0, good = 0;
            for (unsigned drawn = 0; drawn < 1U << 6; drawn++) {
                draws += __builtin_popcount(drawn) == k;
                good += __builtin_popcount(drawn) == k && drawn < 1U << passes;
            }
            ck_assert(fabs(repeats_chance(passes, 6, (size_t)k) - good / draws) < 1e-12);
        }
    }
}

#define ATTEMPT(members, messages) "{" members ",'messages':" messages "}\n"

TEST(pass_k_takes_the_recorded_outcome_and_otherwise_the_oracles)
{
    /* clang-format off */
    IMPORT(ATTEMPT("'case':'a','reward':1", HELLO) ATTEMPT("'case':'a','reward':1", "[]")
           ATTEMPT("'case':'a','reward':0", ONE_CALL) ATTEMPT("'case':'b'", ONE_CALL)
           ATTEMPT("'case':'b'", HELLO) ATTEMPT("'reward':1", HELLO), 0);
    /* clang-format on */
    assert_contains(sample_run(&score_command, 0, FOLDER, NULL),
                    "3 attempts at 1 case; 3 by their recorded outcome; 3 more left out, without a "
                    "case or a result\n  pass^1  0.667\n  pass^2  0.333\n  pass^3  0.000\n");
    marking_write("{'oracles':[{'id':'a','tool':'find','at':'/outcome','equals':'ok'}]}");
    assert_has(sample_run(&score_command, 0, "--json", FOLDER, "--evaluation", test_path(""), NULL),
               "'passK':{'cases':2,'attempts':5,'byOutcome':3,'byOracles':2,'undecided':1,"
               "'leftOut':1,'values':[{'k':1,'value':0.583333,'cases':2},"
               "{'k':2,'value':0.166667,'cases':2},{'k':3,'value':0.000000,'cases':1}]}");
}
