/* Matching replies to requests, and keeping their time bounds. */
#include "tests/unit/support/talk.h"

#define HANDSHAKE()                                                                                \
    assert_passes(CLIENT, "{'id':0,'method':'ping'}");                                             \
    assert_passes(SERVER, DONE(0))

TEST(a_reply_passes_once_and_only_for_its_own_id)
{
    BENCH("{}");
    assert_passes(CLIENT, "{'id':1,'method':'tools/list'}");
    assert_dropped(SERVER, "{'id':'1','result':{'tools':[{'name':'x'}]}}", "unmatched-reply");
    assert_dropped(SERVER, "{'id':null,'error':{}}", "unmatched-reply");
    assert_dropped(CLIENT, DONE(1), "unmatched-reply");
    assert_passes(SERVER, DONE(1));
    assert_dropped(SERVER, DONE(1), "unmatched-reply");
}

TEST(an_id_is_free_again_only_after_its_reply)
{
    BENCH("{'tools':['t']}");
    assert_passes(CLIENT, CALL(1, "t"));
    say(CLIENT, CALL(1.0, "t"));
    assert_silent(SERVER);
    assert_hears_part(CLIENT, "'2.0','error':{'code':-32600");
    assert_passes(SERVER, "{'id':1,'method':'ping'}");
    assert_passes(SERVER, DONE(1));
    assert_passes(CLIENT, CALL(1, "t"));
}

TEST(a_call_past_its_bound_is_answered_and_cancelled)
{
    BENCH("{'tools':['t',{'name':'slow','maxElapsedMs':500}],'maxElapsedMs':100}");
    HANDSHAKE();
    assert_passes(CLIENT, CALL(1, "t"));
    assert_passes(CLIENT, CALL(2, "slow"));
    bench_wait(&bench, 99);
    assert_passes(SERVER, "{'method':'notifications/progress'}");
    assert_silent(CLIENT);
    bench_wait(&bench, 1);
    assert_hears_part(CLIENT, "'id':1,'result':{'resultType':'complete','content'");
    assert_hears(
        SERVER, "{'method':'notifications/cancelled','params':{'requestId':1,'reason':'timeout'}}");
    assert_dropped(SERVER, DONE(1), "late-reply");
    bench_wait(&bench, 399);
    assert_passes(SERVER, DONE(2));
}

TEST(a_late_reply_never_answers_a_later_request)
{
    BENCH("{'tools':['t'],'maxElapsedMs':100}");
    HANDSHAKE();
    assert_passes(CLIENT, CALL(1, "t"));
    assert_passes(CLIENT, "{'method':'notifications/cancelled','params':{'requestId':1}}");
    say(CLIENT, "{'id':1,'method':'tools/list'}");
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *request = json_parse(&reader, span_of(bench_next(&bench, SERVER)));
    AUTO_FREE char *fresh = json_copy_text(json_member(request, "id"));
    ck_assert_ptr_nonnull(fresh);

    assert_dropped(SERVER, DONE(1), "late-reply");
    AUTO_FREE char *reply = string_format("{'result':{'tools':[{'name':'x'}]},'id':'%s'}", fresh);
    say(SERVER, reply);
    assert_hears(CLIENT, "{'result':{'tools':[]},'id':1}");
}

TEST(the_clock_starts_at_the_servers_first_reply)
{
    BENCH("{'tools':['t'],'maxElapsedMs':100,'maxStartupMs':5000}");
    assert_passes(CLIENT, "{'id':0,'method':'initialize'}");
    assert_passes(CLIENT, CALL(1, "t"));
    bench_wait(&bench, 4000);
    assert_passes(SERVER, DONE(0));
    bench_wait(&bench, 99);
    assert_silent(CLIENT);
    bench_wait(&bench, 1);
    assert_hears_part(CLIENT, "timeout");
    ck_assert(!bench.exchange.start_timed_out);
}

TEST(a_start_past_its_bound_fails_the_handshake_without_cancelling_it)
{
    BENCH("{'maxStartupMs':5000}");
    assert_passes(CLIENT, "{'id':0,'method':'initialize'}");
    bench_wait(&bench, 5000);
    assert_hears_part(CLIENT, "'id':0,'error':{'code':-31001");
    assert_silent(SERVER);
    ck_assert(bench.exchange.start_timed_out);
}

TEST(waiting_for_the_user_pauses_the_clock_up_to_a_bound)
{
    BENCH("{'tools':['t'],'clientFeatures':['elicitation'],'maxElapsedMs':100,'maxWaitMs':1000}");
    HANDSHAKE();
    assert_passes(CLIENT, CALL(1, "t"));
    bench_wait(&bench, 60);
    assert_passes(SERVER, "{'id':7,'method':'elicitation/create'}");
    bench_wait(&bench, 900);
    assert_passes(CLIENT, DONE(7));
    bench_wait(&bench, 39);
    assert_passes(SERVER, "{'id':8,'method':'elicitation/create'}");
    bench_wait(&bench, 100);
    assert_silent(CLIENT);
    bench_wait(&bench, 1);
    assert_hears_part(CLIENT, "timeout");
}

TEST(a_subscription_has_no_bound_and_the_server_may_close_it)
{
    BENCH("{'tools':['t']}");
    HANDSHAKE();
    assert_passes(CLIENT, "{'id':'s','method':'subscriptions/listen'}");
    bench_wait(&bench, INT64_C(1000000000));
    assert_silent(CLIENT);
    ck_assert(!exchange_owes_client(&bench.exchange));
    assert_passes(SERVER, "{'method':'notifications/cancelled','params':{'requestId':'s'}}");
    assert_passes(CLIENT, CALL(1, "t"));
    assert_dropped(SERVER, "{'method':'notifications/cancelled','params':{'requestId':1}}",
                   "unmatched-cancellation");
}

