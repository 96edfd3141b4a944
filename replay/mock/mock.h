/* The server's side of a script, as a handler for our own server. */
#pragma once

#include "replay/script/script.h"
#include "replay/server/server.h"

struct take {
    const struct script_scene *scene;
    size_t played; /* In the first take of a request: how many of its takes are used up. */
};

/* It must not move once it is open. */
struct mock {
    struct server server;
    const struct script *script;
    struct take *takes; /* By digest, and then in the order recorded. */
    size_t take_count;
    struct buffer info;
    struct buffer capabilities;
    struct buffer instructions;
    struct quoted quoted;
};

void mock_open(struct mock *mock, const struct script *script);
void mock_free(struct mock *mock);

/* Fills in `info`, `capabilities` and `instructions`. */
void mock_find_identity(struct mock *mock);

/* Answers a request that has no recorded answer with an error that names the nearest. */
void mock_refuse_unrecorded(struct mock *mock, const struct server_request *request);
