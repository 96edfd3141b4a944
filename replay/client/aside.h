/* What a client may do besides requests: see what the server offers, and stay quiet for a while. */
#pragma once

#include "replay/client/client.h"

/* The server's capabilities, valid until the next request. Call it right after client_start. */
const struct json *client_capabilities(struct client *client);

/* Sends nothing of its own until the deadline or the server's end, but answers the server. */
void client_linger(struct client *client, int64_t deadline);
