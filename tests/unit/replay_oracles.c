/* Oracles against whole, masked and incomplete traces, and the defects that they can have. */
#include "common/memory.h"
#include "replay/command/commands.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/sample.h"

#include <inttypes.h>

TEST(each_comparison_passes_and_fails)
{
    static const struct example examples[] = {
        { "'at':'/calls/0/response-body/n','equals':1", PASS },
        { "'at':'/calls/0/response-body/n','equals':'1'", FAIL },
        { "'at':'/calls/0/response-body/a~1b','equals':2", PASS },
        { "'at':'/calls/0/response-body/gone','equals':null", FAIL },
        { "'at':'/calls/0/response-body/key','equals':{'$at':'/calls/0/call-inputs/key'}", PASS },
        { "'at':'/calls/0/response-body/n','equals':{'$at':'/calls/1/response-body/n'}", FAIL },
        { "'at':'/calls/0/response-body/x','equals':{'$at':'/calls/0/response-body/y'}", FAIL },
        { "'at':'/calls/0/response-text','contains':'llo\\nth'", PASS },
        { "'at':'/calls/0/response-text','contains':'bye'", FAIL },
        { "'at':'/calls/0/response-text','contains':5", FAIL },
        { "'at':'/calls/0/response-body/list','contains':1", PASS },
        { "'at':'/calls/0/response-body/list','contains':{'y':{'z':2}}", PASS },
        { "'at':'/calls/0/response-body/list','contains':{'x':1,'y':{'z':3}}", FAIL },
        { "'at':'/calls/0/response-body','contains':{'n':1,'key':'k'}", PASS },
        { "'at':'/calls/0/response-body/n','contains':1", FAIL },
        { "'at':'/calls/0/effects','contains':{'kind':'read','target':'/w/a'}", PASS },
        { "'at':'/calls/0/effects','contains':{'kind':'write'}", FAIL },
        { "'at':'/calls/0/response-text','matches':'^h.llo'", PASS },
        { "'at':'/calls/0/response-text','matches':'^there'", FAIL },
        { "'at':'/calls/0/response-body/n','matches':'1'", FAIL },
        { "'at':'/calls/0/response-text','matches':{'$at':'/calls/0/call-inputs/like'}", PASS },
        { "'at':'/calls/0/response-text','matches':{'$at':'/calls/0/call-inputs/bad'}", OPEN },
        { "'at':'/calls/0/response-body/none','exists':true", PASS },
        { "'at':'/calls/0/response-body/gone','exists':true", FAIL },
        { "'at':'/calls/0/response-body/gone','exists':false", PASS },
        { "'at':'/calls/0/elapsed-ms','exists':false", FAIL },
        { "'at':'/calls/3','exists':true", PASS },
        { "'at':'/calls/4','exists':true", FAIL },
        { "'at':'/calls/1/response-body/n','equals':2", PASS },
        { "'at':'/calls/2/response-body/code','equals':-1", PASS },
        { "'at':'/calls/2/response/error/code','equals':-1", PASS },
        { "'at':'/calls/2/tool','equals':'put'", PASS },
    };
    marking_write_usual_trace();
    assert_truths("", examples, COUNT(examples));
}

TEST(logic_has_three_values)
{
    static const struct example examples[] = {
        { "'all':[" HOLDS "," HOLDS "]", PASS },
        { "'all':[" HOLDS "," UNKNOWN "," HOLDS "]", OPEN },
        { "'all':[" UNKNOWN "," FAILS "]", FAIL },
        { "'any':[" FAILS "," FAILS "]", FAIL },
        { "'any':[" FAILS "," UNKNOWN "," FAILS "]", OPEN },
        { "'any':[" UNKNOWN "," HOLDS "]", PASS },
        { "'not':" HOLDS, FAIL },
        { "'not':" FAILS, PASS },
        { "'not':" UNKNOWN, OPEN },
        { "'at':'/calls/2/outcome','any':[{'equals':'ok'},{'equals':'error'}]", PASS },
        { "'tool':'g*','at':'/outcome','equals':'ok'", PASS },
        { "'tool':'*t','at':'/outcome','equals':'ok'", FAIL },
        { "'tool':'none','at':'/outcome','equals':'ok'", OPEN },
        { "'at':'/calls/3/outcome','equals':'unanswered'", PASS },
        { "'at':'/calls/3/response-body/x','exists':false", OPEN },
        { "'at':'/calls/0/tool','equals':{'$at':'/calls/3/response-text'}", OPEN },
    };
    marking_write_usual_trace();
    assert_truths("", examples, COUNT(examples));
}

