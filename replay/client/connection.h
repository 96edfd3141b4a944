/* One `bellglass run`, and the lines that go to it and come from it. */
#pragma once

#include "common/error.h"
#include "common/mcp/lines.h"

#include <sys/types.h>

/* A zeroed one is closed. */
struct connection {
    pid_t pid;
    int to_server;
    int from_server;
    struct buffer outgoing; /* The owner appends lines; connection_receive sends them. */
    size_t sent;
    struct lines incoming;
};

/* `arguments` follow `bellglass run`, and `errors` becomes its stderr. */
bool connection_open(struct connection *connection, const struct list *arguments, int errors,
                     struct error *err);

/*
 * Waits for the next line, and sends what it can meanwhile, so that full pipes cannot deadlock.
 * False at the deadline, or once `incoming.ended`.
 */
bool connection_receive(struct connection *connection, int64_t deadline, struct line *line);

/* Sends what is left, closes stdin and waits. Returns run's exit status, or 128 + its signal. */
int connection_close(struct connection *connection);
