/* The gate's rulings on single messages. */
#include "proxy/gate/uri.h"
#include "tests/unit/support/talk.h"

TEST(denied_call_never_reaches_server)
{
    BENCH("{'tools':['read','list_*']}");
    assert_passes(CLIENT, CALL(1, "read"));
    assert_passes(CLIENT, CALL(2, "list_all"));
    say(CLIENT, CALL(3, "write"));
    assert_silent(SERVER);
    assert_hears_part(CLIENT, "'id':3,'error':{'code':-32602,");
    assert_refused(CLIENT, CALL(4, "Read"), "tool-not-authorized");
    assert_refused(CLIENT, CALL(5, "read "), "tool-not-authorized");
}

TEST(an_empty_policy_grants_nothing)
{
    BENCH("{}");
    assert_refused(CLIENT, CALL(1, ""), "tool-not-authorized");
    assert_refused(CLIENT, "{'id':1,'method':'prompts/get','params':{'name':'p'}}",
                   "prompt-not-authorized");
    assert_refused(CLIENT, "{'id':1,'method':'resources/read','params':{'uri':'a:b'}}",
                   "resource-not-authorized");
    assert_refused(CLIENT, "{'id':1,'method':'vendor/run'}", "method-not-authorized");
    assert_refused(SERVER, "{'id':1,'method':'roots/list'}", "method-not-authorized");
    assert_dropped(SERVER, "{'method':'vendor/news'}", "method-not-authorized");
    assert_passes(CLIENT, "{'id':1,'method':'ping'}");
}

TEST(names_are_compared_decoded_and_by_length)
{
    BENCH("{'tools':['read','*_safe']}");
    assert_passes(CLIENT, CALL(1, "re\\u0061d"));
    assert_refused(CLIENT, CALL(2, "read\\u0000x"), "tool-not-authorized");
    assert_refused(CLIENT, CALL(3, "write\\u0000_safe"), "tool-not-authorized");
    assert_refused(CLIENT, "{'id':4,'method':'tools\\/c\\u0061ll','params':{'name':'write'}}",
                   "tool-not-authorized");
}

TEST(policy_goes_by_method_whatever_the_id)
{
    BENCH("{'tools':['read']}");
    assert_dropped(CLIENT, "{'method':'tools/call','params':{'name':'write'}}",
                   "tool-not-authorized");
    assert_refused(CLIENT, CALL(null, "write"), "tool-not-authorized");
    assert_refused(CLIENT, CALL(null, "read"), "invalid-id");
    assert_refused(CLIENT, CALL(1.5, "read"), "invalid-id");
    assert_refused(CLIENT, CALL(9007199254740993, "read"), "invalid-id");
}

TEST(a_method_pattern_does_not_lift_the_other_lists)
{
    BENCH("{'methods':['*']}");
    assert_passes(CLIENT, "{'id':1,'method':'vendor/run'}");
    assert_refused(CLIENT, CALL(2, "write"), "tool-not-authorized");
    assert_refused(CLIENT, "{'id':2,'method':'Tools/Call','params':{'name':'write'}}",
                   "method-not-authorized");
    assert_refused(SERVER, "{'id':1,'method':'sampling/createMessage'}", "method-not-authorized");
}

TEST(what_peers_could_read_differently_is_refused)
{
    BENCH("{'tools':['read']}");
    assert_refused(CLIENT, "{'id':1,'method':'tools/call','params':{'name':'read','name':'write'}}",
                   "duplicate-key");
    assert_refused(CLIENT, "{'id':1,'method':'tools/call','params':{'name':'read','Name':'write'}}",
                   "lookalike-key");
    assert_refused(CLIENT, "{'id':1,'method':'tools/call','params':{'name':'read','Arguments':{}}}",
                   "lookalike-key");
    assert_refused(CLIENT, "{'id':1,'method':'ping','param\\u017f':{}}", "lookalike-key");
    assert_refused(CLIENT, "{'id':1,'method':'ping','result':{}}", "request-and-reply");
    assert_refused(CLIENT, "[{'jsonrpc':'2.0','id':1,'method':'ping'}]", "batch");
    assert_refused(CLIENT, "{'id':1,'method':'tools/call','params':['read']}", "invalid-params");
    assert_refused(CLIENT, "{'id':1,'method':'ping'} x", "invalid-json");
    assert_passes(CLIENT,
                  "{'id':1,'method':'tools/call','params':{'name':'read',"
                  "'arguments':{'name':1,'Name':1.10,'n':18446744073709551615}}}");
}

