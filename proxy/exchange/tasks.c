/*
 * The tasks that tool calls became. Each is kept like a request, under the task's id and with its
 * call's clock. One that is abandoned has passed its bound, and can no longer be asked about.
 */
#include "proxy/exchange/moves.h"
#include "proxy/exchange/reply.h"

#define TIME_BYTES_MAX 64

static struct request *find(const struct exchange *exchange, const struct json *holder)
{
    return pending_find_wire(&exchange->tasks, json_member(holder, "taskId"));
}

static bool is_final(const struct json *task)
{
    const struct json *status = json_member(task, "status");
    return json_text_is(status, "completed") || json_text_is(status, "failed")
        || json_text_is(status, "cancelled");
}

void tasks_take_status(struct exchange *exchange, const struct json *status)
{
    struct request *task = is_final(status) ? find(exchange, status) : NULL;
    if (task && !task->abandoned)
        pending_remove(&exchange->tasks, task);
}

bool tasks_has_expired(const struct exchange *exchange, const struct json *holder)
{
    const struct request *task = find(exchange, holder);
    return task && task->abandoned;
}

static void start_task(struct exchange *exchange, const struct request *call,
                       const struct json *made)
{
    const struct json *id = json_member(made, "taskId");
    const struct json *created = json_member(made, "createdAt");
    if (!json_is(id, JSON_STRING) || is_final(made) || find(exchange, made))
        return;
    struct request *task = pending_add(&exchange->tasks, id);
    task->method = call->method;
    task->seq = call->seq;
    task->started = call->started;
    task->bound = call->bound;
    task->paused_before = call->paused_before;
    task->subject = created && created->size < TIME_BYTES_MAX ? json_copy_text(created) : NULL;
}

void tasks_take_reply(struct exchange *exchange, const struct request *request,
                      const struct json *result)
{
    if (method_calls_tool(request->method)) {
        start_task(exchange, request, message_task_of(result));
        return;
    }
    if (request->method->guard != GUARD_TASK)
        return;
    tasks_take_status(exchange, result);

    /* The reply to tasks/result has no status: it comes only once the task has ended. */
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct request *task = request->subject && strcmp(request->method->name, "tasks/result") == 0
        ? pending_find_own(&exchange->tasks, json_parse(&reader, span_of(request->subject)))
        : NULL;
    if (task)
        pending_remove(&exchange->tasks, task);
}

static void fail_waiting_requests(struct exchange *exchange, const struct request *task)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct request *next = TAILQ_FIRST(&exchange->pending[SIDE_CLIENT].in_flight);
    for (struct request *request; (request = next);) {
        next = TAILQ_NEXT(request, link);
        if (request->method->guard == GUARD_TASK && request->subject
            && pending_find_own(&exchange->tasks, json_parse(&reader, span_of(request->subject)))
                == task)
            move_fail(exchange, SIDE_CLIENT, request, REASON_TIMEOUT);
    }
}

void tasks_fail(struct exchange *exchange, struct request *task)
{
    AUTO(buffer_free) struct buffer message = { 0 };
    reply_task_failure(&message, span_of(task->own_id), task->subject);
    move_speak(exchange, SIDE_CLIENT, task->seq, REASON_TIMEOUT, &message);
    fail_waiting_requests(exchange, task);

    message.size = 0;
    struct json_writer json = { .out = &message };
    json_open_object(&json, NULL);
    json_put_source(&json, "taskId", span_of(task->own_id));
    json_close_object(&json);
    /* Nobody waits for the answer. */
    move_end(exchange, SIDE_CLIENT,
             move_ask(exchange, "tasks/cancel", buffer_span(&message), REASON_TIMEOUT), false);
    pending_abandon(&exchange->tasks, task);
}