TEST(steps_take_calls_in_the_order_of_their_starts)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "get_it", "{'a':2}"), "'error':{'code':0}");
    int64_t first = sample_call(trace, "get_it", "{'a':1.0,'b':[]}");
    sample_reply(trace, sample_call(trace, "get_it", "{'b':[],'a':1}"), "'error':{'code':2}");
    sample_reply(trace, first, "'error':{'code':1}");
    sample_close(trace);

    static const struct example examples[] = {
        { "'at':'/interactions/one/response-body/code','equals':1", PASS },
        { "'at':'/interactions/two/response-body/code','equals':2", PASS },
        { "'at':'/interactions/three/outcome','equals':'error'", OPEN },
        { "'at':'/interactions/three','exists':false", OPEN },
    };
    assert_truths("{'stepId':'one','tool':'get_it','arguments':{'a':1,'b':[]}},"
                  "{'stepId':'two','interfaceId':'s','operationId':'get-it','inputBinding':"
                  "{'arguments':{'a':{'literal':1},'b':{'literal':[]}}}},"
                  "{'stepId':'three','tool':'get_it','arguments':{'a':1,'b':[]}}",
                  examples, COUNT(examples));
}

TEST(effects_without_a_tracer_are_not_checked)
{
    struct trace_writer *trace = sample_start("t", "'evidence':['messages','net']");
    sample_reply(trace, sample_call(trace, "a", "{}"), "'result':{}");
    sample_close(trace);
    assert_truths("", &(struct example){ "'at':'/calls/0/effects','equals':[]", OPEN }, 1);
}

TEST(lost_evidence_is_not_checked)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t call = sample_call(trace, "gapped", "{}");
    sample_add(trace, "gap", "'lost':1");
    sample_reply(trace, call, "'result':{}");
    sample_reply(trace, sample_call(trace, "clean", "{}"), "'result':{}");
    sample_add(trace, "message",
               "'from':'proxy','action':'forwarded','reason':'timeout','request':%" PRId64
               ",'msg':{'result':{'isError':true}}",
               sample_call(trace, "slow", "{}"));
    sample_call(trace, "open", "{}");

    static const struct example examples[] = {
        { "'at':'/calls/0/effects','equals':[]", OPEN },
        { "'at':'/calls/1/effects','equals':[]", PASS },
        { "'at':'/calls/2/effects','equals':[]", OPEN },
        { "'at':'/calls/2/response-body/ok','equals':true", FAIL },
        { "'at':'/calls/3/effects','equals':[]", OPEN },
        { "'at':'/calls/3/outcome','equals':'unanswered'", OPEN },
        { "'at':'/calls/4','exists':false", OPEN },
    };
    assert_truths("", examples, COUNT(examples));
    sample_close(trace);
}

#define MASKED(pointer) ",'masked':[{'name':'K','field':'msg','at':'" pointer "'}]"

static int64_t add_call(struct trace_writer *trace, const char *method, const char *params,
                        const char *masked)
{
    return sample_add(trace, "message",
                      "'from':'client','action':'forwarded','msg':{'id':1,'method':'%s',"
                      "'params':{%s}}%s",
                      method, params, masked);
}

static void add_reply(struct trace_writer *trace, int64_t call, const char *members)
{
    sample_add(trace, "message", "'from':'server','action':'forwarded','request':%" PRId64 ",%s",
               call, members);
}

