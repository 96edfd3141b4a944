#include "replay/client/aside.h"

#include "replay/client/wire.h"

const struct json *client_capabilities(struct client *client)
{
    /* The answer to the handshake is the last message that was read. */
    const struct json *reply =
        client->modern ? client_request(client, "server/discover", NULL) : client->reader.tape;
    return json_member(json_member(reply, "result"), "capabilities");
}

void client_linger(struct client *client, int64_t deadline)
{
    while (wire_await_task(client, span_of(""), deadline))
        continue;
}
