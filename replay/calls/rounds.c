#include "replay/calls/rounds.h"

#include "common/json/peek.h"
#include "common/mcp/message.h"
#include "common/memory.h"
#include "replay/calls/masked.h"
#include "replay/calls/request.h"
#include "replay/order.h"

#include <search.h>

#define ANY_ORIGIN INT64_C(-1)

/* Each kind waits for another message, and is found by what that message will say. */
enum thread_kind {
    THREAD_MODERN,     /* A 2026 request in flight, by its seq. */
    THREAD_WANTS_TASK, /* An earlier one with `task`, by its seq. */
    THREAD_POLL,       /* tasks/get or tasks/cancel in flight, by its seq. */
    THREAD_FETCH,      /* tasks/result in flight, by its seq. */
    THREAD_PAUSED,     /* By the request and its `requestState`. */
    THREAD_TASK,       /* By the task's id. */
};

struct thread {
    struct digest key;
    int64_t origin;
    enum thread_kind kind;
    struct digest about; /* The request's digest; for a poll or a fetch, the task's key. */
    TAILQ_ENTRY(thread) link;
};

bool result_needs_input(const struct json *result)
{
    return json_text_is(json_member(result, "resultType"), "input_required");
}

const struct json *result_task_id(const struct json *result)
{
    const struct json *id = json_member(message_task_of(result), "taskId");
    return json_is(id, JSON_STRING) ? id : NULL;
}

enum outcome task_outcome(const struct json *task)
{
    const struct json *status = json_member(task, "status");
    if (json_text_is(status, "completed"))
        return OUTCOME_OK;
    if (json_text_is(status, "failed"))
        return OUTCOME_ERROR;
    return json_text_is(status, "cancelled") ? OUTCOME_CANCELLED : OUTCOME_UNANSWERED;
}

static struct digest key_of_seq(int64_t seq)
{
    struct digest key = { 0 };
    memcpy(key.bytes, &seq, sizeof(seq));
    return key;
}

static struct digest key_of_text(const struct digest *scope, const struct json *text)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return digest_chain(scope, json_text(text, &scratch));
}

static struct digest key_of_task(const struct json *id)
{
    return key_of_text(&(struct digest){ 0 }, id);
}

/* Equal requests may be paused at once, so the origin is part of the order. */
static int compare_threads(const void *left, const void *right)
{
    const struct thread *a = left, *b = right;
    int order = memcmp(&a->key, &b->key, sizeof(a->key));
    if (order != 0 || a->origin == ANY_ORIGIN)
        return order;
    return ORDER(a->origin, b->origin);
}

static struct thread *find(const struct rounds *rounds, struct digest key)
{
    struct thread wanted = { .key = key, .origin = ANY_ORIGIN };
    struct thread **found = tfind(&wanted, &rounds->by_key, compare_threads);
    return found ? *found : NULL;
}

static void forget(struct rounds *rounds, struct thread *thread)
{
    tdelete(thread, &rounds->by_key, compare_threads);
    TAILQ_REMOVE(&rounds->threads, thread, link);
    rounds->count--;
    free(thread);
}

static void remember(struct rounds *rounds, struct thread model)
{
    if (rounds->count == 0)
        TAILQ_INIT(&rounds->threads);
    if (rounds->count == ROUNDS_THREADS_MAX)
        forget(rounds, TAILQ_FIRST(&rounds->threads));
    if (tfind(&model, &rounds->by_key, compare_threads))
        return;
    struct thread *thread = memory_new(1, sizeof(*thread));
    *thread = model;
    if (!tsearch(thread, &rounds->by_key, compare_threads))
        memory_fail();
    TAILQ_INSERT_TAIL(&rounds->threads, thread, link);
    rounds->count++;
}

static struct turn follow_task_request(struct rounds *rounds, int64_t seq,
                                       const struct json *method, const struct thread *task)
{
    if (json_text_is(method, "tasks/update"))
        return (struct turn){ .kind = TURN_RESUMES, .origin = task->origin };
    bool is_fetch = json_text_is(method, "tasks/result");
    if (is_fetch || json_text_is(method, "tasks/get") || json_text_is(method, "tasks/cancel"))
        remember(rounds,
                 (struct thread){ .key = key_of_seq(seq),
                                  .origin = task->origin,
                                  .kind = is_fetch ? THREAD_FETCH : THREAD_POLL,
                                  .about = task->key });
    return (struct turn){ 0 };
}

/* A retry with other arguments is a request of its own, or the first round's would hide them. */
static struct turn follow_modern_request(struct rounds *rounds, int64_t seq,
                                         const struct json *method, const struct json *params)
{
    struct thread round = { .key = key_of_seq(seq),
                            .origin = seq,
                            .kind = THREAD_MODERN,
                            .about = request_digest(method, params) };
    const struct json *state = json_member(params, "requestState");
    bool is_retry = state || json_member(params, "inputResponses");
    struct thread *paused = is_retry ? find(rounds, key_of_text(&round.about, state)) : NULL;
    if (paused) {
        round.origin = paused->origin;
        forget(rounds, paused);
    }
    remember(rounds, round);
    return (struct turn){ .kind = round.origin == seq ? TURN_NONE : TURN_RESUMES,
                          .origin = round.origin };
}

