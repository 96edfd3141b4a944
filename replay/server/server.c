#include "replay/server/send.h"

#include "common/json/number.h"
#include "replay/calls/request.h"

#include <poll.h>
#include <signal.h>

#define RPC_UNSUPPORTED_VERSION (-32022)

/* The newest first. */
static const char *const legacy_versions[] = { "2025-11-25", "2025-06-18", "2025-03-26",
                                               "2024-11-05" };

static void put_offer(struct json_writer *writer, const struct server *server)
{
    json_put_source(writer, "capabilities", server->capabilities);
    if (server->instructions.size > 0)
        json_put_source(writer, "instructions", server->instructions);
}

static void put_modern_versions(struct json_writer *writer, const char *key)
{
    json_open_array(writer, key);
    json_put_string(writer, NULL, MESSAGE_MODERN_VERSION);
    json_close_array(writer);
}

static void answer_initialize(const struct server_request *request)
{
    struct server *server = request->server;
    const struct json *params = request->message.params;
    server->features = features_offered(json_member(params, "capabilities"));
    const char *version = legacy_versions[0];
    for (size_t i = 0; i < COUNT(legacy_versions); i++)
        if (json_text_is(json_member(params, "protocolVersion"), legacy_versions[i]))
            version = legacy_versions[i];

    struct json_writer writer = send_begin_reply(server, request->message.id, "result");
    json_put_string(&writer, "protocolVersion", version);
    json_put_source(&writer, "serverInfo", server->info);
    put_offer(&writer, server);
    send_end(server, &writer);
}

static void answer_discover(const struct server_request *request)
{
    AUTO(buffer_free) struct buffer result = { 0 };
    struct json_writer writer = { .out = &result };
    json_open_object(&writer, NULL);
    put_modern_versions(&writer, "supportedVersions");
    put_offer(&writer, request->server);
    json_close_object(&writer);

    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct server_request modern = *request;
    modern.modern = true;
    server_reply(&modern, json_parse(&reader, buffer_span(&result)));
}

static void answer_empty(const struct server_request *request)
{
    server_reply(request, NULL);
}

/* A subscription stays open and silent, and its acknowledgement promises no more than that. */
static void answer_listen(const struct server_request *request)
{
    struct json_writer writer = send_begin(request->server);
    json_put_string(&writer, "method", "notifications/subscriptions/acknowledged");
    json_open_object(&writer, "params");
    json_put_source(&writer, "notifications", span_of("{}"));
    json_open_object(&writer, "_meta");
    json_put_source(&writer, META_SUBSCRIPTION_ID, json_source(request->message.id));
    json_close_object(&writer);
    send_end(request->server, &writer);
}

static const struct {
    const char *method;
    void (*answer)(const struct server_request *request);
} own_methods[] = {
    { "initialize", answer_initialize },
    { "server/discover", answer_discover },
    { "ping", answer_empty },
    { "logging/setLevel", answer_empty },
    { "subscriptions/listen", answer_listen },
};

static void refuse_version(const struct server_request *request, const struct json *version)
{
    AUTO(buffer_free) struct buffer data = { 0 };
    struct json_writer writer = { .out = &data };
    json_open_object(&writer, NULL);
    put_modern_versions(&writer, "supported");
    json_put_value(&writer, "requested", version);
    json_close_object(&writer);
    server_fail(request, RPC_UNSUPPORTED_VERSION, span_of("Unsupported protocol version"),
                buffer_span(&data));
}

static void take_request(struct server *server, struct message message)
{
    struct server_request request = { .server = server,
                                      .message = message,
                                      .modern = request_is_modern(message.params) };
    const struct json *version =
        json_member(json_member(message.params, "_meta"), META_PROTOCOL_VERSION);
    if (request.modern && !json_text_is(version, MESSAGE_MODERN_VERSION)) {
        refuse_version(&request, version);
        return;
    }
    for (size_t i = 0; i < COUNT(own_methods); i++) {
        if (json_text_is(message.method, own_methods[i].method)) {
            own_methods[i].answer(&request);
            return;
        }
    }

    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span state = json_text(json_member(message.params, "requestState"), &scratch);
    if (!request.modern || !span_to_count(state, &request.state))
        request.state = 0;
    request.response = json_member(json_member(message.params, "inputResponses"), SERVER_INPUT_KEY);
    server->handle(server->context, &request);
}

