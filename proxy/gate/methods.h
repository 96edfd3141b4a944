/* The methods of every MCP revision, as one table: who may send each, and what guards it. */
#pragma once

#include "common/json/value.h"

enum side {
    SIDE_CLIENT,
    SIDE_SERVER,
    SIDE_PROXY,
};

/* The client and the server. */
#define PEERS 2

static inline enum side side_opposite(enum side side)
{
    return side == SIDE_CLIENT ? SIDE_SERVER : SIDE_CLIENT;
}

/* What a policy must grant. */
enum guard {
    GUARD_NONE,
    GUARD_TOOL,
    GUARD_PROMPT,
    GUARD_RESOURCE,
    GUARD_TASK,
    GUARD_FEATURE,       /* The client feature that `key` names. */
    GUARD_REFERENCE,     /* The prompt or resource that a completion refers to. */
    GUARD_SUBSCRIPTIONS, /* Each resource that is listened to. */
    GUARD_EXTENSION,     /* The method itself. */
};

enum method_trait {
    METHOD_FROM_CLIENT = 1 << SIDE_CLIENT,
    METHOD_FROM_SERVER = 1 << SIDE_SERVER,
    METHOD_HANDSHAKE = 1 << 2, /* It declares capabilities, and may not be cancelled. */
    METHOD_STAYS_OPEN = 1 << 3,
    METHOD_ASKS_USER = 1 << 4, /* While it is in flight, the client's requests are paused. */
    METHOD_CANCELS = 1 << 5,
    METHOD_TASK_STATUS = 1 << 6,
    METHOD_TOOLS_CHANGED = 1 << 7,
};

struct method {
    const char *name;
    unsigned traits;
    enum guard guard;
    const char *key;  /* The member that names what is guarded. */
    const char *list; /* Set where the request always passes, and this list in its reply is cut. */
};

static inline bool method_calls_tool(const struct method *method)
{
    return method->guard == GUARD_TOOL && !method->list;
}

static inline bool method_lists_tools(const struct method *method)
{
    return method->guard == GUARD_TOOL && method->list;
}

/* Whether a peer that ignores case could take it for a guarded method. */
bool method_is_disguised(struct span name);

/* Never NULL: whatever is not standard for this sender is an extension. */
const struct method *method_find(enum side from, const struct json *name);
const struct method *method_named(enum side from, struct span name);
