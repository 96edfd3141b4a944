#include "proxy/gate/methods.h"

#define CLIENT METHOD_FROM_CLIENT
#define SERVER METHOD_FROM_SERVER
#define BOTH (CLIENT | SERVER)
#define ALWAYS GUARD_NONE, NULL, NULL

/* clang-format off */
static const struct method methods[] = {
    { "tools/call",               CLIENT, GUARD_TOOL,      "name",        NULL },
    { "tools/list",               CLIENT, GUARD_TOOL,      "name",        "tools" },
    { "prompts/get",              CLIENT, GUARD_PROMPT,    "name",        NULL },
    { "prompts/list",             CLIENT, GUARD_PROMPT,    "name",        "prompts" },
    { "resources/read",           CLIENT, GUARD_RESOURCE,  "uri",         NULL },
    { "resources/subscribe",      CLIENT, GUARD_RESOURCE,  "uri",         NULL },
    { "resources/unsubscribe",    CLIENT, GUARD_RESOURCE,  "uri",         NULL },
    { "resources/list",           CLIENT, GUARD_RESOURCE,  "uri",         "resources" },
    { "resources/templates/list", CLIENT, GUARD_RESOURCE,  "uriTemplate", "resourceTemplates" },
    { "completion/complete",      CLIENT, GUARD_REFERENCE, "ref",         NULL },
    { "tasks/get",                BOTH,   GUARD_TASK,      "taskId",      NULL },
    { "tasks/result",             BOTH,   GUARD_TASK,      "taskId",      NULL },
    { "tasks/update",             BOTH,   GUARD_TASK,      "taskId",      NULL },
    { "tasks/cancel",             BOTH,   GUARD_TASK,      "taskId",      NULL },
    { "tasks/list",               BOTH,   GUARD_TASK,      "taskId",      "tasks" },

    { "subscriptions/listen",   CLIENT | METHOD_STAYS_OPEN, GUARD_SUBSCRIPTIONS, "notifications",
      NULL },
    { "sampling/createMessage", SERVER | METHOD_ASKS_USER,  GUARD_FEATURE, "sampling",    NULL },
    { "elicitation/create",     SERVER | METHOD_ASKS_USER,  GUARD_FEATURE, "elicitation", NULL },
    { "roots/list",             SERVER,                     GUARD_FEATURE, "roots",       NULL },

    { "initialize",                               CLIENT | METHOD_HANDSHAKE, ALWAYS },
    { "server/discover",                          CLIENT, ALWAYS },
    { "ping",                                     BOTH,   ALWAYS },
    { "logging/setLevel",                         CLIENT, ALWAYS },
    { "notifications/cancelled",                  BOTH | METHOD_CANCELS, ALWAYS },
    { "notifications/progress",                   BOTH,   ALWAYS },
    { "notifications/tasks",                      BOTH | METHOD_TASK_STATUS, ALWAYS },
    { "notifications/tasks/status",               BOTH | METHOD_TASK_STATUS, ALWAYS },
    { "notifications/initialized",                CLIENT, ALWAYS },
    { "notifications/roots/list_changed",         CLIENT, ALWAYS },
    { "notifications/message",                    SERVER, ALWAYS },
    { "notifications/tools/list_changed",         SERVER | METHOD_TOOLS_CHANGED, ALWAYS },
    { "notifications/prompts/list_changed",       SERVER, ALWAYS },
    { "notifications/resources/list_changed",     SERVER, ALWAYS },
    { "notifications/resources/updated",          SERVER, ALWAYS },
    { "notifications/elicitation/complete",       SERVER, ALWAYS },
    { "notifications/subscriptions/acknowledged", SERVER, ALWAYS },
};
/* clang-format on */

bool method_is_disguised(struct span name)
{
    for (size_t i = 0; i < COUNT(methods); i++)
        if (methods[i].guard != GUARD_NONE && strlen(methods[i].name) == name.size
            && strncasecmp(methods[i].name, name.data, name.size) == 0)
            return true;
    return false;
}

const struct method *method_named(enum side from, struct span name)
{
    static const struct method extension = { "", BOTH, GUARD_EXTENSION, NULL, NULL };

    for (size_t i = 0; i < COUNT(methods); i++)
        if ((methods[i].traits & (1U << from)) && span_is(name, methods[i].name))
            return &methods[i];
    return &extension;
}

const struct method *method_find(enum side from, const struct json *name)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return method_named(from, json_text(name, &scratch));
}
