#include "proxy/exchange/reply.h"

#include "common/clock.h"
#include "common/mcp/message.h"
#include "common/memory.h"

static void open_reply(struct json_writer *writer, struct span id, const char *key)
{
    message_open(writer);
    if (id.size > 0)
        json_put_source(writer, "id", id);
    json_open_object(writer, key);
}

static void close_reply(struct json_writer *writer, const char *holder, const char *key,
                        enum reason reason)
{
    json_open_object(writer, holder);
    json_put_string(writer, key, reasons[reason].name);
    json_close_object(writer);
    json_close_object(writer);
    json_close_object(writer);
}

static void write_error(struct buffer *out, struct span id, int code, const char *text,
                        enum reason reason)
{
    struct json_writer writer = { .out = out };
    open_reply(&writer, id, "error");
    json_put_integer(&writer, "code", code);
    json_put_string(&writer, "message", text);
    close_reply(&writer, "data", "reason", reason);
}

static void write_tool_error(struct buffer *out, struct span id, const char *text,
                             enum reason reason)
{
    struct json_writer writer = { .out = out };
    open_reply(&writer, id, "result");
    json_put_string(&writer, "resultType", "complete");
    json_open_array(&writer, "content");
    json_open_object(&writer, NULL);
    json_put_string(&writer, "type", "text");
    json_put_string(&writer, "text", text);
    json_close_object(&writer);
    json_close_array(&writer);
    json_put_boolean(&writer, "isError", true);
    close_reply(&writer, "_meta", "bellglass/reason", reason);
}

void reply_refusal(struct buffer *out, struct span id, const struct method *method,
                   enum reason reason)
{
    /* A model sees a tool's result, but often not a protocol error, and it must learn of these. */
    bool for_model = method && method_calls_tool(method) && id.size > 0
        && (reason == REASON_TIMEOUT || reason == REASON_CALL_BUDGET_SPENT
            || reason == REASON_TOOL_CHANGED || reason == REASON_PIN_UNCHECKED);
    AUTO_FREE char *text = string_format("bellglass: %s", reasons[reason].text);
    if (for_model)
        write_tool_error(out, id, text, reason);
    else
        write_error(out, id, reasons[reason].code, text, reason);
}

void reply_bad_arguments(struct buffer *out, struct span id, const struct schema_failure *failure)
{
    enum reason reason = REASON_ARGUMENTS_NOT_AUTHORIZED;
    AUTO_FREE char *text =
        string_format("bellglass: %s Under the policy, %s %s.", reasons[reason].text,
                      *failure->pointer ? failure->pointer : "the arguments", failure->cause);
    if (id.size > 0)
        write_tool_error(out, id, text, reason);
    else
        write_error(out, id, reasons[reason].code, text, reason);
}

void reply_in_place(struct buffer *out, struct span id, enum reason reason)
{
    AUTO_FREE char *text = string_format("bellglass refused the reply: %s", reasons[reason].text);
    int code = reason == REASON_METHOD_NOT_AUTHORIZED ? RPC_METHOD_NOT_FOUND : RPC_NO_ANSWER;
    write_error(out, id, code, text, reason);
}

void reply_cancellation(struct buffer *out, struct span id, enum reason reason)
{
    struct json_writer writer = { .out = out };
    message_open(&writer);
    json_put_string(&writer, "method", "notifications/cancelled");
    json_open_object(&writer, "params");
    json_put_source(&writer, "requestId", id);
    json_put_string(&writer, "reason", reasons[reason].name);
    json_close_object(&writer);
    json_close_object(&writer);
}

void reply_task_failure(struct buffer *out, struct span task, const char *created)
{
    struct timestamp now = clock_format(clock_wall());
    AUTO_FREE char *text = string_format("bellglass: %s", reasons[REASON_TIMEOUT].text);
    struct json_writer writer = { .out = out };
    message_open(&writer);
    json_put_string(&writer, "method", "notifications/tasks/status");
    json_open_object(&writer, "params");
    json_put_source(&writer, "taskId", task);
    json_put_string(&writer, "status", "failed");
    json_put_string(&writer, "statusMessage", text);
    json_put_string(&writer, "createdAt", created ? created : now.text);
    json_put_string(&writer, "lastUpdatedAt", now.text);
    json_put_null(&writer, "ttl");
    close_reply(&writer, "_meta", "bellglass/reason", REASON_TIMEOUT);
}

void reply_own_request(struct buffer *out, struct span id, const char *method, struct span params)
{
    struct json_writer writer = { .out = out };
    message_open(&writer);
    json_put_source(&writer, "id", id);
    json_put_string(&writer, "method", method);
    json_put_source(&writer, "params", params);
    json_close_object(&writer);
}
