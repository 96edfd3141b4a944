/* The limits on messages and connections, each at its figure and with one `more`. */
#include "replay/client/client.h"
#include "replay/serve/query.h"
#include "replay/server/server.h"
#include "supervisor/gateway/resolver.h"
#include "tests/unit/support/repeat.h"
#include "tests/unit/support/sample.h"
#include "tests/unit/support/talk.h"

#include <fcntl.h>
#include <sys/socket.h>

TEST(earliest_dns_connection_makes_room_for_the_seventeenth)
{
    struct resolver resolver;
    int pairs[17][2];
    char byte;
    resolver_open(&resolver, NULL, -1);
    for (size_t count = 1; count <= COUNT(pairs); count++) {
        ck_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pairs[count - 1]) == 0);
        resolver_adopt(&resolver, pairs[count - 1][0]);
        for (size_t i = 0; i < count; i++)
            ck_assert((read(pairs[i][1], &byte, 1) == 0) == (count > 16 && i == 0));
    }
}

TEST(message_is_embedded_down_to_its_depth)
{
    BENCH("{'tools':['t']}");
    for (size_t more = 0; more <= 1; more++) {
        assert_passes(
            CLIENT,
            repeat("{'method':'notifications/progress','params':{'a':<[><]>}}", 100 - 2 + more));
        ck_assert(bench.last.embeddable == !more);
    }
}

static void note_hidden(void *context, const struct list *names, size_t count)
{
    list_take(&((struct bench *)context)->hidden,
              string_format("%zu of %zu, the first of %zu bytes", names->count, count,
                            strlen(names->items[0])));
}

TEST(hidden_tools_are_named_up_to_a_count_and_a_size)
{
    for (size_t more = 0; more <= 1; more++) {
        BENCH("{'tools':['t']}");
        bench.exchange.sink.hid_tools = note_hidden;
        AUTO_FREE char *list =
            string_format("{'id':1,'result':{'tools':[{'name':'%s'},<{'name':'h#'},>]}}",
                          repeat("<n>", 128 + more));
        say(CLIENT, "{'id':1,'method':'tools/list'}");
        say(SERVER, repeat(list, 200 - 1 + more));
        ck_assert_uint_eq(bench.hidden.count, 1);
        ck_assert_str_eq(bench.hidden.items[0],
                         more ? "200 of 201, the first of 128 bytes"
                              : "200 of 200, the first of 128 bytes");
    }
}

TEST(client_goes_a_hundred_rounds_and_then_takes_the_last_reply)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO_FREE char *replies =
            string_format("<{'jsonrpc':'2.0','id':#,'result':{'resultType':'input_required'}}\n>"
                          "{'jsonrpc':'2.0','id':%zu,'result':{'content':[]}}\n",
                          100 + more);
        const char *file = test_file("replies", span_of(repeat(replies, 100 + more)));
        struct client client = { .modern = true,
                                 .connection = { .to_server = -1,
                                                 .incoming.limit = MIB,
                                                 .from_server =
                                                     open(file, O_RDONLY | O_CLOEXEC) } };
        const struct json *reply = client_request(&client, "tools/call", NULL);
        ck_assert_int_eq(client_outcome(reply), more ? OUTCOME_ERROR : OUTCOME_OK);
        ck_assert_int_eq(client.last_id, 100);
        buffer_free(&client.connection.outgoing);
        lines_free(&client.connection.incoming);
        json_reader_free(&client.reader);
    }
}

static void ask_back(void *method, const struct server_request *request)
{
    server_ask(request, *(const struct json **)method, NULL, 1);
}

TEST(server_lets_requests_wait_up_to_a_count_and_a_size)
{
    const struct json *method = parsed("\"roots/list\"");
    struct span call = span_of(sample_json("{'jsonrpc':'2.0','id':1,'method':'tools/call'}"));
    const struct {
        size_t count;
        size_t bytes_before;
    } fillings[] = { { 256, 0 }, { 1, 64 * MIB - call.size }, { 0, 64 * MIB - call.size + 1 } };

    for (size_t i = 0; i < COUNT(fillings); i++) {
        AUTO(server_free)
        struct server server = { .context = &method,
                                 .handle = ask_back,
                                 .waiting_bytes = fillings[i].bytes_before };
        for (size_t sent = 0; sent <= fillings[i].count; sent++)
            server_take(&server, &(struct line){ .bytes = call, .size = call.size });
        const char *said = buffer_string(&server.outgoing);
        ck_assert_uint_eq(sample_count(said, "roots/list"), fillings[i].count);
        ck_assert_uint_eq(sample_count(said, "unanswered; answer some"), 1);
    }
}

TEST(page_of_serve_ends_after_the_item_that_takes_it_past_its_size)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(buffer_free) struct buffer out = { 0 };
        struct query query = { .out.out = &out };
        struct error err;
        ck_assert(query_begin_page(&query, &err) && query_page_takes(&query, 0));
        buffer_append_string(&out, repeat("< >", 32 * KIB + more));
        ck_assert(query_page_takes(&query, 1) == !more);
        query_end_page(&query, 2);
        ck_assert_uint_eq(sample_count(buffer_string(&out), "\"nextCursor\":\"1\""), more);
    }
}

TEST(serve_looks_for_suites_down_to_its_depth)
{
    AUTO(shelf_close) struct shelf shelf = { 0 };
    struct error err;
    ck_assert(shelf_open(&shelf, test_path(""), &err));
    for (size_t more = 0; more <= 1; more++) {
        AUTO(list_free) struct list suites = { 0 };
        test_file(repeat("<d/>evaluation.json", 12 + more), span_of("{}"));
        ck_assert(shelf_list_suites(&shelf, &suites) == !more);
        ck_assert_uint_eq(suites.count, 1);
    }
}

TEST(serve_removes_only_the_oldest_of_seventeen_scratch_runs)
{
    AUTO(shelf_close) struct shelf shelf = { 0 };
    AUTO(list_free) struct list homes = { 0 };
    struct error err;
    test_file("served/evaluation.json", span_of("{}"));
    ck_assert(setenv("TMPDIR", test_path(""), 1) == 0);
    ck_assert(shelf_open(&shelf, test_path("served"), &err));
    while (homes.count < 17) {
        list_add(&homes, shelf_add_scratch(&shelf, "suite", &err));
        for (size_t i = 0; i < homes.count; i++)
            ck_assert((access(homes.items[i], F_OK) < 0) == (homes.count > 16 && i == 0));
    }
}
