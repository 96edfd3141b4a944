#include "replay/client/wire.h"

#include "common/json/number.h"
#include "common/json/pointer.h"
#include "replay/calls/rounds.h"

/* A server that asks and never reads gets no more answers once this much is waiting for it. */
#define BACKLOG_MAX (256 * MIB)

struct json_writer wire_begin(struct client *client)
{
    struct json_writer writer = { .out = &client->connection.outgoing };
    message_open(&writer);
    return writer;
}

void wire_end(struct json_writer *writer)
{
    json_close_object(writer);
    json_end_line(writer);
}

void wire_put_identity(const struct client *client, struct json_writer *writer, bool modern)
{
    static const char *const features[] = { "sampling", "elicitation", "roots" };

    json_open_object(writer, modern ? META_CLIENT_CAPABILITIES : "capabilities");
    for (size_t i = 0; i < COUNT(features); i++) {
        const struct json *offer = json_member(client->features.offered, features[i]);
        if (json_is(offer, JSON_OBJECT))
            json_put_value(writer, features[i], offer);
    }
    if (modern)
        json_put_source(writer, "extensions", span_of("{\"io.modelcontextprotocol/tasks\":{}}"));
    json_close_object(writer);
    json_open_object(writer, modern ? META_CLIENT_INFO : "clientInfo");
    json_put_string(writer, "name", "bellglass");
    json_put_string(writer, "version", BELLGLASS_VERSION);
    json_close_object(writer);
}

struct json_writer wire_begin_request(struct client *client, struct span method, bool modern)
{
    struct json_writer writer = wire_begin(client);
    json_put_integer(&writer, "id", ++client->last_id);
    json_put_text(&writer, "method", method);
    json_open_object(&writer, "params");
    if (modern) {
        json_open_object(&writer, "_meta");
        json_put_string(&writer, META_PROTOCOL_VERSION, MESSAGE_MODERN_VERSION);
        wire_put_identity(client, &writer, true);
        json_close_object(&writer);
    }
    return writer;
}

const struct json *wire_consult(const struct client *client, const struct json *request)
{
    const struct client_features *features = &client->features;
    return features->answer ? features->answer(features->context, request) : NULL;
}

static void answer_server(struct client *client, const struct message *request)
{
    if (client->connection.outgoing.size > BACKLOG_MAX)
        return;
    bool is_ping = json_text_is(request->method, "ping");
    const struct json *result = is_ping ? NULL : wire_consult(client, request->root);
    struct json_writer writer = wire_begin(client);
    json_put_source(&writer, "id", json_source(request->id));
    if (is_ping || result) {
        json_put_source(&writer, "result", is_ping ? span_of("{}") : json_source(result));
    } else {
        json_open_object(&writer, "error");
        json_put_integer(&writer, "code", RPC_METHOD_NOT_FOUND);
        json_put_string(&writer, "message", "This client has no answer to that");
        json_close_object(&writer);
    }
    wire_end(&writer);
}

static bool offers_modern(const struct json *result)
{
    const struct json *versions = json_member(result, "supportedVersions");
    JSON_EACH (version, json_is(versions, JSON_ARRAY) ? versions : NULL)
        if (json_text_is(version, MESSAGE_MODERN_VERSION))
            return true;
    return false;
}

/* Whether it answers the last request. The probe's answer is noted whenever it comes. */
static bool take_reply(struct client *client, const struct message *reply)
{
    int64_t id;
    if (!json_to_integer(reply->id, &id)) /* An error without an id: the request was unreadable. */
        return reply->error && (!reply->id || json_is(reply->id, JSON_NULL));
    if (id == client->probe_id) {
        client->probe_id = 0;
        client->probe_accepted = offers_modern(reply->result);
    }
    return id == client->last_id;
}

/* The next message that is no request. False at the deadline or the server's end. */
static bool receive(struct client *client, int64_t deadline, struct message *message)
{
    for (struct line line; connection_receive(&client->connection, deadline, &line);) {
        *message = message_read(&client->reader, line.bytes);
        if (message->kind != MESSAGE_REQUEST)
            return true;
        answer_server(client, message);
    }
    return false;
}

const struct json *wire_finish_request(struct client *client, struct json_writer *writer,
                                       int64_t deadline)
{
    json_close_object(writer);
    wire_end(writer);
    for (struct message message; receive(client, deadline, &message);)
        if (message.kind == MESSAGE_REPLY && take_reply(client, &message))
            return message.root;
    return NULL;
}

const struct json *wire_await_task(struct client *client, struct span task_id, int64_t deadline)
{
    for (struct message message; receive(client, deadline, &message);)
        if (json_text_equals(json_member(message.params, "taskId"), task_id)
            && task_outcome(message.params) != OUTCOME_UNANSWERED)
            return message.params;
    return NULL;
}

const struct json *client_reply_reason(const struct json *reply)
{
    static const char *const places[] = {
        "/error/data/reason", "/result/_meta/bellglass~1reason",
        "/_meta/bellglass~1reason", /* In the status of a task. */
    };
    const struct json *reason = NULL;
    for (size_t i = 0; !reason && i < COUNT(places); i++)
        reason = json_at(reply, span_of(places[i]));
    return reason;
}

enum outcome client_outcome(const struct json *reply)
{
    if (!reply)
        return OUTCOME_UNANSWERED;
    if (!answer_is_error(reply)) {
        const struct json *type = json_member(json_member(reply, "result"), "resultType");
        return !type || json_text_is(type, "complete") ? OUTCOME_OK : OUTCOME_ERROR;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span reason = json_text(client_reply_reason(reply), &scratch);
    if (span_is(reason, "timeout"))
        return OUTCOME_TIMEOUT;
    bool denied = span_is(reason, "tool-not-authorized") || span_is(reason, "call-budget-spent");
    return denied ? OUTCOME_DENIED : OUTCOME_ERROR;
}

bool client_server_ended(const struct json *reply)
{
    return !reply || json_text_is(client_reply_reason(reply), "server-exited");
}

bool wire_refused(const struct json *reply, const char *method, struct error *err)
{
    AUTO(buffer_free) struct buffer said = { 0 };
    json_decode(json_at(reply, span_of("/error/message")), &said);
    if (client_server_ended(reply))
        error_store(err, ERROR_HOST, "the server ended before it answered %s", method);
    else
        error_store(err, ERROR_HOST, "%s failed: %.500s", method, buffer_string(&said));
    return error_advise(err,
                        "Check that the command is an MCP server for stdio. `bellglass show` "
                        "lists what it printed and what it was refused.");
}
