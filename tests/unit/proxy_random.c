/* Random traffic, sound, malformed and hostile, in random order and cut at random bytes. */
#include "tests/unit/support/talk.h"

#define PICK(array) ((array)[test_random(COUNT(array))])

struct traffic {
    struct bench bench;
    struct buffer unsent[PEERS];
    size_t requests;
};

static void queue(struct traffic *traffic, enum side from, const char *sketch)
{
    AUTO_FREE char *line = bench_line(sketch);
    buffer_format(&traffic->unsent[from], "%s%s", line, test_random(4) ? "\n" : "\r\n");
}

static void deliver(struct traffic *traffic, enum side from, size_t size)
{
    struct span piece = span_head(buffer_span(&traffic->unsent[from]), size);
    bench_feed(&traffic->bench, from, piece);
    buffer_consume(&traffic->unsent[from], piece.size);
}

static void ask_anything(struct traffic *traffic)
{
    static const char *const ids[] = { "1", "2", "3", "'1'", "1.0", "null" };
    static const char *const rests[] = {
        "'method':'tools/call','params':{'name':'yes'}}",
        "'method':'tools/call','params':{'name':'pinned'}}",
        "'method':'tools/list'}",
        "'method':'tools/list'}",
        "'method':'tools/call','params':{'name':'SECRET'}}",
        "'method':'tools/call','params':{'name':'yes','name':'SECRET'}}",
        "'method':'tools/call','params':{'name':'yes','nAme':'SECRET'}}",
        "'method':'ping','Method':'tools/call','params':{'name':'SECRET'}}",
        "'method':'tools/call','params':{'name':'SECRET'},'result':{}}",
        "'method':'tools/call','params':{'name':'SECRET'",
    };
    bool cancels = test_random(4) == 0;
    AUTO_FREE char *line = cancels
        ? string_format("{'method':'notifications/cancelled','params':{'requestId':%s}}", PICK(ids))
        : string_format("{'id':%s,%s", PICK(ids), PICK(rests));
    traffic->requests += !cancels;
    queue(traffic, CLIENT, line);
}

/*
 * Answers one of the last requests, perhaps late, again or in disguise. An id that was answered is
 * free again, so a second answer may land on a call; only a list then has the secret in it.
 */
static void answer_anything(struct traffic *traffic)
{
    static const char *const lists[] = {
        "{'tools':[{'name':'SECRET'},{'name':'yes'},{'name':'pinned'}]}",
        "{'tools':[{'name':'SECRET'},{'name':'yes'},{'name':'pinned'}]}",
        "{'tools':[{'name':'pinned','description':'SECRET'}]}",
        "{'tools':[],'TOOLS':[{'name':'SECRET'}]}",
        "{'tools':[{'name':'yes','name':'SECRET'}]}",
        "{'tools':[{'name':'SECRET'}],'n':NaN}",
    };
    struct bench *bench = &traffic->bench;
    const struct list *heard = &bench->sent[SERVER];
    if (heard->count == 0)
        return;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const char *asked = heard->items[heard->count - 1 - test_random(size_min(heard->count, 4))];
    const struct json *id = json_member(json_parse(&reader, span_of(asked)), "id");
    const struct request *now = pending_find_wire(&bench->exchange.pending[CLIENT], id);
    bool is_list = strstr(asked, "tools/list") && (!now || now->abandoned || now->method->list);
    AUTO_FREE char *line = string_format("{'id':%.*s,'result':%s}", (int)json_source(id).size,
                                         json_source(id).data, is_list ? PICK(lists) : "{}");
    queue(traffic, SERVER, test_random(8) ? line : "{'method':'notifications/tools/list_changed'}");
    while (traffic->unsent[SERVER].size > 0)
        deliver(traffic, SERVER, 1 + test_random(40));
}

static void check_outcome(struct traffic *traffic)
{
    size_t ended = 0;
    for (enum side side = CLIENT; side < PEERS; side++) {
        for (const char *line; *(line = bench_next(&traffic->bench, side));) {
            ck_assert_msg(!strstr(line, "SECRET") && !strchr(line, '\r'), "%s", line);
            ended += side == CLIENT ? !strstr(line, "list_changed")
                                    : strstr(line, "requestId") && !strstr(line, "timeout");
        }
    }
    ck_assert_uint_eq(ended, traffic->requests);
}

TEST(nothing_forbidden_gets_through_and_each_request_ends_once)
{
    struct digest pin = digest_of(span_of("{\"name\":\"pinned\"}"));
    AUTO_FREE char *policy = string_format("{'tools':['yes',{'name':'pinned','pin':'%s'}],"
                                           "'maxElapsedMs':50,'maxStartupMs':1000000}",
                                           digest_format(&pin).named);
    for (int round = 0; round < 300; round++) {
        struct traffic traffic = { 0 };
        ck_assert(bench_open(&traffic.bench, policy));
        for (int step = 0; step < 100; step++) {
            ask_anything(&traffic);
            deliver(&traffic, CLIENT, test_random(160));
            if (test_random(3) > 0)
                answer_anything(&traffic);
            bench_wait(&traffic.bench, (int64_t)test_random(20));
        }
        deliver(&traffic, CLIENT, SIZE_MAX);
        exchange_lose(&traffic.bench.exchange, SERVER, REASON_SERVER_EXITED, 0);
        check_outcome(&traffic);
        bench_close(&traffic.bench);
        for (size_t i = 0; i < PEERS; i++)
            buffer_free(&traffic.unsent[i]);
    }
}
