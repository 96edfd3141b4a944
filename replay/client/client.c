#include "replay/client/client.h"

#include "common/cli/command.h"
#include "common/clock.h"
#include "common/json/number.h"
#include "common/json/pointer.h"

#define MODERN_VERSION "2026-07-28"
#define LEGACY_VERSION "2025-11-25"

#define PROBE_PATIENCE (3 * NS_PER_SECOND)

/* A server that asks and never reads gets no more answers once this much is waiting for it. */
#define BACKLOG_MAX (256 * MIB)

static struct json_writer begin_message(struct client *client)
{
    struct json_writer writer = { .out = &client->connection.outgoing };
    message_open(&writer);
    return writer;
}

static void end_message(struct json_writer *writer)
{
    json_close_object(writer);
    json_end_line(writer);
}

static void put_identity(struct json_writer *writer, const char *capabilities, const char *info)
{
    json_open_object(writer, capabilities);
    json_close_object(writer);
    json_open_object(writer, info);
    json_put_string(writer, "name", "bellglass");
    json_put_string(writer, "version", BELLGLASS_VERSION);
    json_close_object(writer);
}

/* Leaves the writer inside "params". */
static struct json_writer begin_request(struct client *client, const char *method, bool modern)
{
    struct json_writer writer = begin_message(client);
    json_put_integer(&writer, "id", ++client->last_id);
    json_put_string(&writer, "method", method);
    json_open_object(&writer, "params");
    if (modern) {
        json_open_object(&writer, "_meta");
        json_put_string(&writer, META_PROTOCOL_VERSION, MODERN_VERSION);
        put_identity(&writer, META_CLIENT_CAPABILITIES, META_CLIENT_INFO);
        json_close_object(&writer);
    }
    return writer;
}

static void answer_server(struct client *client, const struct message *request)
{
    if (client->connection.outgoing.size > BACKLOG_MAX)
        return;
    struct json_writer writer = begin_message(client);
    json_put_source(&writer, "id", json_source(request->id));
    bool is_ping = json_text_is(request->method, "ping");
    json_open_object(&writer, is_ping ? "result" : "error");
    if (!is_ping) {
        json_put_integer(&writer, "code", RPC_METHOD_NOT_FOUND);
        json_put_string(&writer, "message", "This client offers no features");
    }
    json_close_object(&writer);
    end_message(&writer);
}

static bool offers_modern(const struct json *result)
{
    const struct json *versions = json_member(result, "supportedVersions");
    JSON_EACH (version, json_is(versions, JSON_ARRAY) ? versions : NULL)
        if (json_text_is(version, MODERN_VERSION))
            return true;
    return false;
}

/* Whether it answers the last request. The probe's answer is noted whenever it comes. */
static bool take_reply(struct client *client, const struct message *reply)
{
    int64_t id;
    if (!json_to_integer(reply->id, &id))
        return reply->error && json_is(reply->id, JSON_NULL); /* The request was unreadable. */
    if (id == client->probe_id) {
        client->probe_id = 0;
        client->probe_accepted = offers_modern(reply->result);
    }
    return id == client->last_id;
}

/* Ends the request in `writer` and waits for its reply. NULL at the deadline or the server's end.
 */
static const struct json *finish_request(struct client *client, struct json_writer *writer,
                                         int64_t deadline)
{
    json_close_object(writer);
    end_message(writer);
    for (struct line line; connection_receive(&client->connection, deadline, &line);) {
        struct message message = message_read(&client->reader, line.bytes);
        if (message.kind == MESSAGE_REQUEST)
            answer_server(client, &message);
        else if (message.kind == MESSAGE_REPLY && take_reply(client, &message))
            return message.root;
    }
    return NULL;
}

static void probe(struct client *client)
{
    struct json_writer writer = begin_request(client, "server/discover", true);
    client->probe_id = client->last_id;
    finish_request(client, &writer, clock_monotonic() + PROBE_PATIENCE);
}

static const struct json *initialize(struct client *client)
{
    struct json_writer writer = begin_request(client, "initialize", false);
    json_put_string(&writer, "protocolVersion", LEGACY_VERSION);
    put_identity(&writer, "capabilities", "clientInfo");
    return finish_request(client, &writer, CLOCK_NEVER);
}

