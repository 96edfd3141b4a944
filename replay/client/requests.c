/* Requests that take more than one reply: rounds of input, tasks and pages. */
#include "replay/client/wire.h"

#include "common/clock.h"
#include "common/json/number.h"
#include "replay/calls/request.h"
#include "replay/calls/rounds.h"

/* Bounds on the pause between two polls of a task, whatever the server asks for. */
#define POLL_MS_MIN 20
#define POLL_MS_MAX 1000

static struct json_writer begin(struct client *client, const char *method)
{
    return wire_begin_request(client, span_of(method), client->modern);
}

static const struct json *finish(struct client *client, struct json_writer *writer)
{
    return wire_finish_request(client, writer, CLOCK_NEVER);
}

static void put_params(const struct client *client, struct json_writer *writer,
                       const struct json *params)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, json_is(params, JSON_OBJECT) ? params : NULL) {
        if (request_key_is_incidental(key) && (client->modern || !json_text_is(key, "task")))
            continue;
        json_put_key(writer, json_text(key, &scratch));
        json_put_source(writer, NULL, json_source(json_value_of(key)));
    }
}

/* Replaces `responses` with an object that answers each of `inputRequests`, if that can be done. */
static bool gather_inputs(const struct client *client, const struct json *holder,
                          struct buffer *responses)
{
    const struct json *requests = json_member(holder, "inputRequests");
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct json_writer writer = { .out = responses };
    responses->size = 0;
    json_open_object(&writer, NULL);
    JSON_EACH (key, json_is(requests, JSON_OBJECT) ? requests : NULL) {
        const struct json *result = wire_consult(client, json_value_of(key));
        if (!result || responses->size > CLIENT_INPUT_BYTES_MAX)
            return false;
        json_put_key(&writer, json_text(key, &scratch));
        json_put_source(&writer, NULL, json_source(result));
    }
    json_close_object(&writer);
    return true;
}

static struct json_writer begin_about_task(struct client *client, const char *method,
                                           struct span task_id)
{
    struct json_writer writer = begin(client, method);
    json_put_text(&writer, "taskId", task_id);
    return writer;
}

static int64_t next_poll(const struct json *status)
{
    int64_t ms = POLL_MS_MAX;
    json_to_integer(json_member(status, "pollIntervalMs"), &ms);
    ms = ms < POLL_MS_MIN ? POLL_MS_MIN : clock_earlier(ms, POLL_MS_MAX);
    return clock_monotonic() + ms * NS_PER_MS;
}

/* A task that cannot get its input is cancelled, and the next poll tells of its end. */
static void supply_task(struct client *client, struct span task_id, const struct json *status)
{
    AUTO(buffer_free) struct buffer responses = { 0 };
    bool answered = gather_inputs(client, status, &responses);
    struct json_writer writer =
        begin_about_task(client, answered ? "tasks/update" : "tasks/cancel", task_id);
    if (answered)
        json_put_source(&writer, "inputResponses", buffer_span(&responses));
    finish(client, &writer);
}

/* From 2026 on, a task's final status holds its answer. */
static const struct json *poll_task(struct client *client, struct span task_id)
{
    for (;;) {
        struct json_writer writer = begin_about_task(client, "tasks/get", task_id);
        const struct json *reply = finish(client, &writer);
        const struct json *status = json_member(reply, "result");
        if (!status || task_outcome(status) != OUTCOME_UNANSWERED)
            return status ? status : reply;
        int64_t deadline = next_poll(status);
        if (json_member(status, "inputRequests"))
            supply_task(client, task_id, status);
        status = wire_await_task(client, task_id, deadline);
        if (status && (json_member(status, "result") || task_outcome(status) != OUTCOME_OK))
            return status;
    }
}

static const struct json *await_task(struct client *client, const struct json *id)
{
    AUTO(buffer_free) struct buffer task_id = { 0 };
    json_decode(id, &task_id);
    if (client->modern)
        return poll_task(client, buffer_span(&task_id));
    struct json_writer writer = begin_about_task(client, "tasks/result", buffer_span(&task_id));
    return finish(client, &writer);
}

const struct json *client_request(struct client *client, const char *method,
                                  const struct json *params)
{
    AUTO(buffer_free) struct buffer responses = { 0 };
    const struct json *reply = NULL, *result = NULL;
    for (int round = 0; round < CLIENT_ROUNDS_MAX; round++) {
        struct json_writer writer = begin(client, method);
        put_params(client, &writer, params);
        if (round > 0)
            json_put_source(&writer, "inputResponses", buffer_span(&responses));
        if (json_member(result, "requestState"))
            json_put_source(&writer, "requestState",
                            json_source(json_member(result, "requestState")));
        reply = finish(client, &writer);
        result = json_member(reply, "result");
        if (!client->modern || !result_needs_input(result)
            || !gather_inputs(client, result, &responses))
            break;
    }
    bool may_be_task = client->modern ? json_text_is(json_member(result, "resultType"), "task")
                                      : json_member(params, "task") != NULL;
    const struct json *task_id = may_be_task ? result_task_id(result) : NULL;
    return task_id ? await_task(client, task_id) : reply;
}

const struct json *client_call_tool(struct client *client, struct span name,
                                    const struct json *arguments)
{
    AUTO(buffer_free) struct buffer params = { 0 };
    struct json_writer writer = { .out = &params };
    json_open_object(&writer, NULL);
    json_put_text(&writer, "name", name);
    json_put_value(&writer, "arguments", arguments);
    json_close_object(&writer);

    AUTO(json_reader_free) struct json_reader reader = { .wrapped = true };
    return client_request(client, "tools/call", json_parse(&reader, buffer_span(&params)));
}

bool client_list(struct client *client, const char *method, const char *key,
                 void (*visit)(void *context, const struct json *item), void *context,
                 struct error *err)
{
    const struct json *cursor = NULL;
    for (int page = 0; page < CLIENT_PAGES_MAX; page++) {
        struct json_writer writer = begin(client, method);
        if (cursor)
            json_put_source(&writer, "cursor", json_source(cursor));
        const struct json *reply = finish(client, &writer);
        const struct json *result = json_member(reply, "result");
        if (!result)
            return wire_refused(reply, method, err);

        const struct json *items = json_member(result, key);
        if (!json_is(items, JSON_ARRAY))
            return error_set(err, ERROR_HOST, "the server's reply to %s has no list of %s", method,
                             key);
        JSON_EACH (item, items)
            visit(context, item);
        cursor = json_member(result, "nextCursor");
        if (!json_is(cursor, JSON_STRING) || json_text_is(cursor, ""))
            return true;
    }
    error_store(err, ERROR_HOST, "the server's list of %s goes on past %d pages", key,
                CLIENT_PAGES_MAX);
    return error_advise(err, "Its cursors most likely run in a circle; tell its maker.");
}

bool client_list_tools(struct client *client, void (*visit)(void *context, const struct json *tool),
                       void *context, struct error *err)
{
    return client_list(client, "tools/list", "tools", visit, context, err);
}