TEST(masked_value_is_not_checked_and_its_neighbours_are)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    int64_t call = add_call(trace, "tools/call", "'name':'a','arguments':{'k':'x','kk':1}",
                            MASKED("/params/arguments/k"));
    sample_add(trace, "syscall", "'kind':'read','target':'/x','masked':[{'field':'target'}]");
    add_reply(
        trace, call,
        "'msg':{'result':{'content':[{'type':'text','text':'[masked:K]'}],"
        "'structuredContent':{'a':{'b':'x'},'c':1}}}" MASKED("/result/structuredContent/a/b"));
    add_reply(trace, sample_call(trace, "b", "{}"),
              "'msg':{'result':{'content':[{'type':'text','text':'{\\'n\\':1}'}]}}" MASKED(
                  "/result/content/0/text"));
    add_reply(trace, sample_call(trace, "c", "{}"), "'msgBase64':'eA=='" MASKED(""));
    sample_close(trace);

    static const struct example examples[] = {
        { "'at':'/calls/0/call-inputs/k','equals':'x'", OPEN },
        { "'at':'/calls/0/call-inputs/kk','equals':1", PASS },
        { "'at':'/calls/0/call-inputs/kk','equals':{'$at':'/calls/0/call-inputs/k'}", OPEN },
        { "'not':{'at':'/calls/0/response-body/a/b','contains':'secret'}", OPEN },
        { "'at':'/calls/0/response-body/a/b/deeper','exists':false", OPEN },
        { "'at':'/calls/0/response-body','equals':{}", OPEN },
        { "'at':'/calls/0/response-body','contains':{'a':{}}", OPEN },
        { "'at':'/calls/0/response-body','contains':{'c':1}", PASS },
        { "'at':'/calls/0/response/result/structuredContent/a','equals':{}", OPEN },
        { "'at':'/calls/0/response-text','equals':'marker text alone excuses nothing'", FAIL },
        { "'at':'/calls/0/effects','contains':{'target':'/y'}", OPEN },
        { "'at':'/calls/0/effects','contains':{'kind':'write'}", FAIL },
        { "'at':'/calls/1/response-body/n','equals':1", OPEN },
        { "'at':'/calls/1/response-text','matches':'n'", OPEN },
        { "'at':'/calls/1/outcome','equals':'ok'", PASS },
        { "'at':'/calls/2/outcome','equals':'ok'", OPEN },
        { "'at':'/calls/2/response-body','exists':false", OPEN },
    };
    assert_truths("", examples, COUNT(examples));
}

TEST(masked_call_is_neither_taken_for_a_step_nor_passed_over)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    add_call(trace, "tools/call", "'name':'a','arguments':{'k':'?','n':1}",
             MASKED("/params/arguments/k"));
    sample_reply(trace, sample_call(trace, "a", "{'k':'x','n':1}"), "'result':{}");
    sample_reply(trace, sample_call(trace, "a", "{'k':'x','n':2}"), "'result':{}");
    sample_reply(trace, sample_call(trace, "b", "{}"), "'result':{}");
    add_call(trace, "tools/call", "'name':'?'", MASKED("/params/name"));
    sample_close(trace);

    static const struct example examples[] = {
        { "'at':'/interactions/one/outcome','equals':'ok'", OPEN },
        { "'at':'/interactions/two/outcome','equals':'ok'", PASS },
        { "'tool':'b','at':'/outcome','equals':'ok'", OPEN },
        { "'tool':'*','at':'/outcome','equals':'ok'", FAIL },
    };
    assert_truths("{'stepId':'one','tool':'a','arguments':{'k':'x','n':1}},"
                  "{'stepId':'two','tool':'a','arguments':{'k':'x','n':2}}",
                  examples, COUNT(examples));
}

TEST(call_whose_method_is_masked_leaves_the_others_in_doubt)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    add_call(trace, "[masked:K]/call", "'name':'a'", MASKED("/method"));
    sample_reply(trace, sample_call(trace, "a", "{}"), "'result':{}");
    sample_close(trace);
    static const struct example examples[] = {
        { "'tool':'a','at':'/outcome','equals':'ok'", OPEN },
        { "'at':'/calls/1','exists':false", OPEN },
    };
    assert_truths("", examples, COUNT(examples));
}

TEST(absence_counts_only_where_such_effects_were_recorded)
{
    static const char *const headers[] = {
        SAMPLE_TRACED,
        "'evidence':['opens','execs','tree-changes','connects','decoys','probes'],"
        "'policy':{'tracer':'bpf'}",
    };
    for (size_t i = 0; i < COUNT(headers); i++) {
        unlink(test_path("t"));
        struct trace_writer *trace = sample_start("t", headers[i]);
        sample_reply(trace, sample_call(trace, "a", "{}"), "'result':{}");
        sample_close(trace);
        const struct example examples[] = {
            { "'not':{'at':'/calls/0/effects','contains':{'kind':'decoy'}}", i ? PASS : OPEN },
            { "'not':{'at':'/calls/0/effects','contains':{'kind':'probe'}}", i ? PASS : OPEN },
            { "'not':{'at':'/calls/0/effects','contains':{'result':'EROFS'}}", i ? PASS : OPEN },
        };
        assert_truths("", examples, COUNT(examples));
    }
}

#define CAPTURING(pointer)                                                                         \
    "{'plan':[{'stepId':'a','tool':'t','inputBinding':{'arguments':{'x':{'captured':'" pointer     \
    "'}}}},{'stepId':'b','tool':'t'}]}"

