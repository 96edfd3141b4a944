/*
 * A conversation through the proxy's exchange. A line's first byte says what happens:
 *
 *     C, S  the client or the server says the rest    w  10 ms pass for each byte of the line
 *     R     the server answers the last request       i  the server's intake changes
 *     c, s  that side is lost                         f  the trace fails from now on
 */
#include "common/clock.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "proxy/exchange/exchange.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/secret.h"
#include "tests/unit/support/jansson_twin.h"

#include <strings.h>

#define LINE_LIMIT (2 * KIB)

struct record {
    enum side from;
    bool lists_tools;
    bool answered;
};

struct talk {
    struct exchange exchange;
    struct lines lines[PEERS];
    int64_t now;
    bool trace_fails;

    struct record *records;
    size_t record_count;
    size_t unrecorded[PEERS]; /* Lines that have been taken, and have no record yet. */
    struct passage last;
    struct buffer cleared; /* What the last record allows to be sent. */
    struct buffer last_id; /* Of a request that the server got. */
    size_t budgeted_calls;
};

static struct policy policy;

void fuzz_prepare(void)
{
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err;
    policy_init(&policy);
    REQUIRE(policy_add_reference(&policy, FUZZ_PROJECT "base.json", fuzz_folder(), &defects, &err)
                && defects_none(&defects, &err),
            err.message);
}

/* As the laxest peer would: in any case, and up to a NUL. */
static bool reads_as(const struct json *string, const char *word)
{
    AUTO_FREE char *text = json_copy_text(string);
    return text && strcasecmp(text, word) == 0;
}

/* Such a peer takes the last of the keys that it cannot tell apart. */
static const struct json *lax_member(const struct json *object, const char *name)
{
    const struct json *value = NULL;
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL)
        if (reads_as(key, name))
            value = json_value_of(key);
    return value;
}

static bool is_allowed_tool(const struct json *name)
{
    return json_text_is(name, "yes") || json_text_is(name, "pinned") || json_text_is(name, "twice")
        || json_text_is(name, "small");
}

static void check_call(struct talk *talk, const struct json *params)
{
    const struct json *name = lax_member(params, "name");
    const struct json *number = lax_member(lax_member(params, "arguments"), "n");
    REQUIRE(is_allowed_tool(name), "no call of a denied tool reaches the server");
    REQUIRE(!json_text_is(name, "twice") || ++talk->budgeted_calls <= 2, "a budget holds");
    REQUIRE(!json_text_is(name, "small")
                || (json_is(number, JSON_NUMBER) && json_to_double(number) <= 9),
            "a rule on arguments holds");
}

static void check_for_server(struct talk *talk, const struct json *message)
{
    const struct json *method = lax_member(message, "method");
    const struct json *params = lax_member(message, "params");
    AUTO_FREE char *uri = json_copy_text(lax_member(params, "uri"));
    if (reads_as(method, "tools/call"))
        check_call(talk, params);
    if (reads_as(method, "prompts/get"))
        REQUIRE(json_text_is(lax_member(params, "name"), "yes"), "no denied prompt is asked for");
    if (reads_as(method, "resources/read"))
        REQUIRE(uri && span_starts_with(span_of(uri), "note://open/") && !strstr(uri, "/../"),
                "no denied resource is read");
    if (method && json_member(message, "id")) {
        talk->last_id.size = 0;
        buffer_append(&talk->last_id, json_source(json_member(message, "id")));
    }
}

static void check_for_client(struct talk *talk, const struct json *message)
{
    const struct json *method = lax_member(message, "method");
    REQUIRE(!reads_as(method, "sampling/createMessage"), "no denied feature is asked for");
    if (method || talk->last.request == NO_SEQ)
        return;
    struct record *request = &talk->records[talk->last.request];
    REQUIRE(request->from == SIDE_CLIENT && !request->answered, "a request gets one reply");
    request->answered = true;
    const struct json *tools = lax_member(lax_member(message, "result"), "tools");
    JSON_EACH (tool, request->lists_tools ? tools : NULL)
        REQUIRE(is_allowed_tool(lax_member(tool, "name")), "no denied tool is listed");
}

static void send_to(void *context, enum side to, struct span bytes)
{
    struct talk *talk = context;
    REQUIRE(talk->last.to == to && span_equals(bytes, buffer_span(&talk->cleared)),
            "nothing is sent before it is recorded");
    talk->cleared.size = 0;

    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *message = json_parse(&reader, bytes);
    REQUIRE(json_is(message, JSON_OBJECT) && !span_has(bytes, '\n') && !span_has(bytes, '\r')
                && (reader.lone_surrogate || twin_judge(bytes) != TWIN_REFUSES),
            "what is sent is one line of JSON");
    (to == SIDE_SERVER ? check_for_server : check_for_client)(talk, message);
}

