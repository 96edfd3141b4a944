/* The shape of a JSON-RPC message, read strictly enough that every peer must read it alike. */
#pragma once

#include "common/json/reader.h"
#include "common/json/writer.h"

/* The longest id, as written. */
#define MESSAGE_ID_MAX ((size_t)1024)

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_NO_ANSWER = -31001,
};

/* The first revision without `initialize`, and its keys of `_meta`. */
#define MESSAGE_MODERN_VERSION "2026-07-28"
#define META_PROTOCOL_VERSION "io.modelcontextprotocol/protocolVersion"
#define META_CLIENT_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"
#define META_CLIENT_INFO "io.modelcontextprotocol/clientInfo"
#define META_SERVER_INFO "io.modelcontextprotocol/serverInfo"
#define META_SUBSCRIPTION_ID "io.modelcontextprotocol/subscriptionId"

enum message_kind {
    MESSAGE_REQUEST, /* It has a method and an id, valid or not. */
    MESSAGE_NOTIFICATION,
    MESSAGE_REPLY,
    MESSAGE_MALFORMED,
};

enum message_flaw {
    MESSAGE_SOUND,
    MESSAGE_NOT_JSON,
    MESSAGE_TOO_LARGE,
    MESSAGE_TOO_DEEP,
    MESSAGE_NOT_RPC,
    MESSAGE_BATCH,
    MESSAGE_DUPLICATE_KEY,
    MESSAGE_LOOKALIKE_KEY,
    MESSAGE_REQUEST_AND_REPLY,
};

struct message {
    struct span bytes;
    enum message_kind kind;
    enum message_flaw flaw;

    /* NULL where absent. A malformed message may have `root` alone. */
    const struct json *root;
    const struct json *id;
    const struct json *method;
    const struct json *params;
    const struct json *result;
    const struct json *error;
};

/* The message points into `bytes` and the reader's tape. */
struct message message_read(struct json_reader *reader, struct span bytes);

/* A string, or an integer that a double holds exactly. */
bool message_id_is_valid(const struct json *id);

/*
 * Whether the object has a key that is not `name`, but that some decoder would take for it:
 * Go's fold case, and C's stop at a NUL.
 */
bool message_has_lookalike(const struct json *object, const char *name);

/* The same for one decoded key. */
bool message_is_lookalike(struct span key, const char *name);

/* The task that a result stands for, in either revision's shape; or NULL. */
const struct json *message_task_of(const struct json *result);

/* Opens an object and writes "jsonrpc". The caller writes the rest and closes it. */
void message_open(struct json_writer *writer);
