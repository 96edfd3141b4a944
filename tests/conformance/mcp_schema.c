/* Holds the messages that bellglass makes to the schema of each MCP revision: mcp_schema SUITES */
#include "common/io.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "common/schema/schema.h"
#include "proxy/exchange/reply.h"
#include "replay/client/wire.h"
#include "replay/server/server.h"
#include "tests/unit/support/bench.h"

#include <stdio.h>

/* Before this revision an error must have an id, and null is none. */
#define FIRST_WITHOUT_IDS "2025-11-25"

#define ONLY_WITH_TASKS "2025-11-25"
#define MODERN "2026-07-28"

#define ANY_PIN DIGEST_PREFIX "0000000000000000000000000000000000000000000000000000000000000000"

struct definition {
    const char *name;
    struct schema *schema;
};

struct revision {
    const char *name;
    struct buffer text;
    struct json_reader reader;
    const char *holder; /* "$defs" or "definitions". */
    const struct json *known;
    struct definition *compiled;
    size_t compiled_count;

    size_t valid;
    size_t inexpressible;
    size_t failed;
};

static const char *const ids[] = { "7", "-9007199254740991", "\"a\\\"b\"" };

static bool revision_load(struct revision *revision, const char *suites)
{
    AUTO_FREE char *path = string_format("%s/mcp-schema/%s.json", suites, revision->name);
    struct error err;
    if (!io_read_file(path, 16 * MIB, &revision->text, &err))
        return false;
    const struct json *root =
        json_parse(&revision->reader, span_of(buffer_string(&revision->text)));
    revision->holder = json_member(root, "$defs") ? "$defs" : "definitions";
    revision->known = json_member(root, revision->holder);
    return revision->known;
}

static void revision_free(struct revision *revision)
{
    for (size_t i = 0; i < revision->compiled_count; i++)
        schema_free(revision->compiled[i].schema);
    free(revision->compiled);
    json_reader_free(&revision->reader);
    buffer_free(&revision->text);
}

/* The revision's document, with a reference to one of its definitions put in at the top. */
static struct schema *find_definition(struct revision *revision, const char *name)
{
    for (size_t i = 0; i < revision->compiled_count; i++)
        if (strcmp(revision->compiled[i].name, name) == 0)
            return revision->compiled[i].schema;

    AUTO_FREE char *text = string_format("{\"$ref\":\"#/%s/%s\",%s", revision->holder, name,
                                         strchr(buffer_string(&revision->text), '{') + 1);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct schema_defect defect;
    struct schema *schema =
        schema_compile(json_parse(&reader, span_of(text)), (struct schema_options){ 0 }, &defect);
    if (!schema)
        fprintf(stderr, "%s: %s\n", revision->name, defect.message);
    *ARRAY_PUSH(revision->compiled, revision->compiled_count) = (struct definition){ name, schema };
    return schema;
}

static bool holds(struct revision *revision, const char *name, const struct json *value)
{
    struct schema *schema = find_definition(revision, name);
    struct schema_failure failure = { 0 };
    if (schema && schema_check(schema, value, &failure) == SCHEMA_VALID)
        return true;
    struct span source = json_source(value);
    fprintf(stderr, "%s: not a %s: %s %s\n  %.*s\n", revision->name, name, failure.pointer,
            failure.cause, (int)source.size, source.data);
    return false;
}

static bool is_refused(struct revision *revision, const struct json *message)
{
    struct schema *schema = find_definition(revision, "JSONRPCMessage");
    struct schema_failure failure;
    return schema && message && schema_check(schema, message, &failure) == SCHEMA_INVALID;
}

/* The 2026 revision describes each standard code. */
static bool holds_as_error(struct revision *revision, const struct json *message)
{
    static const char *const by_code[][2] = {
        { "-32700", "ParseError" },
        { "-32600", "InvalidRequestError" },
        { "-32601", "MethodNotFoundError" },
        { "-32602", "InvalidParamsError" },
    };
    const struct json *error = json_member(message, "error");
    for (size_t i = 0; i < COUNT(by_code); i++)
        if (span_is(json_source(json_member(error, "code")), by_code[i][0])
            && json_member(revision->known, by_code[i][1])
            && !holds(revision, by_code[i][1], error))
            return false;
    bool old_name = json_member(revision->known, "JSONRPCError");
    return holds(revision, old_name ? "JSONRPCError" : "JSONRPCErrorResponse", message);
}