TEST(no_carriage_return_is_forwarded)
{
    BENCH("{}");
    say(CLIENT, "{'id':1,'method':'ping','params':\r{'method':'tools/call'}\r}");
    assert_hears(SERVER, "{'id':1,'method':'ping','params': {'method':'tools/call'} }");
    ck_assert(!bench.last.embeddable);
}

TEST(every_matching_rule_applies)
{
    BENCH("{'tools':['*',{'name':'send','maxCalls':1}]}");
    assert_passes(CLIENT, CALL(1, "send"));
    say(CLIENT, CALL(2, "send"));
    assert_silent(SERVER);
    assert_hears_part(CLIENT, "'isError':true,'_meta':{'bellglass/reason':'call-budget-spent'}");
    assert_passes(CLIENT, CALL(3, "other"));
}

/* Every way to keep some of four items, with and without white space. */
TEST(a_filtered_list_keeps_exactly_the_allowed_items)
{
    for (unsigned choice = 0; choice < 32; choice++) {
        BENCH("{'tools':['yes']}");
        AUTO(buffer_free) struct buffer all = { 0 };
        size_t allowed = 0;
        const char *comma = choice < 16 ? "," : " , ";
        for (unsigned i = 0; i < 4; i++) {
            allowed += choice >> i & 1;
            buffer_format(&all, "%s{'name':'%s'}", i == 0 ? "" : comma,
                          choice >> i & 1 ? "yes" : "no");
        }
        AUTO_FREE char *reply =
            string_format("{'id':1,'result':{'tools':[%s],'nextCursor':'n'}}", buffer_string(&all));
        assert_passes(CLIENT, "{'id':1,'method':'tools/list'}");
        say(SERVER, reply);

        const char *heard = bench_next(&bench, CLIENT);
        AUTO(json_reader_free) struct json_reader reader = { 0 };
        const struct json *result = json_member(json_parse(&reader, span_of(heard)), "result");
        ck_assert(json_text_is(json_member(result, "nextCursor"), "n"));
        ck_assert_uint_eq(json_count(json_member(result, "tools")), allowed);
        ck_assert_ptr_null(strstr(heard, "\"no\""));
        ck_assert_uint_eq(bench.hidden.count, 4 - allowed);
    }
}

TEST(a_filtered_list_is_private_and_otherwise_untouched)
{
    BENCH("{'tools':['a']}");
    assert_passes(CLIENT, "{'id':1,'method':'tools/list'}");
    say(SERVER,
        "{'result':{'cacheScope':'public','tools':[{'name':'a','x':1e400},7,"
        "{'name':'a','NAME':'b'}]},'id':1}");
    assert_hears(CLIENT,
                 "{'result':{'cacheScope':'private','tools':[{'name':'a','x':1e400}]},'id':1}");
    assert_passes(CLIENT, "{'id':1,'method':'tools/list'}");
    assert_passes(SERVER, "{'id':1,'result':{'cacheScope':'public','tools':[{'name':'a'}]}}");
}

TEST(a_list_in_disguise_is_refused)
{
    static const char *const replies[] = {
        "{'id':1,'result':{'tools':[],'Tools':[{'name':'b'}]}}",
        "{'id':1,'result':{'tools':{'0':{'name':'b'}}}}",
        "{'id':1,'result':[[{'name':'b'}]]}",
        "{'id':1,'result':{'tools':[],'tools':[{'name':'b'}]}}",
    };
    for (size_t i = 0; i < COUNT(replies); i++) {
        BENCH("{}");
        assert_passes(CLIENT, "{'id':1,'method':'tools/list'}");
        say(SERVER, replies[i]);
        assert_hears_part(CLIENT, "'id':1,'error':{'code':-31001");
        assert_silent(CLIENT);
    }
}

