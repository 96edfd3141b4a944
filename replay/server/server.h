/*
 * The core of our own MCP server, for clients of both eras. It works out the era from each
 * request, answers what every server must, and gives the rest to one handler, which need not know
 * the era: results, errors and questions are put into the client's shape here.
 */
#pragma once

#include "common/error.h"
#include "common/mcp/lines.h"

#define SERVER_MESSAGE_BYTES_MAX (64 * MIB)

/* Requests that wait for a client's answer. Past either bound, another one fails. */
#define SERVER_WAITING_MAX 256
#define SERVER_WAITING_BYTES_MAX (64 * MIB)

/* Valid until the handler returns. */
struct server_request {
    struct server *server;
    struct message message;
    bool modern;

    /* Where it comes again after server_ask. A 2026 client could have made both up. */
    int64_t state;               /* Otherwise 0. */
    const struct json *response; /* The client's result, or NULL where it gave none. */
};

struct server_waiting {
    struct buffer request; /* Empty in a free slot. */
    int64_t question_id;
    int64_t state;
};

/* Set the first group, and zero the rest. */
struct server {
    struct span info;         /* JSON, with `name` and `version`. */
    struct span capabilities; /* JSON. */
    struct span instructions; /* A JSON string, or empty. */
    void *context;
    /* It must end in one of server_reply, server_fail, server_fail_with and server_ask. */
    void (*handle)(void *context, const struct server_request *request);

    struct buffer outgoing;
    struct json_reader reader;
    struct json_reader waiting_reader;
    unsigned features; /* Those that the client named in `initialize`. */
    struct server_waiting waiting[SERVER_WAITING_MAX];
    size_t waiting_bytes;
    int64_t last_id;
    int write_error;
};

/* Serves stdin and stdout until either closes. */
bool server_serve(struct server *server, struct error *err);

/* Takes one line. What is to be sent collects in `outgoing`, and goes to stdout past a MiB. */
void server_take(struct server *server, const struct line *line);
void server_free(struct server *server);

/* `result` is an object in the shape of either era, or NULL for an empty one. */
void server_reply(const struct server_request *request, const struct json *result);

/* `data` is JSON, or empty. */
void server_fail(const struct server_request *request, int code, struct span text,
                 struct span data);
void server_fail_with(const struct server_request *request, const struct json *error);

/* Sends a notification about the request, if it is of a kind that this client expects. */
void server_notify(const struct server_request *request, const struct json *method,
                   const struct json *params);

/* Whether the client offers the feature, sampling, elicitation or roots, that has this method. */
bool server_may_ask(const struct server_request *request, const struct json *method);

/* Asks the client. The handler then gets the request again, with `state`, which is above 0. */
void server_ask(const struct server_request *request, const struct json *method,
                const struct json *params, int64_t state);