static void finish_handshake(struct client *client)
{
    struct json_writer writer = begin_message(client);
    json_put_string(&writer, "method", "notifications/initialized");
    end_message(&writer);
    if (client->probe_id == 0)
        return;

    /* Left in flight, the probe would hold the proxy open until its bound. */
    writer = begin_message(client);
    json_put_string(&writer, "method", "notifications/cancelled");
    json_open_object(&writer, "params");
    json_put_integer(&writer, "requestId", client->probe_id);
    json_close_object(&writer);
    end_message(&writer);
    client->probe_id = 0;
}

const struct json *client_reply_reason(const struct json *reply)
{
    const struct json *reason = json_at(reply, span_of("/error/data/reason"));
    return reason ? reason : json_at(reply, span_of("/result/_meta/bellglass~1reason"));
}

static bool server_ended(const struct json *reply)
{
    return !reply || json_text_is(client_reply_reason(reply), "server-exited");
}

static bool refused(const struct json *reply, const char *method, struct error *err)
{
    AUTO(buffer_free) struct buffer said = { 0 };
    json_decode(json_at(reply, span_of("/error/message")), &said);
    if (server_ended(reply))
        error_store(err, ERROR_HOST, "the server ended before it answered %s", method);
    else
        error_store(err, ERROR_HOST, "%s failed: %.500s", method, buffer_string(&said));
    return error_advise(err,
                        "Check that the command is an MCP server for stdio. `bellglass show` "
                        "lists what it printed and what it was refused.");
}

/* False where `run` failed by itself, and has said why: another try would only repeat that. */
static bool restart(struct client *client, struct error *err)
{
    int status = connection_close(&client->connection);
    client->probe_id = 0;
    if (status < EXIT_OWN_FAILURE || status > EXIT_NOT_FOUND)
        return connection_open(&client->connection, client->arguments, err);
    error_store(err, ERROR_HOST, "the server could not start (exit status %d)", status);
    return error_advise(err, "The cause is on stderr. `bellglass doctor` checks this host.");
}

bool client_start(struct client *client, struct error *err)
{
    if (!connection_open(&client->connection, client->arguments, err))
        return false;
    probe(client);
    const struct json *reply = client->probe_accepted ? NULL : initialize(client);
    if (!client->probe_accepted && server_ended(reply)) {
        if (!restart(client, err))
            return false;
        reply = initialize(client);
    }

    if (json_member(reply, "result")) {
        finish_handshake(client);
        return true;
    }
    /* A 2026 server that is slow to start accepts the probe late, and refuses the handshake. */
    client->modern = client->probe_accepted;
    return client->modern || refused(reply, "initialize", err);
}

const struct json *client_call_tool(struct client *client, struct span name,
                                    const struct json *arguments)
{
    struct json_writer writer = begin_request(client, "tools/call", client->modern);
    json_put_text(&writer, "name", name);
    json_put_value(&writer, "arguments", arguments);
    return finish_request(client, &writer, CLOCK_NEVER);
}

bool client_list_tools(struct client *client, void (*visit)(void *context, const struct json *tool),
                       void *context, struct error *err)
{
    const struct json *cursor = NULL;
    for (int page = 0; page < CLIENT_PAGES_MAX; page++) {
        struct json_writer writer = begin_request(client, "tools/list", client->modern);
        if (cursor)
            json_put_source(&writer, "cursor", json_source(cursor));
        const struct json *reply = finish_request(client, &writer, CLOCK_NEVER);
        const struct json *result = json_member(reply, "result");
        if (!result)
            return refused(reply, "tools/list", err);

        const struct json *tools = json_member(result, "tools");
        if (!json_is(tools, JSON_ARRAY))
            return error_set(err, ERROR_HOST,
                             "the server's reply to tools/list has no list of tools");
        JSON_EACH (tool, tools)
            visit(context, tool);
        cursor = json_member(result, "nextCursor");
        if (!json_is(cursor, JSON_STRING) || json_text_is(cursor, ""))
            return true;
    }
    error_store(err, ERROR_HOST, "the server's list of tools goes on past %d pages",
                CLIENT_PAGES_MAX);
    return error_advise(err, "Its cursors most likely run in a circle; tell its maker.");
}

int client_finish(struct client *client)
{
    json_reader_free(&client->reader);
    return connection_close(&client->connection);
}