TEST(the_server_is_not_told_of_features_that_it_may_not_use)
{
    BENCH("{'clientFeatures':['roots']}");
    say(CLIENT,
        "{'id':1,'method':'initialize','params':{'capabilities':{'sampling':{},'roots':{},"
        "'tasks':{'requests':{'sampling':{},'elicitation':{}}},'elicitation':{}}}}");
    assert_hears(SERVER,
                 "{'id':1,'method':'initialize','params':{'capabilities':{'roots':{},"
                 "'tasks':{'requests':{}}}}}");
    say(CLIENT,
        "{'id':2,'method':'tools/list','params':{'_meta':{'" META_CLIENT_CAPABILITIES
        "':{'elicitation':{}}}}}");
    assert_hears_part(SERVER, "Capabilities':{}}");
    assert_passes(SERVER, "{'id':1,'method':'roots/list'}");
}

TEST(features_are_gated_inside_results_and_task_status)
{
    BENCH("{'tools':['t'],'clientFeatures':['roots']}");
    assert_passes(CLIENT, CALL(1, "t"));
    assert_passes(SERVER, "{'id':1,'result':{'inputRequests':{'a':{'method':'roots/list'}}}}");
    assert_passes(CLIENT, CALL(2, "t"));
    say(SERVER, "{'id':2,'result':{'inputRequests':{'a':{'method':'elicitation/create'}}}}");
    assert_hears_part(CLIENT, "'id':2,'error':{'code':-32601");
    assert_passes(CLIENT, CALL(3, "t"));
    say(SERVER, "{'id':3,'error':{'code':-32042,'message':'visit'}}");
    assert_hears_part(CLIENT, "method-not-authorized");
    assert_dropped(SERVER,
                   "{'method':'notifications/tasks/status','params':{'inputRequests':"
                   "{'a':{'method':'sampling/createMessage'}}}}",
                   "method-not-authorized");
}