/* `kind` is the definition of its result, or of the whole request or notification. */
static void judge(struct revision *revision, struct buffer *line, const char *kind)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *message = json_parse(&reader, buffer_span(line));
    const struct json *result = json_member(message, "result");
    bool is_error = json_member(message, "error");
    if (is_error && !json_member(message, "id") && strcmp(revision->name, FIRST_WITHOUT_IDS) < 0
        && is_refused(revision, message))
        revision->inexpressible++;
    else if (holds(revision, "JSONRPCMessage", message)
             && (is_error ? holds_as_error(revision, message)
                          : holds(revision, kind, result ? result : message)))
        revision->valid++;
    else
        revision->failed++;
    buffer_clear(line);
}

static void judge_refusals(struct revision *revision, struct span id, enum reason reason)
{
    AUTO(buffer_free) struct buffer line = { 0 };
    reply_refusal(&line, id, method_named(SIDE_CLIENT, span_of("tools/call")), reason);
    judge(revision, &line, "CallToolResult");
    reply_refusal(&line, id, method_named(SIDE_CLIENT, span_of("tools/list")), reason);
    judge(revision, &line, "ListToolsResult");
    reply_refusal(&line, id, NULL, reason);
    judge(revision, &line, "Result");
}

static void judge_reason(struct revision *revision, enum reason reason)
{
    AUTO(buffer_free) struct buffer line = { 0 };
    judge_refusals(revision, span_of(""), reason);
    for (size_t i = 0; i < COUNT(ids); i++) {
        judge_refusals(revision, span_of(ids[i]), reason);
        reply_in_place(&line, span_of(ids[i]), reason);
        judge(revision, &line, "Result");
        reply_cancellation(&line, span_of(ids[i]), reason);
        judge(revision, &line, "CancelledNotification");
    }
}

static void judge_bad_arguments(struct revision *revision)
{
    static const struct schema_failure failures[] = {
        { "", "must have the property \"path\"" },
        { "/a\\x1b…", "is not allowed" },
    };
    AUTO(buffer_free) struct buffer line = { 0 };
    for (size_t i = 0; i < COUNT(failures); i++) {
        for (size_t j = 0; j <= COUNT(ids); j++) {
            reply_bad_arguments(&line, span_of(j < COUNT(ids) ? ids[j] : ""), &failures[i]);
            judge(revision, &line, "CallToolResult");
        }
    }
}

/* Judges the next message that a side was sent. Returns its id as JSON, for the caller to free. */
static char *judge_next(struct revision *revision, struct bench *bench, enum side side,
                        const char *kind)
{
    AUTO(buffer_free) struct buffer line = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    buffer_append_string(&line, bench_next(bench, side));
    char *id = span_copy(json_source(json_member(json_parse(&reader, buffer_span(&line)), "id")));
    judge(revision, &line, kind);
    return id;
}

/* The proxy's own requests take their params from the exchange, so these two play one. */
static void judge_pin_check(struct revision *revision)
{
    AUTO(bench_close) struct bench bench;
    revision->failed += !bench_open(&bench, "{'tools':[{'name':'a','pin':'" ANY_PIN "'}]}");
    bench_say(&bench, SIDE_CLIENT,
              strcmp(revision->name, MODERN) == 0
                  ? "{'id':1,'method':'tools/call','params':{'name':'a','_meta':{"
                    "'" META_PROTOCOL_VERSION "':'" MODERN "',"
                    "'" META_CLIENT_CAPABILITIES "':{'sampling':{}}}}}"
                  : "{'id':1,'method':'tools/call','params':{'name':'a'}}");
    for (int page = 0; page < 2; page++) {
        AUTO_FREE char *id = judge_next(revision, &bench, SIDE_SERVER, "ListToolsRequest");
        AUTO_FREE char *reply = string_format("{'id':%s,'result':{'tools':[]%s}}", id,
                                              page == 0 ? ",'nextCursor':'more'" : "");
        bench_say(&bench, SIDE_SERVER, reply);
    }
    free(judge_next(revision, &bench, SIDE_CLIENT, "CallToolResult"));
}

static void judge_late_task(struct revision *revision)
{
    AUTO(bench_close) struct bench bench;
    revision->failed += !bench_open(&bench, "{'tools':['a'],'maxElapsedMs':10}");
    bench_say(&bench, SIDE_CLIENT,
              "{'id':1,'method':'tools/call','params':{'name':'a','task':{}}}");
    bench_say(&bench, SIDE_SERVER, "{'id':1,'result':{'task':{'taskId':'t','status':'working'}}}");
    bench_next(&bench, SIDE_SERVER);
    bench_next(&bench, SIDE_CLIENT);
    bench_wait(&bench, 20);
    free(judge_next(revision, &bench, SIDE_CLIENT, "TaskStatusNotification"));
    free(judge_next(revision, &bench, SIDE_SERVER, "CancelTaskRequest"));
}

