#include "proxy/gate/gate.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "proxy/gate/uri.h"

#include <search.h>

/* An error that asks the client to send the user to a URL. */
#define RPC_URL_ELICITATION (-32042)

void gate_init(struct gate *gate, const struct policy *policy)
{
    *gate = (struct gate){ .policy = policy, .tools = tools_new(policy) };
}

static void keep_id(void *id)
{
    (void)id;
}

void gate_free(struct gate *gate)
{
    tools_release(&gate->tools);
    for (size_t i = 0; i < PEERS; i++) {
        tdestroy(gate->tasks[i].index, keep_id);
        free(gate->tasks[i].ids);
    }
}

static bool has_resource(const struct policy *policy, struct span uri)
{
    for (size_t i = 0; i < policy->resources.count; i++)
        if (uri_matches(uri, policy->resources.items[i]))
            return true;
    return false;
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

static bool has_task(const struct task_ring *tasks, struct span id)
{
    struct digest wanted = digest_of(id);
    return tfind(&wanted, &tasks->index, compare_ids);
}

static enum reason unless(bool granted, enum reason refusal)
{
    return granted ? REASON_NONE : refusal;
}

/* A peer written in C would stop at a NUL, and so see another name than the one judged. */
static enum reason judge_name(const struct gate *gate, enum side from, enum guard guard,
                              const struct json *string)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!json_is(string, JSON_STRING))
        return REASON_INVALID_PARAMS;
    struct span name = json_text(string, &scratch);
    bool plain = !span_has(name, '\0');
    const struct policy *policy = gate->policy;
    switch (guard) {
    case GUARD_TOOL:
        return unless(plain && tools_has(&gate->tools, name), REASON_TOOL_NOT_AUTHORIZED);
    case GUARD_PROMPT:
        return unless(plain && list_matches(&policy->prompts, name), REASON_PROMPT_NOT_AUTHORIZED);
    case GUARD_RESOURCE:
        return unless(plain && has_resource(policy, name), REASON_RESOURCE_NOT_AUTHORIZED);
    case GUARD_TASK:
        return unless(plain && has_task(&gate->tasks[from], name), REASON_TASK_NOT_AUTHORIZED);
    default:
        return unless(plain && list_matches(&policy->methods, name) && !method_is_disguised(name),
                      REASON_METHOD_NOT_AUTHORIZED);
    }
}

static enum reason judge_member(const struct gate *gate, enum side from, enum guard guard,
                                const struct json *object, const char *key)
{
    return message_has_lookalike(object, key)
        ? REASON_LOOKALIKE_KEY
        : judge_name(gate, from, guard, json_member(object, key));
}

static enum reason judge_reference(const struct gate *gate, const struct json *reference)
{
    const struct json *type = json_member(reference, "type");
    if (message_has_lookalike(reference, "type"))
        return REASON_LOOKALIKE_KEY;
    if (json_text_is(type, "ref/prompt"))
        return judge_member(gate, SIDE_CLIENT, GUARD_PROMPT, reference, "name");
    if (json_text_is(type, "ref/resource"))
        return judge_member(gate, SIDE_CLIENT, GUARD_RESOURCE, reference, "uri");
    return REASON_INVALID_PARAMS;
}

/* Go writes an empty list or map as null. */
static bool is_empty_or(const struct json *value, enum json_type type)
{
    return !value || json_is(value, JSON_NULL) || json_is(value, type);
}

static enum reason judge_subscriptions(const struct gate *gate, const struct json *filter)
{
    const struct json *uris = json_member(filter, "resourceSubscriptions");
    if (message_has_lookalike(filter, "resourceSubscriptions"))
        return REASON_LOOKALIKE_KEY;
    if (!is_empty_or(filter, JSON_OBJECT) || !is_empty_or(uris, JSON_ARRAY))
        return REASON_INVALID_PARAMS;
    JSON_EACH (uri, uris) {
        enum reason refusal = judge_name(gate, SIDE_CLIENT, GUARD_RESOURCE, uri);
        if (refusal)
            return refusal;
    }
    return REASON_NONE;
}

static enum reason judge_method(const struct gate *gate, enum side from,
                                const struct method *method, const struct json *name,
                                const struct json *params)
{
    if (method->guard == GUARD_NONE || method->list)
        return REASON_NONE;
    if (method->guard == GUARD_EXTENSION)
        return judge_name(gate, from, GUARD_EXTENSION, name);
    if (method->guard == GUARD_FEATURE)
        return unless(list_has(&gate->policy->client_features, method->key),
                      REASON_METHOD_NOT_AUTHORIZED);
    if (message_has_lookalike(params, method->key) || message_has_lookalike(params, "arguments"))
        return REASON_LOOKALIKE_KEY;
    if (!is_empty_or(params, JSON_OBJECT))
        return REASON_INVALID_PARAMS;

    const struct json *subject = json_member(params, method->key);
    if (method->guard == GUARD_REFERENCE)
        return judge_reference(gate, subject);
    if (method->guard == GUARD_SUBSCRIPTIONS)
        return judge_subscriptions(gate, subject);
    return judge_name(gate, from, method->guard, subject);
}

