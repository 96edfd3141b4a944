/*
 * Our own MCP client, for servers of both eras. It makes one request at a time and sets no bound
 * on it: the server runs behind `bellglass run`, which answers any request that takes too long.
 */
#pragma once

#include "replay/calls/call.h"
#include "replay/client/connection.h"

#define CLIENT_PAGES_MAX 1000
#define CLIENT_ROUNDS_MAX 100
#define CLIENT_INPUT_BYTES_MAX (256 * MIB)

/* Sampling, elicitation and roots. A zeroed one offers none. */
struct client_features {
    const struct json *offered; /* In the shape of a client's capabilities. */
    void *context;

    /* The result for what has `method` and `params`, valid until the next call; or NULL. */
    const struct json *(*answer)(void *context, const struct json *request);
};

/* Set `arguments`, which follow `bellglass run`, and perhaps the next three. Zero the rest. */
struct client {
    const struct list *arguments;
    struct client_features features;
    bool prefers_legacy; /* Probe only if the server refuses the handshake. */
    int errors;          /* If above 0, it stands in for our stderr as that of `run`. */

    struct connection connection;
    struct json_reader reader;
    bool modern; /* It speaks the 2026 revision, which has no handshake. */
    int64_t last_id;
    int64_t probe_id; /* Of a probe that is still unanswered, or 0. */
    bool probe_accepted;
    int status; /* Of a `run` that has been closed early. */
};

/* Starts the server and finds out how it speaks. Call client_finish whether or not this works. */
bool client_start(struct client *client, struct error *err);

/*
 * Makes a request and follows it to its answer: through rounds of `input_required` for as long as
 * the features can answer them, and to the end of a task. `params` may be NULL, and its `_meta` is
 * left out. Gives what has the `result` or `error`, valid until the next request; or NULL where the
 * server has gone.
 */
const struct json *client_request(struct client *client, const char *method,
                                  const struct json *params);

/* The same for tools/call. */
const struct json *client_call_tool(struct client *client, struct span name,
                                    const struct json *arguments);

/* Gives each item of the list `key`, on each page of `method`, to `visit`. */
bool client_list(struct client *client, const char *method, const char *key,
                 void (*visit)(void *context, const struct json *item), void *context,
                 struct error *err);

/* The same for tools/list. */
bool client_list_tools(struct client *client, void (*visit)(void *context, const struct json *tool),
                       void *context, struct error *err);

/* Ends the server. Returns the exit status of `bellglass run`. */
int client_finish(struct client *client);

/* The reason in a reply that the proxy made, or NULL. A server can put one in its own replies. */
const struct json *client_reply_reason(const struct json *reply);

/* These two take what client_request gave, and believe such a reason. */
enum outcome client_outcome(const struct json *reply);
bool client_server_ended(const struct json *reply);