/* Does as the request's params say: it asks the client, gives their `answer`, or fails. */
static void handle(void *context, const struct server_request *request)
{
    (void)context;
    const struct json *params = request->message.params;
    if (json_member(params, "ask"))
        server_ask(request, json_member(params, "ask"), NULL, 1);
    else if (json_member(params, "answer"))
        server_reply(request, json_member(params, "answer"));
    else
        server_fail(request, RPC_INVALID_PARAMS, span_of("No"), span_of("{}"));
}

/* Our own client asks our own server, and both messages are judged. */
static void judge_own_call(struct revision *revision, const char *method, const char *members,
                           const char *request_kind, const char *reply_kind)
{
    bool modern = strcmp(revision->name, MODERN) == 0;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct client client = { .features.offered = json_parse(&reader, span_of("{\"roots\":{}}")) };
    struct buffer *request = &client.connection.outgoing;
    struct json_writer writer = wire_begin_request(&client, span_of(method), modern);
    if (strcmp(method, "initialize") == 0) {
        json_put_string(&writer, "protocolVersion", revision->name);
        wire_put_identity(&client, &writer, false);
    }
    AUTO_FREE char *more = bench_line(members);
    buffer_format(request, "%s%s}}", *more && modern ? "," : "", more);

    AUTO(server_free)
    struct server server = { .info = span_of("{\"name\":\"s\",\"version\":\"1\"}"),
                             .capabilities = span_of("{}"),
                             .handle = handle };
    server_take(&server, &(struct line){ .bytes = buffer_span(request), .size = request->size });
    judge(revision, request, request_kind);
    judge(revision, &server.outgoing, reply_kind);
    buffer_free(request);
}

static void judge_own_peers(struct revision *revision)
{
    judge_own_call(revision, "tools/list", "'answer':{'tools':[]}", "ListToolsRequest",
                   "ListToolsResult");
    judge_own_call(revision, "tools/call", "'name':'a','answer':{'content':[]}", "CallToolRequest",
                   "CallToolResult");
    judge_own_call(revision, "tools/call", "'name':'a'", "CallToolRequest", "CallToolResult");
    judge_own_call(revision, "resources/read", "'uri':'a:b','answer':{'contents':[]}",
                   "ReadResourceRequest", "ReadResourceResult");
    bool modern = strcmp(revision->name, MODERN) == 0;
    judge_own_call(revision, "tools/call", "'name':'a','ask':'roots/list'", "CallToolRequest",
                   modern ? "InputRequiredResult" : "ListRootsRequest");
    if (modern) {
        judge_own_call(revision, "server/discover", "", "DiscoverRequest", "DiscoverResult");
        judge_own_call(revision, "subscriptions/listen", "'notifications':{}",
                       "SubscriptionsListenRequest", "SubscriptionsAcknowledgedNotification");
    } else {
        judge_own_call(revision, "initialize", "", "InitializeRequest", "InitializeResult");
        judge_own_call(revision, "ping", "", "PingRequest", "EmptyResult");
    }
}

/* A schema that took anything would prove nothing. */
static bool refuses_a_bad_message(struct revision *revision)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const char *bad = "{\"jsonrpc\":\"2.0\",\"id\":1,\"error\":{\"code\":\"1\",\"message\":\"\"}}";
    return is_refused(revision, json_parse(&reader, span_of(bad)));
}

static bool run_revision(const char *suites, const char *name)
{
    AUTO(revision_free) struct revision revision = { .name = name };
    if (!revision_load(&revision, suites) || !refuses_a_bad_message(&revision)) {
        fprintf(stderr, "mcp-schema: %s/mcp-schema/%s.json cannot be used\n", suites, name);
        return false;
    }

    /* A reason without a text is only ever recorded. */
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        if (reasons[reason].text)
            judge_reason(&revision, reason);
    judge_bad_arguments(&revision);
    judge_pin_check(&revision);
    judge_own_peers(&revision);
    if (strcmp(name, ONLY_WITH_TASKS) == 0)
        judge_late_task(&revision);

    printf("mcp-schema: %s: %zu valid, %zu failed", name, revision.valid, revision.failed);
    if (revision.inexpressible > 0)
        printf(", %zu refusals without an id, which it cannot express", revision.inexpressible);
    putchar('\n');
    return revision.valid > 0 && revision.failed == 0;
}

int main(int argc, char **argv)
{
    static const char *const names[] = { "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25",
                                         "2026-07-28" };
    struct error err;
    bool passed = digest_setup(&err);
    for (size_t i = 0; i < COUNT(names); i++)
        passed &= run_revision(argc == 2 ? argv[1] : "", names[i]);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
