/* Whose connection a trace is: what its header says, and what the two peers call themselves. */
#pragma once

#include "common/list.h"
#include "common/trace/reader.h"
#include "replay/calls/embedded.h"

/* The label that names a server, as in --label server=NAME. */
#define ORIGIN_SERVER_LABEL "server"

/* Both are NULL until the peer has said. Nothing vouches for them. */
struct claim {
    char *name;
    char *version;
};

/* A zeroed one is ready for use. Its texts are a stranger's, and are cut at 256 bytes. */
struct origin {
    char *id;
    char *user;
    char *host;
    char *server;
    struct list server_names; /* `server` first, then the others that the header gives. */
    struct claim client_claim;
    struct claim server_claim;
    struct embedded message;
};

/* Give it each record, or only the header where the claims are not needed. */
void origin_feed(struct origin *origin, const struct trace_record *record);
void origin_free(struct origin *origin);

/* The `server` label, else the interfaceId, the package or the command. The caller frees it. */
char *origin_server_name(const struct json *header);
