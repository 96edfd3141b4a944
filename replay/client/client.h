/*
 * Our own MCP client, for servers of both eras. It makes one request at a time and sets no bound
 * on it: the server runs behind `bellglass run`, which answers any request that takes too long.
 */
#pragma once

#include "replay/client/connection.h"

#define CLIENT_PAGES_MAX 1000

/* Set `arguments`, which follow `bellglass run`, and zero the rest. */
struct client {
    const struct list *arguments;

    struct connection connection;
    struct json_reader reader;
    bool modern; /* It speaks the 2026 revision, which has no handshake. */
    int64_t last_id;
    int64_t probe_id; /* Of a probe that is still unanswered, or 0. */
    bool probe_accepted;
};

/* Starts the server and finds out how it speaks. Call client_finish whether or not this works. */
bool client_start(struct client *client, struct error *err);

/* The whole reply, valid until the next request; or NULL where the server has gone. */
const struct json *client_call_tool(struct client *client, struct span name,
                                    const struct json *arguments);

/* Gives each tool on each page to `visit`. */
bool client_list_tools(struct client *client, void (*visit)(void *context, const struct json *tool),
                       void *context, struct error *err);

/* Ends the server. Returns the exit status of `bellglass run`. */
int client_finish(struct client *client);

/* The reason in a reply that the proxy made, or NULL. A server can put one in its own replies. */
const struct json *client_reply_reason(const struct json *reply);