static struct turn follow_request(struct rounds *rounds, int64_t seq, const struct json *message)
{
    const struct json *method = json_peek(message, "method");
    const struct json *params = json_peek(message, "params");
    const struct json *task_id = json_peek(params, "taskId");
    bool may_be_about_task = task_id && !request_subject(params);
    const struct thread *task = may_be_about_task ? find(rounds, key_of_task(task_id)) : NULL;
    if (task)
        return follow_task_request(rounds, seq, method, task);
    if (request_is_modern(params))
        return follow_modern_request(rounds, seq, method, params);
    if (json_peek(params, "task"))
        remember(
            rounds,
            (struct thread){ .key = key_of_seq(seq), .origin = seq, .kind = THREAD_WANTS_TASK });
    return (struct turn){ 0 };
}

static struct turn ending(int64_t origin, const struct json *answer, const char *at)
{
    enum outcome outcome = answer_is_error(answer) ? OUTCOME_ERROR : OUTCOME_OK;
    return (struct turn){ TURN_ENDS, origin, answer ? outcome : OUTCOME_CANCELLED, answer, at };
}

/* From 2026 on a final status holds the answer. Before that, `tasks/result` fetches it. */
static struct turn follow_status(struct rounds *rounds, struct thread *task,
                                 const struct json *status, const char *at)
{
    if (!task)
        return (struct turn){ 0 };
    enum outcome outcome = task_outcome(status);
    if (outcome == OUTCOME_UNANSWERED) {
        bool asks = json_member(status, "inputRequests");
        return (struct turn){ asks ? TURN_ASKS : TURN_NONE, task->origin, outcome, status, at };
    }
    bool has_answer = json_member(status, "result") || json_member(status, "error");
    if (!has_answer && outcome != OUTCOME_CANCELLED)
        return (struct turn){ .kind = TURN_SETTLES, .origin = task->origin, .outcome = outcome };
    struct turn turn = ending(task->origin, outcome == OUTCOME_CANCELLED ? NULL : status, at);
    forget(rounds, task);
    return turn;
}

/* `reply` is NULL for a cancellation. A server pauses a request or makes a task only if it may. */
static struct turn follow_reply(struct rounds *rounds, const struct thread *request,
                                const struct json *reply)
{
    const struct json *result = json_member(reply, "result");
    if (request->kind == THREAD_POLL || request->kind == THREAD_FETCH) {
        struct thread *task = find(rounds, request->about);
        if (request->kind == THREAD_POLL || !reply || !task)
            return follow_status(rounds, task, result, "/result");
        forget(rounds, task);
        return ending(request->origin, reply, "");
    }

    struct thread next = { .origin = request->origin };
    bool is_modern = request->kind == THREAD_MODERN;
    if (is_modern && result_needs_input(result)) {
        next.kind = THREAD_PAUSED;
        next.key = key_of_text(&request->about, json_member(result, "requestState"));
        remember(rounds, next);
        return (struct turn){ TURN_PAUSES, next.origin, OUTCOME_UNANSWERED, result, "/result" };
    }
    const struct json *task_id = result_task_id(result);
    if (!task_id || (is_modern && !json_text_is(json_member(result, "resultType"), "task")))
        return ending(request->origin, reply, "");
    next.kind = THREAD_TASK;
    next.key = key_of_task(task_id);
    remember(rounds, next);
    if (is_modern && task_outcome(result) != OUTCOME_UNANSWERED)
        return follow_status(rounds, find(rounds, next.key), result, "/result");
    return (struct turn){ .kind = TURN_TASK, .origin = next.origin };
}

static struct turn follow_end(struct rounds *rounds, int64_t seq, const struct json *reply)
{
    struct thread *found = rounds->count > 0 ? find(rounds, key_of_seq(seq)) : NULL;
    if (!found)
        return ending(seq, reply, "");
    struct thread request = *found;
    forget(rounds, found);
    return follow_reply(rounds, &request, reply);
}

/* The proxy sends a status of its own only to end a task, as at its bound. */
static struct turn follow_notice(struct rounds *rounds, const struct trace_record *record,
                                 const struct json *status)
{
    struct thread *task = find(rounds, key_of_task(json_member(status, "taskId")));
    if (record->from != RECORD_PROXY)
        return follow_status(rounds, task, status, "/params");
    struct turn turn = { TURN_ENDS, record->request, OUTCOME_ERROR, .holder_at = "" };
    if (!task)
        return record->has_request ? turn : (struct turn){ 0 };
    turn.origin = task->origin;
    forget(rounds, task);
    return turn;
}

struct turn rounds_follow(struct rounds *rounds, const struct trace_record *record,
                          const struct json *message)
{
    if (!record->passed || !(json_is(message, JSON_OBJECT) || record->masked))
        return (struct turn){ 0 };

    const struct json *method = json_peek(message, "method");
    if (method && record->from == RECORD_CLIENT && json_peek(message, "id"))
        return follow_request(rounds, record->seq, message);
    if (record->to == RECORD_CLIENT
        && (json_text_is(method, "notifications/tasks/status")
            || json_text_is(method, "notifications/tasks")))
        return follow_notice(rounds, record, json_peek(message, "params"));

    if (!record->has_request
        || (method && !json_text_is(method, "notifications/cancelled")
            && !masked_covers(record->masked, span_of("/method"))))
        return (struct turn){ 0 };
    struct turn turn = follow_end(rounds, record->request, method ? NULL : message);
    if (turn.kind == TURN_ENDS && !method && !message)
        turn.outcome = OUTCOME_ERROR; /* A reply that is masked as a whole. */
    return turn;
}

void rounds_free(struct rounds *rounds)
{
    tdestroy(rounds->by_key, free);
    *rounds = (struct rounds){ 0 };
}
