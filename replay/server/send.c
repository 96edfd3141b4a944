/* What a handler says, in the shape of the client's era. */
#include "replay/server/send.h"

#include "common/io.h"
#include "common/memory.h"

#include <inttypes.h>

#define RPC_INTERNAL_ERROR (-32603)
#define META_LOG_LEVEL "io.modelcontextprotocol/logLevel"

static const struct {
    const char *name;
    const char *method;
} features[] = {
    { "sampling", "sampling/createMessage" },
    { "elicitation", "elicitation/create" },
    { "roots", "roots/list" },
};

/* From 2026 on, their results must say how long they may be kept. */
static const char *const cacheable_methods[] = {
    "server/discover", "tools/list",     "prompts/list",
    "resources/list",  "resources/read", "resources/templates/list",
};

struct json_writer send_begin(struct server *server)
{
    struct json_writer writer = { .out = &server->outgoing };
    message_open(&writer);
    return writer;
}

struct json_writer send_begin_reply(struct server *server, const struct json *id, const char *key)
{
    struct json_writer writer = send_begin(server);
    if (id)
        json_put_source(&writer, "id", json_source(id));
    json_open_object(&writer, key);
    return writer;
}

void send_flush(struct server *server)
{
    if (!server->write_error
        && !io_write_all(STDOUT_FILENO, server->outgoing.data, server->outgoing.size))
        server->write_error = errno;
    buffer_clear(&server->outgoing);
}

void send_end(struct server *server, struct json_writer *writer)
{
    json_close_object(writer);
    json_close_object(writer);
    json_end_line(writer);
    if (server->outgoing.size > MIB)
        send_flush(server);
}

/* `except` ends with NULL. */
static void put_members(struct json_writer *writer, const struct json *object,
                        const char *const *except)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL) {
        const char *const *name = except;
        while (*name && !json_text_is(key, *name))
            name++;
        if (*name)
            continue;
        json_put_key(writer, json_text(key, &scratch));
        json_put_source(writer, NULL, json_source(json_value_of(key)));
    }
}

static bool is_cacheable(const struct json *method)
{
    for (size_t i = 0; i < COUNT(cacheable_methods); i++)
        if (json_text_is(method, cacheable_methods[i]))
            return true;
    return false;
}

static void put_modern_result(struct json_writer *writer, const struct server_request *request,
                              const struct json *result)
{
    put_members(writer, result, (const char *[]){ NULL });
    if (!json_member(result, "resultType"))
        json_put_string(writer, "resultType", "complete");
    if (is_cacheable(request->message.method) && !json_member(result, "ttlMs"))
        json_put_integer(writer, "ttlMs", 0);
    if (is_cacheable(request->message.method) && !json_member(result, "cacheScope"))
        json_put_string(writer, "cacheScope", "private");
    if (!json_member(result, "_meta")) {
        json_open_object(writer, "_meta");
        json_put_source(writer, META_SERVER_INFO, request->server->info);
        json_close_object(writer);
    }
}

void server_reply(const struct server_request *request, const struct json *result)
{
    struct json_writer writer = send_begin_reply(request->server, request->message.id, "result");
    if (request->modern)
        put_modern_result(&writer, request, result);
    else
        put_members(&writer, result, (const char *[]){ "resultType", "ttlMs", "cacheScope", NULL });
    send_end(request->server, &writer);
}

void server_fail(const struct server_request *request, int code, struct span text, struct span data)
{
    struct json_writer writer = send_begin_reply(request->server, request->message.id, "error");
    json_put_integer(&writer, "code", code);
    json_put_text(&writer, "message", text);
    if (data.size > 0)
        json_put_source(&writer, "data", data);
    send_end(request->server, &writer);
}

/* A client drops an error that lacks its code or its message, and would then wait for ever. */
void server_fail_with(const struct server_request *request, const struct json *error)
{
    if (!json_is(json_member(error, "code"), JSON_NUMBER)
        || !json_is(json_member(error, "message"), JSON_STRING)) {
        server_fail(request, RPC_INTERNAL_ERROR, span_of("Malformed error"), json_source(error));
        return;
    }
    struct json_writer writer = send_begin_reply(request->server, request->message.id, "error");
    put_members(&writer, error, (const char *[]){ NULL });
    send_end(request->server, &writer);
}