static void check_masking(const struct passage *passage)
{
    AUTO(buffer_free) struct buffer record = { 0 };
    struct json_writer writer = { .out = &record };
    json_open_object(&writer, NULL);
    if (passage->embeddable && !passage->is_noise)
        json_put_source(&writer, "msg", passage->bytes);
    else
        json_put_base64(&writer, "msgBase64", passage->bytes);
    json_close_object(&writer);
    secret_check_masking(buffer_span(&record));
}

static int64_t record(void *context, const struct passage *passage)
{
    struct talk *talk = context;
    bool is_own = passage->from == SIDE_PROXY;
    REQUIRE(is_own || talk->unrecorded[passage->from]-- > 0, "a line has one record");
    REQUIRE(passage->is_noise || passage->request < (int64_t)talk->record_count,
            "a reply follows its request");
    check_masking(passage);
    talk->last = *passage;
    talk->cleared.size = 0;
    if (passage->action <= ACTION_REWRITTEN
        && (!talk->trace_fails || (is_own && passage->to == SIDE_CLIENT)))
        buffer_append(&talk->cleared,
                      passage->action == ACTION_REWRITTEN ? passage->sent : passage->bytes);
    if (talk->trace_fails)
        return NO_SEQ;

    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *method = lax_member(json_parse(&reader, passage->bytes), "method");
    *ARRAY_PUSH(talk->records, talk->record_count) =
        (struct record){ .from = passage->from, .lists_tools = reads_as(method, "tools/list") };
    return (int64_t)talk->record_count - 1;
}

static void hid_tools(void *context, const struct list *names, size_t count)
{
    (void)context, (void)names, (void)count;
}

static void say(struct talk *talk, enum side from, struct span bytes)
{
    struct lines *lines = &talk->lines[from];
    if (talk->exchange.gone[from])
        return;
    buffer_append(&lines->input, bytes);
    for (struct line line; lines_next(lines, &line);) {
        talk->unrecorded[from]++;
        exchange_take(&talk->exchange, from, &line, talk->now);
    }
}

static void act(struct talk *talk, char action, struct span rest)
{
    enum side from = action == 'C' || action == 'c' ? SIDE_CLIENT : SIDE_SERVER;
    if (action == 'R') {
        say(talk, from, span_of("{\"jsonrpc\":\"2.0\",\"id\":"));
        say(talk, from, buffer_span(&talk->last_id));
        say(talk, from, span_of(","));
        rest = span_skip(rest, 1);
    }
    if (action == 'C' || action == 'S' || action == 'R') {
        say(talk, from, rest);
        say(talk, from, span_of("\n"));
    } else if (action == 'c' || action == 's') {
        exchange_lose(&talk->exchange, from,
                      action == 'c' ? REASON_CLIENT_CLOSED : REASON_SERVER_EXITED, talk->now);
    } else if (action == 'w') {
        talk->now += (int64_t)(1 + rest.size) * 10 * NS_PER_MS;
        exchange_expire(&talk->exchange, talk->now);
    } else if (action == 'i') {
        talk->exchange.intake = (enum intake)(rest.size % (INTAKE_STALLED + 1));
        talk->exchange.backed_up_since = talk->now;
    }
    talk->trace_fails |= action == 'f';
}

void fuzz_one(struct span input)
{
    struct talk talk = { .now = 1, .lines = { { .limit = LINE_LIMIT }, { .limit = LINE_LIMIT } } };
    exchange_init(&talk.exchange, &policy,
                  (struct exchange_sink){ &talk, record, send_to, hid_tools });
    for (struct span line; span_split(&input, '\n', &line);)
        if (line.size > 0)
            act(&talk, line.data[0], span_skip(line, 1));
    act(&talk, 's', span_of(""));
    REQUIRE(!exchange_owes_client(&talk.exchange), "no request outlives the server");
    REQUIRE(talk.unrecorded[SIDE_CLIENT] + talk.unrecorded[SIDE_SERVER] == 0,
            "every line is recorded");

    exchange_free(&talk.exchange);
    for (size_t i = 0; i < PEERS; i++)
        lines_free(&talk.lines[i]);
    free(talk.records);
    buffer_free(&talk.cleared);
    buffer_free(&talk.last_id);
}