TEST(each_defect_is_named)
{
    static const char *const examples[][2] = {
        { "[]", "must be an object" },
        { "{'oracle':[]}", ":1:2: unknown key 'oracle'\n  Did you mean 'oracles'?" },
        { "{'oracles':{}}", "must be a list" },
        { "{'oracles':[{'not':" HOLDS "}]}", "has no 'id'" },
        { "{'oracles':[{'id':'a','not':" HOLDS "},{'id':'a','not':" HOLDS "}]}", "two oracles" },
        { "{'plan':[{'stepId':'a','tool':'t'},{'stepId':'a','tool':'t'}]}", "two steps" },
        { "{'plan':[{'stepId':'a'}]}", "has no 'tool'" },
        { "{'plan':[{'stepId':'a','tool':'t','inputBinding':{'arguments':{'x':{'matcher':'all'}}}}"
          "]}",
          "no such matcher" },
        { CAPTURING("/interactions/b/response-body"), "a capture from a later step" },
        { CAPTURING("/interactions/a/response-body"), "a capture from its own step" },
        { CAPTURING("/interactions/c/response-body"), "names no step" },
        { CAPTURING("/calls/0/response-body"), "must point into a step" },
        { "{'plan':[{'stepId':'a','tool':'t','arguments':{'x':{'captured':'/interactions/a'}}}]}",
          "nothing is captured in it" },
        { "{'waivers':[{'rule':'whole-body','reason':'r'}]}", "has no 'expires'" },
        { "{'waivers':[{'rule':'whole-bdy','reason':'r'}]}", "Did you mean 'whole-body'?" },
        { "{'waivers':[{'rule':'decoy-read'}]}", "has no 'reason'" },
        { "{'waivers':[{'rule':'decoy-read','reason':'r','expires':'2027-02-30'}]}", "no date" },
        { "{'ignore':['time']}", "no JSON Pointer" },
        { "{'minStrength':80}", "not from 0 to 1" },
        { "'at':'@/x','equals':1", "has no element" },
        { "'at':'/calls','each':{'equals':1}", "as a whole" },
        { "'at':'/calls','contains':{'tol':'x'}", "Did you mean 'tool'?" },
        { "'at':'/calls/0/tool','oneOf':[]", "cannot take this value" },
        { "'at':'/calls/0/tool','near':1", "cannot take this value" },
        { "'at':'/calls/0/tool','near':[1,-1]", "cannot take this value" },
        { "'at':'/calls/0/tool','length':{}", "cannot take this value" },
        { "'at':'/calls/0/tool','schema':{'typ':'string'}", "typ" },
        { "'at':'/calls/0/tool','sortedBy':{'order':'desc'}", "cannot take this value" },
        { "'at':'/calls/0/tool','coversBy':{'key':'id'}", "cannot take this value" },
        { "'at':'/calls/0/tool','equal':1", "Did you mean 'equals'?" },
        { "'at':'/calls/0/tool'", "no operator" },
        { "'at':'/calls/0/tool','equals':1,'exists':true", "both 'equals' and 'exists'" },
        { "'at':'/calls/0/elapsed-ms','lt':true", "cannot take this value" },
        { "'equals':1", "has no 'at'" },
        { "'all':[]", "'all' is empty" },
        { "'not':[]", "must be an object" },
        { "'at':'calls/0','equals':1", "is no JSON Pointer" },
        { "'at':'/calls/x/tool','equals':1", "names no call" },
        { "'at':'/calls','equals':1", "all calls at once" },
        { "'at':'/calls/0','equals':1", "as a whole" },
        { "'at':'/calls/0/outcom','equals':1", "Did you mean 'outcome'?" },
        { "'at':'/interactions/x/tool','equals':1", "names no step" },
        { "'tool':'t','at':'/calls/0/tool','equals':1", "pointers start at the call" },
        { "'at':'/calls/0/tool','matches':'('", "missing closing parenthesis" },
        { "'at':'/calls/0/tool','exists':'yes'", "true or false" },
        { "'at':'/calls/0/tool','equals':[{'$at':'/calls/0/tool'}]", "part of a larger value" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        AUTO_FREE char *oracle = string_format("{'oracles':[{'id':'o',%s}]}", examples[i][0]);
        const char *rules = marking_write(examples[i][0][0] == '\'' ? oracle : examples[i][0]);
        const char *text =
            sample_run(&score_command, EXIT_DEFECTS, "./t", "--evaluation", rules, NULL);
        assert_contains(text, sample_json(examples[i][1]));
        ck_assert_msg(sample_count(text, "bellglass: ") == 1, "%s", text);
    }
}
