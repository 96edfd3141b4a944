/* The start and the end of a connection. */
#include "replay/client/wire.h"

#include "common/cli/command.h"
#include "common/clock.h"

#include <stdio.h>

#define LEGACY_VERSION "2025-11-25"

#define PROBE_PATIENCE (3 * NS_PER_SECOND)

static void probe(struct client *client)
{
    struct json_writer writer = wire_begin_request(client, span_of("server/discover"), true);
    client->probe_id = client->last_id;
    wire_finish_request(client, &writer, clock_monotonic() + PROBE_PATIENCE);
}

static const struct json *initialize(struct client *client)
{
    struct json_writer writer = wire_begin_request(client, span_of("initialize"), false);
    json_put_string(&writer, "protocolVersion", LEGACY_VERSION);
    wire_put_identity(client, &writer, false);
    return wire_finish_request(client, &writer, CLOCK_NEVER);
}

static void finish_handshake(struct client *client)
{
    struct json_writer writer = wire_begin(client);
    json_put_string(&writer, "method", "notifications/initialized");
    wire_end(&writer);
    if (client->probe_id == 0)
        return;

    /* Left in flight, the probe would hold the proxy open until its bound. */
    writer = wire_begin(client);
    json_put_string(&writer, "method", "notifications/cancelled");
    json_open_object(&writer, "params");
    json_put_integer(&writer, "requestId", client->probe_id);
    json_close_object(&writer);
    wire_end(&writer);
    client->probe_id = 0;
}

/* False where `run` failed by itself, and has said why: another try would only repeat that. */
static bool hang_up(struct client *client, struct error *err)
{
    int status = client->status = connection_close(&client->connection);
    client->probe_id = 0;
    if (status < EXIT_OWN_FAILURE || status > EXIT_NOT_FOUND)
        return true;
    error_store(err, ERROR_HOST, "the server could not start (exit status %d)", status);
    return error_advise(err, "`bellglass run` has given the cause and the remedy on stderr.");
}

bool client_start(struct client *client, struct error *err)
{
    int errors = client->errors > 0 ? client->errors : STDERR_FILENO;
    if (!connection_open(&client->connection, client->arguments, errors, err))
        return false;
    const struct json *reply = client->prefers_legacy ? initialize(client) : NULL;
    if (json_member(reply, "result")) {
        finish_handshake(client);
        return true;
    }
    if (client->prefers_legacy && (!reply || client_reply_reason(reply))) {
        wire_refused(reply, "initialize", err);
        hang_up(client, err); /* Its cause, if it has one, is the better. */
        return false;
    }
    probe(client);
    reply = client->probe_accepted ? NULL : initialize(client);
    if (!client->probe_accepted && client_server_ended(reply)) {
        if (!hang_up(client, err))
            return false;
        dprintf(errors,
                "bellglass: starting the server again, in case `server/discover` ended it\n");
        if (!connection_open(&client->connection, client->arguments, errors, err))
            return false;
        reply = initialize(client);
    }

    if (json_member(reply, "result")) {
        finish_handshake(client);
        return true;
    }
    /* A 2026 server that is slow to start accepts the probe late, and refuses the handshake. */
    client->modern = client->probe_accepted;
    return client->modern || wire_refused(reply, "initialize", err);
}

int client_finish(struct client *client)
{
    json_reader_free(&client->reader);
    return client->connection.pid ? connection_close(&client->connection) : client->status;
}
