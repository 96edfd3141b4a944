/* The operators of oracles. */
#include "replay/command/commands.h"
#include "replay/oracle/bindings.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/sample.h"

#include <inttypes.h>

#define BODY "/calls/0/response-body"
#define AT(pointer) "'at':'" BODY pointer "',"

static void write_shop(void)
{
    struct trace_writer *trace = sample_start("t", FULLY_TRACED);
    int64_t call = sample_call(trace, "list", "{'ids':[3,1,2],'limit':3}");
    sample_read(trace, "/w/a", "workspace");
    sample_reply(trace, call,
                 "'result':{'structuredContent':{'total':3,'mean':1.1,'day':'2026-10-07',"
                 "'name':'héé','big':18446744073709551617,'empty':[],'twice':[1,1],'items':["
                 "{'id':1,'name':'c','tags':['x']},{'id':2,'name':'b','tags':['x','y']},"
                 "{'id':3.0,'name':'a','tags':[]}]}}");
    sample_reply(trace, sample_call(trace, "drop", "{'id':2}"), "'error':{'code':-1}");
    sample_close(trace);
}

TEST(values_are_ordered_and_measured)
{
    static const struct example examples[] = {
        { AT("/total") "'oneOf':[2,3.0]", PASS },
        { AT("/total") "'oneOf':['3']", FAIL },
        { AT("/total") "'oneOf':{'$at':'/calls/0/call-inputs/ids'}", PASS },
        { AT("/total") "'oneOf':{'$at':'/calls/0/call-inputs/limit'}", FAIL },
        { AT("/total") "'lt':3", FAIL },
        { AT("/total") "'lt':3.5", PASS },
        { AT("/total") "'le':3", PASS },
        { AT("/total") "'le':2", FAIL },
        { AT("/total") "'gt':3", FAIL },
        { AT("/total") "'gt':-4", PASS },
        { AT("/total") "'ge':{'$at':'/calls/0/call-inputs/limit'}", PASS },
        { AT("/total") "'ge':4", FAIL },
        { AT("/total") "'lt':'4'", FAIL },
        { AT("/gone") "'lt':4", FAIL },
        { AT("/big") "'gt':18446744073709551616", PASS },
        { AT("/day") "'ge':'2026-01-01'", PASS },
        { "'at':'/calls/0/elapsed-ms','lt':600000", PASS },
        { AT("/mean") "'near':{'value':1,'tolerance':0.1}", PASS },
        { AT("/mean") "'near':[1,0.09]", FAIL },
        { AT("/total") "'near':{'value':4,'tolerance':0.25,'relative':true}", PASS },
        { AT("/total") "'near':{'value':4,'tolerance':0.2,'relative':true}", FAIL },
        { AT("/total") "'near':[1e999,1e999]", FAIL },
        { AT("/name") "'near':[0,1]", FAIL },
        { AT("/name") "'length':3", PASS },
        { AT("/items") "'length':{'$at':'" BODY "/total'}", PASS },
        { AT("/items") "'length':{'$at':'/calls/0/call-inputs/ids'}", PASS },
        { AT("/items") "'length':{'ge':1,'lt':3}", FAIL },
        { AT("/items") "'length':{'gt':2,'le':3,'equals':3}", PASS },
        { AT("/items") "'length':{'equals':2}", FAIL },
        { AT("/total") "'length':0", FAIL },
        { AT("/gone") "'length':0", FAIL },
        { AT("") "'schema':{'required':['total']}", PASS },
        { AT("/items") "'schema':{'items':{'required':['price']}}", FAIL },
        { AT("/gone") "'schema':true", FAIL },
    };
    write_shop();
    assert_truths("", examples, COUNT(examples));
}

