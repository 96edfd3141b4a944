#include "contrib/examples/common/serve.h"

#include "common/io.h"
#include "common/mcp/lines.h"

struct exchange {
    const struct server *server;
    struct json_writer reply;
};

/* The first has no handshake. */
static const char *const versions[] = { "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                        "2024-11-05" };

static void open_result(struct json_writer *reply)
{
    json_open_object(reply, "result");
    json_put_string(reply, "resultType", "complete");
}

static void put_error(struct json_writer *reply, enum rpc_code code, const char *message)
{
    json_open_object(reply, "error");
    json_put_integer(reply, "code", code);
    json_put_string(reply, "message", message);
    json_close_object(reply);
}

static void put_identity(struct exchange *exchange, const char *key)
{
    struct json_writer *reply = &exchange->reply;
    json_open_object(reply, key);
    json_put_string(reply, "name", exchange->server->name);
    json_put_string(reply, "version", BELLGLASS_VERSION);
    json_close_object(reply);
}

static void put_cache_terms(struct json_writer *reply)
{
    json_put_integer(reply, "ttlMs", 0);
    json_put_string(reply, "cacheScope", "private");
}

static void answer_initialize(struct exchange *exchange, const struct json *params)
{
    const char *version = versions[1];
    for (size_t i = 1; i < COUNT(versions); i++)
        if (json_text_is(json_member(params, "protocolVersion"), versions[i]))
            version = versions[i];
    open_result(&exchange->reply);
    json_put_string(&exchange->reply, "protocolVersion", version);
    json_put_source(&exchange->reply, "capabilities", span_of("{\"tools\":{}}"));
    put_identity(exchange, "serverInfo");
    json_close_object(&exchange->reply);
}

static void answer_discover(struct exchange *exchange, const struct json *params)
{
    (void)params;
    struct json_writer *reply = &exchange->reply;
    open_result(reply);
    json_open_array(reply, "supportedVersions");
    for (size_t i = 0; i < COUNT(versions); i++)
        json_put_string(reply, NULL, versions[i]);
    json_close_array(reply);
    json_put_source(reply, "capabilities", span_of("{\"tools\":{}}"));
    put_cache_terms(reply);
    json_open_object(reply, "_meta");
    put_identity(exchange, META_SERVER_INFO);
    json_close_object(reply);
    json_close_object(reply);
}

static void answer_ping(struct exchange *exchange, const struct json *params)
{
    (void)params;
    json_put_source(&exchange->reply, "result", span_of("{}"));
}

static void answer_list(struct exchange *exchange, const struct json *params)
{
    (void)params;
    struct json_writer *reply = &exchange->reply;
    const struct tool *tools = exchange->server->tools;
    open_result(reply);
    json_open_array(reply, "tools");
    for (size_t i = 0; i < exchange->server->tool_count; i++) {
        json_open_object(reply, NULL);
        json_put_string(reply, "name", tools[i].name);
        json_put_string(reply, "description", tools[i].description);
        json_put_source(reply, "inputSchema", span_of(tools[i].schema));
        json_put_source(reply, "annotations", span_of(tools[i].annotations));
        json_close_object(reply);
    }
    json_close_array(reply);
    put_cache_terms(reply);
    json_close_object(reply);
}

/* Writes the tool's answer as one object, whether or not it succeeds. */
static bool run_tool(struct exchange *exchange, const struct tool *tool,
                     const struct json *arguments, struct buffer *out)
{
    struct json_writer body = { .out = out };
    struct error err;
    json_open_object(&body, NULL);
    bool ok = tool->run(exchange->server->context, arguments, &body, &err);
    if (!ok)
        json_put_string(&body, "error", err.message);
    json_put_boolean(&body, "ok", ok);
    json_close_object(&body);
    return ok;
}

static void answer_call(struct exchange *exchange, const struct json *params)
{
    struct json_writer *reply = &exchange->reply;
    const struct tool *tools = exchange->server->tools;
    size_t i = 0;
    while (i < exchange->server->tool_count
           && !json_text_is(json_member(params, "name"), tools[i].name))
        i++;
    if (i == exchange->server->tool_count) {
        put_error(reply, RPC_INVALID_PARAMS, "Unknown tool");
        return;
    }

    AUTO(buffer_free) struct buffer body = { 0 };
    bool ok = run_tool(exchange, &tools[i], json_member(params, "arguments"), &body);
    open_result(reply);
    json_open_array(reply, "content");
    json_open_object(reply, NULL);
    json_put_string(reply, "type", "text");
    json_put_text(reply, "text", buffer_span(&body));
    json_close_object(reply);
    json_close_array(reply);
    json_put_source(reply, "structuredContent", buffer_span(&body));
    json_put_boolean(reply, "isError", !ok);
    json_close_object(reply);
}

static void answer(struct exchange *exchange, const struct message *request)
{
    static const struct {
        const char *method;
        void (*answer)(struct exchange *exchange, const struct json *params);
    } methods[] = {
        { "initialize", answer_initialize },
        { "server/discover", answer_discover },
        { "ping", answer_ping },
        { "tools/list", answer_list },
        { "tools/call", answer_call },
    };

    message_open(&exchange->reply);
    json_put_source(&exchange->reply, "id", json_source(request->id));
    size_t i = 0;
    while (i < COUNT(methods) && !json_text_is(request->method, methods[i].method))
        i++;
    if (i < COUNT(methods))
        methods[i].answer(exchange, request->params);
    else
        put_error(&exchange->reply, RPC_METHOD_NOT_FOUND, "Method not found");
    json_close_object(&exchange->reply);
    json_end_line(&exchange->reply);
}

static bool relay(struct exchange *exchange)
{
    AUTO(lines_free) struct lines input = { .limit = 16 * MIB };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct buffer *out = exchange->reply.out;
    while (!input.ended) {
        lines_fill(&input, STDIN_FILENO);
        for (struct line line; lines_next(&input, &line); buffer_clear(out)) {
            struct message message = message_read(&reader, line.bytes);
            if (message.kind == MESSAGE_REQUEST)
                answer(exchange, &message);
            if (!io_write_all(STDOUT_FILENO, out->data, out->size))
                return false;
        }
    }
    return true;
}

int serve(const struct server *server)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    return relay(&(struct exchange){ server, { .out = &out } }) ? EXIT_SUCCESS : EXIT_FAILURE;
}