static bool expects(const struct server_request *request, const struct json *method)
{
    const struct json *meta = json_member(request->message.params, "_meta");
    if (json_text_is(method, "notifications/progress"))
        return json_member(meta, "progressToken");
    if (json_text_is(method, "notifications/message"))
        return !request->modern || json_member(meta, META_LOG_LEVEL);

    /* A 2026 client hears of changes only through a subscription. */
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(method, &scratch);
    return !request->modern
        && (span_matches(name, "notifications/*/list_changed")
            || span_is(name, "notifications/resources/updated"));
}

void server_notify(const struct server_request *request, const struct json *method,
                   const struct json *params)
{
    if (!expects(request, method))
        return;
    struct json_writer writer = send_begin(request->server);
    json_put_source(&writer, "method", json_source(method));
    json_open_object(&writer, "params");
    put_members(&writer, params, (const char *[]){ "progressToken", "_meta", NULL });
    if (json_text_is(method, "notifications/progress")) {
        const struct json *meta = json_member(request->message.params, "_meta");
        json_put_source(&writer, "progressToken", json_source(json_member(meta, "progressToken")));
    }
    send_end(request->server, &writer);
}

unsigned features_offered(const struct json *capabilities)
{
    unsigned offered = 0;
    for (size_t i = 0; i < COUNT(features); i++)
        if (json_is(json_member(capabilities, features[i].name), JSON_OBJECT))
            offered |= 1U << i;
    return offered;
}

bool server_may_ask(const struct server_request *request, const struct json *method)
{
    const struct json *meta = json_member(request->message.params, "_meta");
    unsigned offered = request->modern
        ? features_offered(json_member(meta, META_CLIENT_CAPABILITIES))
        : request->server->features;
    for (size_t i = 0; i < COUNT(features); i++)
        if (json_text_is(method, features[i].method))
            return offered & 1U << i;
    return false;
}

/* Leaves the writer inside "params". */
static void put_question(struct json_writer *writer, const struct json *method,
                         const struct json *params)
{
    json_put_source(writer, "method", json_source(method));
    json_open_object(writer, "params");
    put_members(writer, params, (const char *[]){ "_meta", "task", NULL });
}

static void ask_in_result(const struct server_request *request, const struct json *method,
                          const struct json *params, int64_t state)
{
    AUTO_FREE char *state_text = string_format("%" PRId64, state);
    struct json_writer writer = send_begin_reply(request->server, request->message.id, "result");
    json_put_string(&writer, "resultType", "input_required");
    json_put_string(&writer, "requestState", state_text);
    json_open_object(&writer, "inputRequests");
    json_open_object(&writer, SERVER_INPUT_KEY);
    put_question(&writer, method, params);
    json_close_object(&writer);
    json_close_object(&writer);
    json_close_object(&writer);
    send_end(request->server, &writer);
}

static void ask_in_request(const struct server_request *request, const struct json *method,
                           const struct json *params, int64_t state)
{
    struct server *server = request->server;
    size_t slot = 0;
    while (slot < SERVER_WAITING_MAX && server->waiting[slot].request.size > 0)
        slot++;
    if (slot == SERVER_WAITING_MAX
        || server->waiting_bytes + request->message.bytes.size > SERVER_WAITING_BYTES_MAX) {
        server_fail(request, RPC_NO_ANSWER,
                    span_of("Too many questions are unanswered; answer some, and ask again"),
                    span_of(""));
        return;
    }
    server->waiting[slot] = (struct server_waiting){ { 0 }, ++server->last_id, state };
    buffer_append(&server->waiting[slot].request, request->message.bytes);
    server->waiting_bytes += request->message.bytes.size;

    struct json_writer writer = send_begin(server);
    json_put_integer(&writer, "id", server->last_id);
    put_question(&writer, method, params);
    send_end(server, &writer);
}

void server_ask(const struct server_request *request, const struct json *method,
                const struct json *params, int64_t state)
{
    (request->modern ? ask_in_result : ask_in_request)(request, method, params, state);
}