/* Frees the slot. The caller frees what it held. */
static struct buffer stop_waiting(struct server *server, struct server_waiting *waiting)
{
    struct buffer request = waiting->request;
    server->waiting_bytes -= request.size;
    *waiting = (struct server_waiting){ 0 };
    return request;
}

static void take_reply(struct server *server, const struct message *reply)
{
    int64_t id;
    if (!json_to_integer(reply->id, &id))
        return;
    for (size_t i = 0; i < SERVER_WAITING_MAX; i++) {
        if (server->waiting[i].request.size == 0 || server->waiting[i].question_id != id)
            continue;
        struct server_request request = { .server = server,
                                          .state = server->waiting[i].state,
                                          .response = reply->result };
        AUTO(buffer_free) struct buffer bytes = stop_waiting(server, &server->waiting[i]);
        request.message = message_read(&server->waiting_reader, buffer_span(&bytes));
        server->handle(server->context, &request);
        return;
    }
}

/* Only a request that waits for the client is still there to be cancelled. */
static void take_cancellation(struct server *server, const struct json *id)
{
    for (size_t i = 0; i < SERVER_WAITING_MAX; i++) {
        struct span bytes = buffer_span(&server->waiting[i].request);
        if (bytes.size > 0 && json_same(message_read(&server->waiting_reader, bytes).id, id)) {
            struct buffer request = stop_waiting(server, &server->waiting[i]);
            buffer_free(&request);
        }
    }
}

static void refuse_line(struct server *server, const struct line *line, enum message_flaw flaw)
{
    struct salvage scanned = { 0 };
    if (!line->oversized)
        salvage_feed(&scanned, line->bytes);
    const struct salvage *found = line->oversized ? line->oversized : &scanned;
    if (found->has_answer && !found->has_method)
        return;
    struct server_request request = { .server = server,
                                      .message.id = salvage_id(found, &server->reader) };
    const char *text = flaw == MESSAGE_TOO_LARGE ? "The message is too large; send at most 64 MiB"
                                                 : "The line is not one valid JSON-RPC message";
    server_fail(&request, flaw == MESSAGE_NOT_JSON ? RPC_PARSE_ERROR : RPC_INVALID_REQUEST,
                span_of(text), span_of(""));
}

void server_take(struct server *server, const struct line *line)
{
    if (line->oversized) {
        refuse_line(server, line, MESSAGE_TOO_LARGE);
        return;
    }
    struct message message = message_read(&server->reader, line->bytes);
    if (message.kind == MESSAGE_REQUEST && message_id_is_valid(message.id))
        take_request(server, message);
    else if (message.kind == MESSAGE_REPLY)
        take_reply(server, &message);
    else if (message.kind != MESSAGE_NOTIFICATION)
        refuse_line(server, line, message.flaw);
    else if (json_text_is(message.method, "notifications/cancelled"))
        take_cancellation(server, json_member(message.params, "requestId"));
}

bool server_serve(struct server *server, struct error *err)
{
    signal(SIGPIPE, SIG_IGN);
    AUTO(lines_free) struct lines incoming = { .limit = SERVER_MESSAGE_BYTES_MAX };
    while (!incoming.ended && !server->write_error) {
        if (lines_fill(&incoming, STDIN_FILENO) < 0 && !incoming.ended)
            poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
        for (struct line line; lines_next(&incoming, &line);)
            server_take(server, &line);
        send_flush(server);
    }
    errno = server->write_error;
    return errno == 0 || errno == EPIPE || error_errno(err, "cannot write to the client");
}

void server_free(struct server *server)
{
    for (size_t i = 0; i < SERVER_WAITING_MAX; i++)
        buffer_free(&server->waiting[i].request);
    buffer_free(&server->outgoing);
    json_reader_free(&server->reader);
    json_reader_free(&server->waiting_reader);
}