TEST(lists_are_checked_for_order_and_completeness)
{
    static const struct example examples[] = {
        { AT("/items") "'sortedBy':'id'", PASS },
        { AT("/items") "'sortedBy':'@/name'", FAIL },
        { AT("/items") "'sortedBy':{'key':'/name','order':'descending'}", PASS },
        { AT("/items") "'sortedBy':'price'", FAIL },
        { AT("/twice") "'sortedBy':'@'", PASS },
        { AT("/empty") "'sortedBy':'id'", PASS },
        { AT("/total") "'sortedBy':'id'", FAIL },
        { AT("/items") "'coversBy':{'key':'id','expected':{'$at':'/calls/0/call-inputs/ids'}}",
          PASS },
        { AT("/items") "'coversBy':{'key':'id','expected':[1,2]}", FAIL },
        { AT("/items") "'coversBy':{'key':'id','expected':[1,2],'allowOthers':true}", PASS },
        { AT("/items") "'coversBy':{'key':'id','expected':[1,2,4],'allowOthers':true}", FAIL },
        { AT("/items") "'coversBy':{'key':'name','expectedKey':'n','expected':[{'n':'a'},'b','c']}",
          PASS },
        { AT("/items") "'coversBy':{'key':'tags','expected':[['x'],[],['x','y']]}", PASS },
        { AT("/twice") "'coversBy':{'expected':[1],'allowOthers':true}", FAIL },
        { AT("/twice") "'coversBy':{'expected':[1,1]}", PASS },
        { AT("/empty") "'coversBy':{'expected':[1]}", FAIL },
    };
    write_shop();
    assert_truths("", examples, COUNT(examples));
}

TEST(loops_bind_the_element)
{
    static const struct example examples[] = {
        { AT("/items") "'each':{'at':'@/id','le':{'$at':'" BODY "/total'}}", PASS },
        { AT("/items") "'each':{'at':'@/id','lt':3}", FAIL },
        { AT("/items") "'some':{'at':'@/name','equals':'b'}", PASS },
        { AT("/items") "'some':{'at':'@/name','equals':{'$at':'@/id'}}", FAIL },
        { AT("/items") "'each':{'at':'@/tags','each':{'oneOf':['x','y']}}", PASS },
        { AT("/items") "'each':{'at':'@/tags','some':{'at':'@','equals':'x'}}", FAIL },
        { AT("/empty") "'each':{'equals':1}", PASS },
        { AT("/empty") "'some':{'equals':1}", FAIL },
        { AT("/gone") "'each':{'equals':1}", FAIL },
        { AT("/total") "'each':{'equals':1}", FAIL },
        { AT("/items") "'each':{'at':'/calls/9/tool','equals':1}", OPEN },
        { "'at':'/calls','length':2", PASS },
        { "'at':'/calls','each':{'at':'@/outcome','equals':'ok'}", FAIL },
        { "'at':'/calls','some':{'at':'@/response-body/code','equals':-1}", PASS },
        { "'at':'/calls','contains':{'tool':'drop','call-inputs':{'id':2}}", PASS },
        { "'at':'/calls','contains':{'tool':'drop','outcome':'ok'}", FAIL },
        { "'at':'/calls','each':{'at':'@/effects','each':{'at':'@/kind','equals':'read'}}", PASS },
        { "'tool':'list','at':'/effects','each':{'not':{'at':'@/kind','equals':'write'}}", PASS },
        { "'tool':'list','at':'/effects','each':{'not':{'at':'@/kind','equals':'decoy'}}", OPEN },
        { "'tool':'list','at':'/effects','each':{'at':'@/result','equals':0}", OPEN },
    };
    write_shop();
    assert_truths("", examples, COUNT(examples));
}

TEST(all_calls_of_an_unclosed_trace_are_not_known)
{
    static const struct example examples[] = {
        { "'at':'/calls','length':1", OPEN },
        { "'at':'/calls','each':{'at':'@/outcome','equals':'ok'}", OPEN },
        { "'at':'/calls','each':{'at':'@/outcome','equals':'error'}", FAIL },
        { "'at':'/calls','some':{'at':'@/outcome','equals':'ok'}", PASS },
        { "'not':{'at':'/calls','contains':{'tool':'drop'}}", OPEN },
    };
    struct trace_writer *trace = sample_start("t", FULLY_TRACED);
    sample_reply(trace, sample_call(trace, "list", "{}"), "'result':{}");
    assert_truths("", examples, COUNT(examples));
    sample_close(trace);
}

