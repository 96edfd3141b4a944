/* One request and its reply, with whatever the server says in between. For replay/client only. */
#pragma once

#include "replay/client/client.h"

struct json_writer wire_begin(struct client *client);
void wire_end(struct json_writer *writer);

/* Leaves the writer inside "params". */
struct json_writer wire_begin_request(struct client *client, struct span method, bool modern);

/* Ends the request and waits for its reply. NULL at the deadline or the server's end. */
const struct json *wire_finish_request(struct client *client, struct json_writer *writer,
                                       int64_t deadline);

/* Serves the server until the deadline, and gives NULL; or sooner, the task's final status. */
const struct json *wire_await_task(struct client *client, struct span task_id, int64_t deadline);

void wire_put_identity(const struct client *client, struct json_writer *writer, bool modern);

/* The owner's result for a request of the server's, or NULL. */
const struct json *wire_consult(const struct client *client, const struct json *request);

/* Sets the error for a request that got no result. */
bool wire_refused(const struct json *reply, const char *method, struct error *err);
