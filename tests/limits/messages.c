/* The limits that need large messages, or many, each at its figure and with one `more`. */
#include "common/memory.h"
#include "replay/calls/rounds.h"
#include "replay/client/client.h"
#include "replay/command/commands.h"
#include "replay/script/script.h"
#include "tests/unit/support/repeat.h"
#include "tests/unit/support/sample.h"

#include <fcntl.h>

struct answerer {
    const struct json *answer;
    size_t asked;
};

static const struct json *give_answer(void *context, const struct json *request)
{
    (void)request;
    struct answerer *answerer = context;
    answerer->asked++;
    return answerer->answer;
}

/* The server says these lines, and reads nothing. */
static enum outcome call_deaf_server(const char *lines, struct answerer *answerer)
{
    AUTO_CLOSE int said = open(test_file("said", span_of(lines)), O_RDONLY | O_CLOEXEC);
    struct client client = { .modern = true,
                             .features = { .context = answerer, .answer = give_answer },
                             .connection = {
                                 .to_server = -1, .from_server = said, .incoming.limit = MIB } };
    enum outcome outcome = client_outcome(client_request(&client, "tools/call", NULL));
    buffer_free(&client.connection.outgoing);
    lines_free(&client.connection.incoming);
    json_reader_free(&client.reader);
    return outcome;
}

/* The answer that passes either bound is still given. */
TEST(client_gives_input_up_to_its_size)
{
    for (size_t more = 0; more <= 1; more++) {
        struct answerer answerer = { parsed(padded("{'a':'<a>'}", MIB)), 0 };
        const char *lines = repeat("{'jsonrpc':'2.0','id':1,'result':{'resultType':'input_required'"
                                   ",'inputRequests':{<'#':{},>}}}\n"
                                   "{'jsonrpc':'2.0','id':2,'result':{'content':[]}}\n",
                                   256 + more);
        ck_assert_int_eq(call_deaf_server(lines, &answerer), more ? OUTCOME_ERROR : OUTCOME_OK);
    }
}

TEST(server_that_leaves_answers_unread_gets_no_more)
{
    for (size_t more = 0; more <= 1; more++) {
        struct answerer answerer = { parsed(padded("{'a':'<a>'}", MIB)), 0 };
        const char *lines = repeat("<{'jsonrpc':'2.0','id':#,'method':'roots/list'}\n>"
                                   "{'jsonrpc':'2.0','id':1,'result':{'content':[]}}\n",
                                   256 + more);
        ck_assert_int_eq(call_deaf_server(lines, &answerer), OUTCOME_OK);
        ck_assert_uint_eq(answerer.asked, 256);
    }
}

TEST(serve_takes_a_message_up_to_its_size_and_goes_on_past_it)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO_FREE char *lines = string_format(
            "%s\n%s\n", padded("{'jsonrpc':'2.0','id':1,'method':'ping'< >}", 64 * MIB + more),
            sample_json("{'jsonrpc':'2.0','id':2,'method':'ping'}"));
        AUTO_CLOSE int input = open(test_file("input", span_of(lines)), O_RDONLY | O_CLOEXEC);
        ck_assert_int_eq(dup2(input, STDIN_FILENO), STDIN_FILENO);
        const char *said = sample_run(&serve_command, EXIT_DONE, test_path(""), NULL);
        ck_assert_uint_eq(sample_count(said, "too large; send at most 64 MiB"), more);
        ck_assert_uint_eq(sample_count(said, "\"result\""), 2 - more);
    }
}

TEST(only_the_oldest_open_round_is_forgotten)
{
    const struct json *request =
        parsed(sample_json("{'id':1,'method':'tools/call','params':{'task':{}}}"));
    const struct json *reply = parsed(sample_json("{'id':1,'result':{'task':{'taskId':'t'}}}"));
    for (int64_t more = 0; more <= 1; more++) {
        AUTO(rounds_free) struct rounds rounds = { 0 };
        for (int64_t seq = 1; seq <= 65536 + more; seq++)
            rounds_follow(
                &rounds,
                &(struct trace_record){ .seq = seq, .from = RECORD_CLIENT, .passed = true },
                request);
        for (int64_t seq = 1; seq <= 2; seq++) {
            struct trace_record record = {
                .to = RECORD_CLIENT, .passed = true, .has_request = true, .request = seq
            };
            ck_assert_int_eq(rounds_follow(&rounds, &record, reply).kind,
                             seq <= more ? TURN_ENDS : TURN_TASK);
        }
    }
}

TEST(script_takes_notifications_up_to_their_count)
{
    for (size_t more = 0; more <= 1; more++) {
        const char *name = more ? "past" : "at";
        struct trace_writer *trace = sample_start(name, SAMPLE_TRACED);
        sample_call(trace, "t", "{}");
        for (size_t i = 0; i < 500000 + more; i++)
            sample_add(trace, "message",
                       "'from':'server','to':'client','action':'forwarded',"
                       "'msg':{'method':'notifications/message'}");
        sample_close(trace);
        AUTO(script_free) struct script script;
        struct error err = { 0 };
        ck_assert(script_read(&script, test_path(name), &err) == !more);
        ck_assert_uint_eq(sample_count(err.message, "500000"), more);
    }
}