/* From 2026 on, a server asks the client for things inside results and task status. */
static enum reason judge_input_requests(const struct gate *gate, const struct json *holder)
{
    const struct json *requests = json_member(holder, "inputRequests");
    if (message_has_lookalike(holder, "inputRequests"))
        return REASON_LOOKALIKE_KEY;
    if (!is_empty_or(requests, JSON_OBJECT))
        return REASON_INVALID_REPLY;
    JSON_EACH (key, requests) {
        const struct json *name = json_member(json_value_of(key), "method");
        if (message_has_lookalike(json_value_of(key), "method"))
            return REASON_LOOKALIKE_KEY;
        if (judge_method(gate, SIDE_SERVER, method_find(SIDE_SERVER, name), name, NULL))
            return REASON_METHOD_NOT_AUTHORIZED;
    }
    return REASON_NONE;
}

/* The keys on the way to the capabilities that rewrite.c strips. */
static bool disguises_capabilities(const struct method *method, const struct json *params)
{
    return ((method->traits & METHOD_HANDSHAKE) && message_has_lookalike(params, "capabilities"))
        || (method->guard != GUARD_EXTENSION && message_has_lookalike(params, "_meta"))
        || message_has_lookalike(json_member(params, "_meta"), META_CLIENT_CAPABILITIES);
}

struct ruling gate_judge(const struct gate *gate, enum side from, const struct message *message)
{
    const struct method *method = method_find(from, message->method);
    struct ruling ruling = {
        .refusal = judge_method(gate, from, method, message->method, message->params),
        .method = method,
        .bound_ms = from == SIDE_CLIENT ? gate->policy->max_elapsed_ms : gate->policy->max_wait_ms,
    };
    if (!ruling.refusal && from == SIDE_CLIENT && disguises_capabilities(method, message->params))
        ruling.refusal = REASON_LOOKALIKE_KEY;
    if (!ruling.refusal && method_calls_tool(method)) {
        tools_judge(&gate->tools, message->params, &ruling.tool);
        ruling.refusal = ruling.tool.refusal;
        ruling.bound_ms = ruling.tool.bound_ms;
    }
    if (!ruling.refusal && from == SIDE_SERVER)
        ruling.refusal = judge_input_requests(gate, message->params);
    return ruling;
}

/* A client may round or convert a code that is no integer, and so take it for this one. */
static enum reason judge_url_visit(const struct gate *gate, const struct json *error)
{
    const struct json *code = json_member(error, "code");
    int64_t number;
    if (!code || list_has(&gate->policy->client_features, "elicitation"))
        return REASON_NONE;
    if (!json_to_integer(code, &number))
        return REASON_INVALID_REPLY;
    return unless(number != RPC_URL_ELICITATION, REASON_METHOD_NOT_AUTHORIZED);
}

static bool result_has_lookalike(const struct method *method, const struct json *result)
{
    if (method->list)
        return message_has_lookalike(result, method->list)
            || message_has_lookalike(result, "nextCursor")
            || message_has_lookalike(result, "cacheScope");
    const struct json *task = message_task_of(result);
    return method_calls_tool(method)
        && (message_has_lookalike(result, "resultType") || message_has_lookalike(result, "task")
            || message_has_lookalike(task, "taskId") || message_has_lookalike(task, "status"));
}

enum reason gate_judge_reply(const struct gate *gate, enum side from, const struct method *method,
                             const struct message *reply)
{
    if (message_has_lookalike(reply->error, "code") || result_has_lookalike(method, reply->result))
        return REASON_LOOKALIKE_KEY;
    if (method->list
        && !(is_empty_or(reply->result, JSON_OBJECT)
             && is_empty_or(json_member(reply->result, method->list), JSON_ARRAY)))
        return REASON_INVALID_REPLY;
    if (from == SIDE_CLIENT)
        return REASON_NONE;
    /* A task is tracked by its id, to keep its bound. */
    const struct json *task = json_member(message_task_of(reply->result), "taskId");
    if (task && method_calls_tool(method) && !message_id_is_valid(task))
        return REASON_INVALID_REPLY;
    return reply->error ? judge_url_visit(gate, reply->error)
                        : judge_input_requests(gate, reply->result);
}

bool gate_shows(const struct gate *gate, enum side asker, const struct method *method,
                const struct json *item)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (judge_member(gate, asker, method->guard, item, method->key))
        return false;
    if (method->guard == GUARD_TOOL)
        return tools_is_unchanged(&gate->tools, json_text(json_member(item, "name"), &scratch));
    return method->guard != GUARD_TASK || !judge_input_requests(gate, item);
}

void gate_note_reply(struct gate *gate, enum side asker, const struct method *method,
                     const struct json *result)
{
    const struct json *id = json_member(message_task_of(result), "taskId");
    if (!json_is(id, JSON_STRING)
        || !(method_calls_tool(method) || (method->traits & METHOD_ASKS_USER)))
        return;

    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct task_ring *tasks = &gate->tasks[asker];
    struct span text = json_text(id, &scratch);
    if (has_task(tasks, text))
        return;
    if (!tasks->ids)
        tasks->ids = memory_new(GATE_TASKS_MAX, sizeof(*tasks->ids));
    struct digest *slot = &tasks->ids[tasks->added % GATE_TASKS_MAX];
    if (tasks->added++ >= GATE_TASKS_MAX)
        tdelete(slot, &tasks->index, compare_ids);
    *slot = digest_of(text);
    if (!tsearch(slot, &tasks->index, compare_ids))
        memory_fail();
}