TEST(a_mask_in_one_element_leaves_its_neighbours_checked)
{
    static const struct example examples[] = {
        { AT("/items") "'length':2", PASS },
        { AT("/items") "'each':{'at':'@/id','gt':0}", PASS },
        { AT("/items") "'each':{'at':'@/key','matches':'.'}", OPEN },
        { AT("/items") "'some':{'at':'@/key','equals':'plain'}", PASS },
        { AT("/items") "'sortedBy':'id'", PASS },
        { AT("/items") "'sortedBy':'key'", OPEN },
        { AT("/items/1/key") "'length':10", OPEN },
        { AT("/items") "'schema':true", OPEN },
    };
    struct trace_writer *trace = sample_start("t", FULLY_TRACED);
    sample_add(trace, "message",
               "'from':'server','to':'client','action':'forwarded','request':%" PRId64 ",'msg':{"
               "'result':{'structuredContent':{'items':[{'id':1,'key':'plain'},{'id':2,'key':"
               "'[masked:K]'}]}}},'masked':[{'name':'K','field':'msg','at':"
               "'/result/structuredContent/items/1/key'}]",
               sample_call(trace, "list", "{}"));
    sample_close(trace);
    assert_truths("", examples, COUNT(examples));
}

#define BOUND_PLAN                                                                                 \
    "{'stepId':'list','tool':'list','inputBinding':{'arguments':{'ids':{'matcher':'any'},"         \
    "'limit':{'literal':3}}}},{'stepId':'drop','tool':'drop','inputBinding':{'arguments':{'id':{"  \
    "'captured':'/interactions/list/response-body/items/1/id'}}}}"

TEST(bound_steps_find_their_calls_in_any_trace)
{
    write_shop();
    assert_truths(BOUND_PLAN,
                  &(struct example){ "'at':'/interactions/drop/outcome','equals':'error'", PASS },
                  1);
    assert_truths("{'stepId':'list','tool':'list','arguments':{'ids':[3,1,2],'limit':3}},"
                  "{'stepId':'drop','tool':'drop','inputBinding':{'arguments':{'id':{"
                  "'captured':'/interactions/list/response-body/total'}}}}",
                  &(struct example){ "'at':'/interactions/drop/outcome','equals':'error'", OPEN },
                  1);
}

TEST(a_capture_is_sent_as_it_was_answered)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    marking_load(&evaluation, "{'plan':[" BOUND_PLAN "]}");
    AUTO(transcript_free) struct transcript transcript = { .steps = &evaluation.steps };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer out = { 0 };
    struct error err;
    transcript_start(&transcript);
    ck_assert(!step_put_arguments(&evaluation.steps.items[1], &transcript, NULL, &out, &err));
    assert_contains(err.message, "finds nothing");

    const char *reply = sample_json("{'result':{'structuredContent':{'items':[0,{'id':1.50}]}}}");
    transcript_add(&transcript, 0, &(struct call){ .reply = json_parse(&reader, span_of(reply)) });
    buffer_clear(&out);
    ck_assert(step_put_arguments(&evaluation.steps.items[1], &transcript, NULL, &out, &err));
    assert_span_is(buffer_span(&out), "{\"id\":1.50}");
}

TEST(a_failure_names_the_step_and_the_element)
{
    write_shop();
    const char *rules =
        marking_write("{'plan':[" BOUND_PLAN
                      "],'oracles':[{'id':'o','at':'/interactions/list/response-body/items',"
                      "'each':{'at':'@/tags','each':{'equals':'x'}}}]}");
    const char *text = sample_run(&score_command, 1, test_path("t"), "--evaluation", rules, NULL);
    assert_contains(text, "step      list\n");
    assert_contains(text, "at        /interactions/list/response-body/items/1/tags/1\n");
    assert_contains(text, "expected  equals \"x\"\n");
    assert_contains(text, "actual    \"y\"\n");
}