TEST(a_reply_that_a_client_could_read_differently_is_refused)
{
    static const char *const cases[][3] = {
        { CALL(1, "t"), "{'id':1,'error':{'code':-32042.00000000000000000001}}", "invalid-reply" },
        { CALL(1, "t"), "{'id':1,'error':{'code':'-32042'}}", "invalid-reply" },
        { CALL(1, "t"), "{'id':1,'result':{'InputRequests':{}}}", "lookalike-key" },
        { CALL(1, "t"), "{'id':1,'result':{'inputRequests':[{'method':'roots/list'}]}}",
          "invalid-reply" },
        { CALL(1, "t"), "{'id':1,'result':{'inputRequests':{'a':{'method':'ping','Method':'x'}}}}",
          "lookalike-key" },
        { CALL(1, "t"), "{'id':1,'result':{'task':{'taskId':['x']}}}", "invalid-reply" },
        { CALL(1, "t"), "{'id':1,'result':{'Task':{'taskId':'x'}}}", "lookalike-key" },
        { CALL(1, "t"), "{'id':1,'result':{'task':{'taskId':'x','taskID':'y'}}}", "lookalike-key" },
        { "{'id':1,'method':'tools/list'}", "{'id':1,'result':{'CacheScope':'public'}}",
          "lookalike-key" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        BENCH("{'tools':['t']}");
        assert_passes(CLIENT, cases[i][0]);
        say(SERVER, cases[i][1]);
        assert_hears_part(CLIENT, cases[i][2]);
    }
}

TEST(capabilities_under_a_lookalike_key_are_refused)
{
    BENCH("{}");
    assert_refused(CLIENT, "{'id':1,'method':'initialize','params':{'Capabilities':{}}}",
                   "lookalike-key");
    assert_refused(CLIENT, "{'id':1,'method':'tools/list','params':{'_Meta':{}}}", "lookalike-key");
}

TEST(only_tasks_of_allowed_calls_can_be_asked_about)
{
    BENCH("{'tools':['t']}");
    assert_passes(CLIENT, "{'id':1,'method':'ping'}");
    assert_passes(SERVER, "{'id':1,'result':{'task':{'taskId':'x'}}}");
    assert_refused(CLIENT, "{'id':1,'method':'tasks/result','params':{'taskId':'x'}}",
                   "task-not-authorized");
    assert_passes(CLIENT, CALL(1, "t"));
    assert_passes(SERVER, "{'id':1,'result':{'task':{'taskId':'x'}}}");
    assert_passes(CLIENT, "{'id':2,'method':'tasks/result','params':{'taskId':'x'}}");
    assert_passes(CLIENT, "{'id':3,'method':'tasks/list'}");
    say(SERVER, "{'id':3,'result':{'tasks':[{'taskId':'y'},{'taskId':'x'}]}}");
    assert_hears(CLIENT, "{'id':3,'result':{'tasks':[{'taskId':'x'}]}}");
}

TEST(only_the_oldest_task_is_forgotten)
{
    BENCH("{'tools':['t']}");
    for (size_t task = 0; task <= GATE_TASKS_MAX; task++) {
        AUTO_FREE char *reply =
            string_format("{'id':1,'result':{'task':{'taskId':'%zu','status':'failed'}}}", task);
        say(CLIENT, CALL(1, "t"));
        say(SERVER, reply);
    }
    say(CLIENT, "{'id':1,'method':'tasks/get','params':{'taskId':'0'}}");
    ck_assert_int_eq(bench.last.reason, REASON_TASK_NOT_AUTHORIZED);
    say(CLIENT, "{'id':1,'method':'tasks/get','params':{'taskId':'1'}}");
    ck_assert_int_eq(bench.last.to, SERVER);
}

TEST(completions_and_subscriptions_go_by_what_they_name)
{
    BENCH("{'prompts':['p'],'resources':['doc:/a/*']}");
    assert_passes(CLIENT,
                  "{'id':1,'method':'completion/complete','params':"
                  "{'ref':{'type':'ref/prompt','name':'p'}}}");
    assert_refused(CLIENT,
                   "{'id':2,'method':'completion/complete','params':"
                   "{'ref':{'type':'ref/resource','name':'p','uri':'doc:/b/{x}'}}}",
                   "resource-not-authorized");
    assert_refused(CLIENT,
                   "{'id':2,'method':'subscriptions/listen','params':{'notifications':"
                   "{'resourceSubscriptions':['doc:/a/1','doc:/b/1']}}}",
                   "resource-not-authorized");
}

#define COMPLETE(ref) "{'id':1,'method':'completion/complete','params':{'ref':" ref "}}"
#define LISTEN(filter)                                                                             \
    "{'id':1,'method':'subscriptions/listen','params':{'notifications':" filter "}}"

TEST(completions_and_subscriptions_of_another_shape_are_refused)
{
    BENCH("{'prompts':['p'],'resources':['doc:/a']}");
    assert_refused(CLIENT, COMPLETE("{'type':'ref/prompt','Type':'ref/resource','name':'p'}"),
                   "lookalike-key");
    assert_refused(CLIENT, COMPLETE("{'type':'ref/prompt','name':'p','Name':'q'}"),
                   "lookalike-key");
    assert_refused(CLIENT, COMPLETE("{'type':'ref/tool','name':'p'}"), "invalid-params");
    assert_refused(CLIENT, LISTEN("{'ResourceSubscriptions':['doc:/b']}"), "lookalike-key");
    assert_refused(CLIENT, LISTEN("{'resourceSubscriptions':'doc:/b'}"), "invalid-params");
    assert_refused(CLIENT, LISTEN("[{'resourceSubscriptions':['doc:/b']}]"), "invalid-params");
    assert_passes(CLIENT, LISTEN("{'resourceSubscriptions':['doc:/a']}"));
}

TEST(a_visit_to_a_url_can_be_asked_for_where_elicitation_is_granted)
{
    BENCH("{'tools':['t'],'clientFeatures':['elicitation']}");
    assert_passes(CLIENT, CALL(1, "t"));
    assert_passes(SERVER, "{'id':1,'error':{'code':-32042,'message':'visit'}}");
}

TEST(a_resource_pattern_cannot_be_escaped)
{
    static const char *const escapes[] = {
        "file:///a/../b.md",     "file:///a/%2e%2E/b.md", "file:///a/..%2fb.md",
        "file:///a/%252e./b.md", "file:///a/..\\b.md",    "file:///a/.\t./b.md",
        "file:///a/key%00.md",   "file:///a/key?.md",     "file:///a/key#.md",
        "file:///a/%%32e./b.md",
    };
    for (size_t i = 0; i < COUNT(escapes); i++) {
        ck_assert(span_matches(span_of(escapes[i]), "file:///a/*.md"));
        ck_assert_msg(!uri_matches(span_of(escapes[i]), "file:///a/*.md"), "%s", escapes[i]);
    }
    ck_assert(uri_matches(span_of("file:///a/to..do/my%20b.md"), "file:///a/*.md"));
    ck_assert(uri_matches(span_of("db://t/rows?limit=1"), "db://t/*"));
}
