/* What the two halves of the server share: how a message is written. */
#pragma once

#include "replay/server/server.h"

/* The key of our one question in `inputRequests`. */
#define SERVER_INPUT_KEY "input"

struct json_writer send_begin(struct server *server);

/* Leaves the writer inside "result" or "error". A NULL id is left out. */
struct json_writer send_begin_reply(struct server *server, const struct json *id, const char *key);

/* Closes the inner object and the message. */
void send_end(struct server *server, struct json_writer *writer);

void send_flush(struct server *server);

/* The features that a client's capabilities name, as a set of bits. */
unsigned features_offered(const struct json *capabilities);