TEST(a_flawed_reply_fails_its_call_at_once_and_a_banner_fails_nothing)
{
    BENCH("{'tools':['t']}");
    assert_passes(CLIENT, CALL(1, "t"));
    assert_dropped(SERVER, "Listening on stdio", "invalid-json");
    assert_dropped(SERVER, " {'level':'info','id':1}", "not-json-rpc");
    say(SERVER, "{'result':{'n':NaN},'id':1}");
    assert_hears_part(CLIENT, "'id':1,'error':{'code':-31001");
    assert_dropped(SERVER, DONE(1), "late-reply");
}

TEST(what_cannot_be_recorded_is_not_forwarded)
{
    BENCH("{'tools':['t']}");
    assert_passes(CLIENT, CALL(1, "t"));
    bench.trace_fails = true;
    say(SERVER, DONE(1));
    say(CLIENT, CALL(2, "t"));
    assert_silent(CLIENT);
    exchange_lose(&bench.exchange, SERVER, REASON_TRACE_FAILED, 0);
    assert_hears_part(CLIENT, "'id':1,'error'");
    assert_hears_part(CLIENT, "'id':2,'error'");
    assert_refused(CLIENT, CALL(3, "t"), "trace-failed");
}

TEST(requests_in_flight_are_bounded_and_forgotten_ids_are_never_reused)
{
    BENCH("{'maxElapsedMs':1}");
    HANDSHAKE();
    for (size_t id = 0; id < 2 * PENDING_MAX; id++) {
        AUTO_FREE char *ping = string_format("{'id':%zu,'method':'ping'}", id);
        say(CLIENT, ping);
        if (id % PENDING_MAX < PENDING_MAX - 1)
            continue;
        say(CLIENT, "{'id':'more','method':'ping'}");
        ck_assert_int_eq(bench.last.reason, REASON_TOO_MANY_REQUESTS);
        bench_wait(&bench, 1);
    }
    say(CLIENT, "{'id':20000,'method':'ping'}");
    ck_assert_int_eq(bench.last.reason, REASON_ID_MAPPED);
}

TEST(bytes_that_are_not_one_message_pass_in_neither_direction)
{
    static const char *const lines[] = {
        "\xEF\xBB\xBF{'jsonrpc':'2.0','method':'ping'}",
        "{'method':'ping','params':NaN}",
        "{'method':'ping','params':'\xC3'}",
        "{'method':'ping'}{'method':'ping'}",
        "{'method':'ping'",
    };
    BENCH("{}");
    for (size_t i = 0; i < COUNT(lines); i++) {
        assert_refused(CLIENT, lines[i], "invalid-json");
        assert_dropped(SERVER, lines[i], "invalid-json");
    }
    assert_passes(SERVER, "{'method':'notifications/message','params':{'data':'cut \\ud83d'}}");
    ck_assert(!bench.last.embeddable);
}

TEST(a_message_nested_too_deep_gets_an_error_and_the_next_works)
{
    BENCH("{'tools':['t']}");
    char nest[2 * JSON_DEPTH_MAX + 1] = "";
    memset(nest, '[', JSON_DEPTH_MAX);
    memset(nest + JSON_DEPTH_MAX, ']', JSON_DEPTH_MAX);
    AUTO_FREE char *request = string_format("{'method':'ping','params':%s,'id':1}", nest);
    AUTO_FREE char *reply = string_format("{'result':%s,'id':1}", nest);
    assert_refused(CLIENT, request, "message-too-deep");
    assert_passes(CLIENT, CALL(1, "t"));
    say(SERVER, reply);
    assert_hears_part(CLIENT, "'id':1,'error'");
    assert_passes(CLIENT, CALL(2, "t"));
}

TEST(a_server_that_is_behind_gets_cancellations_but_no_refusals)
{
    BENCH("{'tools':['t'],'maxElapsedMs':100}");
    HANDSHAKE();
    assert_passes(CLIENT, CALL(1, "t"));
    assert_refused(SERVER, "{'id':1,'method':'roots/list'}", "method-not-authorized");
    bench.exchange.intake = INTAKE_BACKED_UP;
    say(SERVER, "{'id':2,'method':'roots/list'}");
    assert_silent(SERVER);
    bench_wait(&bench, 100);
    assert_hears_part(SERVER, "notifications/cancelled");
}

#define SUBSCRIPTION "'_meta':{'io.modelcontextprotocol/subscriptionId':"

TEST(a_subscription_under_a_fresh_id_is_named_by_the_clients_own)
{
    BENCH("{}");
    assert_passes(CLIENT, "{'id':1,'method':'subscriptions/listen'}");
    assert_passes(CLIENT, "{'method':'notifications/cancelled','params':{'requestId':1}}");
    say(CLIENT, "{'id':1,'method':'subscriptions/listen'}");
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *request = json_parse(&reader, span_of(bench_next(&bench, SERVER)));
    AUTO_FREE char *fresh = json_copy_text(json_member(request, "id"));

    AUTO_FREE char *news = string_format(
        "{'method':'notifications/tools/list_changed','params':{" SUBSCRIPTION "'%s'}}}", fresh);
    say(SERVER, news);
    assert_hears_part(CLIENT, SUBSCRIPTION "1}");
    AUTO_FREE char *end =
        string_format("{'id':'%s','result':{" SUBSCRIPTION "'%s'}}}", fresh, fresh);
    say(SERVER, end);
    assert_hears(CLIENT, "{'id':1,'result':{" SUBSCRIPTION "1}}}");
}
