#include "proxy/exchange/moves.h"

#include "common/clock.h"
#include "common/trace/format.h"

#define HIDDEN_NAMES_MAX ((size_t)200)
#define HIDDEN_NAME_BYTES ((size_t)128)

void exchange_init(struct exchange *exchange, const struct policy *policy,
                   struct exchange_sink sink)
{
    *exchange =
        (struct exchange){ .sink = sink, .next_deadline = CLOCK_NEVER, .bounds.policy = policy };
    gate_init(&exchange->gate, policy);
    for (size_t i = 0; i < PEERS; i++)
        pending_init(&exchange->pending[i]);
    pending_init(&exchange->tasks);
    exchange->tasks.keeps_ids = true;
}

void exchange_free(struct exchange *exchange)
{
    gate_free(&exchange->gate);
    for (size_t i = 0; i < PEERS; i++)
        pending_free(&exchange->pending[i]);
    pending_free(&exchange->tasks);
    buffer_free(&exchange->check.held);
    buffer_free(&exchange->check.version);
    buffer_free(&exchange->check.capabilities);
    json_reader_free(&exchange->reader);
}

static enum reason check_route(const struct exchange *exchange, enum side to)
{
    if (to != SIDE_SERVER)
        return REASON_NONE;
    if (exchange->gone[to])
        return exchange->gone[to];
    return exchange->intake == INTAKE_STALLED ? REASON_SERVER_NOT_READING : REASON_NONE;
}

static enum reason check_request(const struct exchange *exchange, const struct passage *passage,
                                 const struct json *id)
{
    const struct pending *pending = &exchange->pending[passage->from];
    if (!message_id_is_valid(id))
        return REASON_INVALID_ID;
    if (pending_find_own(pending, id))
        return REASON_ID_IN_USE;
    if (pending->count + (passage->from == SIDE_CLIENT ? exchange->tasks.count : 0) >= PENDING_MAX)
        return REASON_TOO_MANY_REQUESTS;
    return exchange->gone[passage->to];
}

/* What stands against a message that the gate has passed. */
static enum reason check_call(const struct exchange *exchange, const struct passage *passage,
                              const struct message *message, const struct ruling *ruling)
{
    enum reason refusal =
        message->kind == MESSAGE_REQUEST ? check_request(exchange, passage, message->id) : 0;
    if (refusal || (refusal = check_route(exchange, passage->to)))
        return refusal;
    if (ruling->tool.pin_unseen && exchange->check.stage == CHECK_ENDED)
        return exchange->check.refusal;
    bool is_about_task = passage->from == SIDE_CLIENT ? ruling->method->guard == GUARD_TASK
                                                      : ruling->method->traits & METHOD_TASK_STATUS;
    return is_about_task && tasks_has_expired(exchange, message->params) ? REASON_TIMEOUT
                                                                         : REASON_NONE;
}

static void track(struct exchange *exchange, struct passage *passage, const struct message *message,
                  const struct ruling *ruling, struct rewrite *rewrite)
{
    struct request *request = pending_add(&exchange->pending[passage->from], message->id);
    const struct method *method = request->method = ruling->method;
    const struct json *subject = method->guard == GUARD_TOOL || method->guard == GUARD_TASK
        ? json_member(message->params, method->key)
        : NULL;
    if (subject && subject->size <= MESSAGE_ID_MAX)
        request->subject =
            method_calls_tool(method) ? json_copy_text(subject) : span_copy(json_source(subject));
    if (request->fresh_id)
        rewrite_id(rewrite, message->id, request_wire_id(request));
    move_start_clock(exchange, passage->from, request, ruling->bound_ms, passage->since);
    request->seq = move_forward(exchange, passage, rewrite);
}

/* A side cancels its own requests. A server also closes the client's subscriptions this way. */
static void take_cancellation(struct exchange *exchange, struct passage *passage,
                              const struct message *message, struct rewrite *rewrite)
{
    const struct json *id = json_member(message->params, "requestId");
    enum side asker = passage->from;
    struct request *request = pending_find_own(&exchange->pending[asker], id);
    if (!request) {
        asker = passage->to;
        request = pending_find_wire(&exchange->pending[asker], id);
        if (request && (request->abandoned || !(request->method->traits & METHOD_STAYS_OPEN)))
            request = NULL;
    }
    if (!request || message_has_lookalike(message->params, "requestId")) {
        move_stop(exchange, passage, ACTION_DROPPED,
                  request ? REASON_LOOKALIKE_KEY : REASON_UNMATCHED_CANCELLATION);
        return;
    }
    if (request->fresh_id)
        rewrite_id(rewrite, id,
                   span_of(asker == passage->from ? request->fresh_id : request->own_id));
    passage->request = request->seq;
    move_forward(exchange, passage, rewrite);
    move_end(exchange, asker, request, false);
}

static void note_news(struct exchange *exchange, const struct method *method,
                      const struct message *message)
{
    if (method->traits & METHOD_TASK_STATUS)
        tasks_take_status(exchange, message->params);
    /* In the middle of a check, this would make the pages already seen count as missing. */
    if ((method->traits & METHOD_TOOLS_CHANGED) && exchange->check.stage == CHECK_LISTING)
        exchange->check.list_changed = true;
    else if (method->traits & METHOD_TOOLS_CHANGED)
        tools_note_list_changed(&exchange->gate.tools);
}

/* What a server sends on a subscription names it by its request's id. */
static void map_subscription(const struct exchange *exchange, const struct json *holder,
                             struct rewrite *rewrite)
{
    const struct json *id = json_member(json_member(holder, "_meta"), META_SUBSCRIPTION_ID);
    const struct request *request = pending_find_wire(&exchange->pending[SIDE_CLIENT], id);
    if (request && request->fresh_id && !request->abandoned)
        rewrite_id(rewrite, id, span_of(request->own_id));
}

static void pass_call(struct exchange *exchange, struct passage *passage,
                      const struct message *message, const struct ruling *ruling)
{
    AUTO(rewrite_free) struct rewrite rewrite = { 0 };
    if (passage->from == SIDE_CLIENT) {
        rewrite_capabilities(&rewrite, &exchange->gate, ruling->method, message);
    } else {
        note_news(exchange, ruling->method, message);
        map_subscription(exchange, message->params, &rewrite);
    }
    if (method_calls_tool(ruling->method))
        tools_note_call(&exchange->gate.tools, message->params);

    if (message->kind == MESSAGE_REQUEST)
        track(exchange, passage, message, ruling, &rewrite);
    else if (ruling->method->traits & METHOD_CANCELS)
        take_cancellation(exchange, passage, message, &rewrite);
    else
        move_forward(exchange, passage, &rewrite);
}

static void take_call(struct exchange *exchange, struct passage *passage,
                      const struct message *message)
{
    struct ruling ruling = gate_judge(&exchange->gate, passage->from, message);
    if (!ruling.refusal)
        ruling.refusal = check_call(exchange, passage, message, &ruling);
    if (!ruling.refusal && ruling.tool.pin_unseen && exchange->check.stage == CHECK_IDLE)
        pins_start(exchange, message, ruling.bound_ms);
    if (!ruling.refusal && exchange->check.stage == CHECK_OVERDUE)
        ruling.refusal = ruling.tool.pin_unseen ? REASON_PIN_UNCHECKED : REASON_TIMEOUT;
    if (passage->from == SIDE_CLIENT && exchange->check.stage == CHECK_LISTING) {
        if (pins_hold(exchange, message, &ruling))
            return;
        ruling.refusal = REASON_TOO_MANY_REQUESTS;
    }

    if (!ruling.refusal)
        pass_call(exchange, passage, message, &ruling);
    else if (message->kind == MESSAGE_REQUEST)
        move_deny(exchange, passage, message->id, &ruling);
    else
        move_stop(exchange, passage, ACTION_DROPPED, ruling.refusal);
}

static void report_hidden(struct exchange *exchange, const struct json *result)
{
    if (exchange->tools_listed || !result)
        return;
    exchange->tools_listed = !json_is(json_member(result, "nextCursor"), JSON_STRING);

    AUTO(list_free) struct list names = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t count = 0;
    const struct json *tools = json_member(result, "tools");
    JSON_EACH (tool, tools) {
        struct span name = json_text(json_member(tool, "name"), &scratch);
        if (!tools_has(&exchange->gate.tools, name) && count++ < HIDDEN_NAMES_MAX)
            list_take(&names, span_copy(span_head(name, HIDDEN_NAME_BYTES)));
    }
    if (count > 0)
        exchange->sink.hid_tools(exchange->sink.context, &names, count);
}

static void note_reply(struct exchange *exchange, enum side asker, const struct request *request,
                       const struct json *result)
{
    struct tools *tools = &exchange->gate.tools;
    gate_note_reply(&exchange->gate, asker, request->method, result);
    if (asker == SIDE_CLIENT)
        tasks_take_reply(exchange, request, result);
    if (method_lists_tools(request->method))
        tools_note_list(tools, json_member(result, "tools"));
    if (method_calls_tool(request->method) && request->subject
        && json_text_is(json_member(result, "resultType"), "input_required"))
        tools_note_input_required(tools, span_of(request->subject));
}

static void pass_reply(struct exchange *exchange, struct passage *passage, struct request *request,
                       const struct message *reply)
{
    enum side asker = passage->to;
    note_reply(exchange, asker, request, reply->result);
    if (request->is_proxys) {
        passage->to = SIDE_PROXY;
        move_stop(exchange, passage, ACTION_FORWARDED, REASON_PIN_CHECK);
        move_end(exchange, asker, request, true);
        pins_take_page(exchange, reply->result);
        return;
    }
    AUTO(rewrite_free) struct rewrite rewrite = { 0 };
    rewrite_list(&rewrite, &exchange->gate, asker, request->method, reply);
    if (request->fresh_id)
        rewrite_id(&rewrite, reply->id, span_of(request->own_id));
    if (request->method->traits & METHOD_STAYS_OPEN)
        map_subscription(exchange, reply->result, &rewrite);
    if (method_lists_tools(request->method))
        report_hidden(exchange, reply->result);
    if (move_forward(exchange, passage, &rewrite) != NO_SEQ)
        move_end(exchange, asker, request, true);
}

static void take_reply(struct exchange *exchange, struct passage *passage,
                       const struct message *reply)
{
    enum side asker = passage->to;
    struct request *request = pending_find_wire(&exchange->pending[asker], reply->id);
    if (request && asker == SIDE_CLIENT && !exchange->bounds.answered) {
        exchange->bounds.answered = true;
        exchange->bounds.first_reply = exchange->next_deadline = exchange->now;
    }
    passage->request = request ? request->seq : NO_SEQ;
    if (!request || request->abandoned) {
        move_stop(exchange, passage, ACTION_DROPPED,
                  request ? REASON_LATE_REPLY : REASON_UNMATCHED_REPLY);
        return;
    }
    enum reason refusal = gate_judge_reply(&exchange->gate, passage->from, request->method, reply);
    if (refusal || (refusal = check_route(exchange, asker)))
        move_refuse_reply(exchange, passage, request, refusal);
    else
        pass_reply(exchange, passage, request, reply);
}

/* Whoever waits on the line gets an error at once. A server's banner gets no answer. */
static void take_flawed(struct exchange *exchange, struct passage *passage, const struct line *line,
                        enum reason reason)
{
    struct salvage scanned = { 0 };
    if (!line->oversized)
        salvage_feed(&scanned, line->bytes);
    const struct salvage *found = line->oversized ? line->oversized : &scanned;
    const struct json *id = salvage_id(found, &exchange->reader);

    passage->is_noise = reason >= REASON_INVALID_JSON;
    bool from_client = passage->from == SIDE_CLIENT;
    bool is_reply =
        found->has_method ? found->has_answer && !from_client : found->has_answer || !from_client;
    struct request *request =
        is_reply ? pending_find_wire(&exchange->pending[passage->to], id) : NULL;
    if (request && !request->abandoned && found->has_answer)
        move_refuse_reply(exchange, passage, request, reason);
    else if (!is_reply && (id || from_client))
        move_deny(exchange, passage, id, &(struct ruling){ .refusal = reason });
    else
        move_stop(exchange, passage, ACTION_DROPPED, reason);
}

void exchange_route(struct exchange *exchange, enum side from, const struct line *line,
                    int64_t since)
{
    static const enum reason of_flaw[] = {
        [MESSAGE_NOT_JSON] = REASON_INVALID_JSON,
        [MESSAGE_TOO_LARGE] = REASON_MESSAGE_TOO_LARGE,
        [MESSAGE_TOO_DEEP] = REASON_MESSAGE_TOO_DEEP,
        [MESSAGE_NOT_RPC] = REASON_NOT_JSON_RPC,
        [MESSAGE_BATCH] = REASON_BATCH,
        [MESSAGE_DUPLICATE_KEY] = REASON_DUPLICATE_KEY,
        [MESSAGE_LOOKALIKE_KEY] = REASON_LOOKALIKE_KEY,
        [MESSAGE_REQUEST_AND_REPLY] = REASON_REQUEST_AND_REPLY,
    };

    struct passage passage = { .from = from,
                               .to = side_opposite(from),
                               .request = NO_SEQ,
                               .since = since,
                               .bytes = line->bytes,
                               .size = line->size };
    if (line->oversized || line->fragment) {
        take_flawed(exchange, &passage, line,
                    line->oversized ? REASON_MESSAGE_TOO_LARGE : REASON_FRAGMENT);
        return;
    }
    struct message message = message_read(&exchange->reader, line->bytes);
    passage.embeddable = message.root && !exchange->reader.lone_surrogate
        && exchange->reader.depth <= TRACE_EMBEDDED_DEPTH_MAX && !exchange->reader.carriage_return;
    if (message.kind == MESSAGE_MALFORMED)
        take_flawed(exchange, &passage, line, of_flaw[message.flaw]);
    else if (message.kind == MESSAGE_REPLY)
        take_reply(exchange, &passage, &message);
    else
        take_call(exchange, &passage, &message);
}

void exchange_take(struct exchange *exchange, enum side from, const struct line *line, int64_t now)
{
    exchange->now = now;
    exchange_route(exchange, from, line, now);
    pins_release(exchange);
}

static void expire(struct exchange *exchange, struct pending *pending, enum side asker)
{
    struct request *next = TAILQ_FIRST(&pending->in_flight);
    for (struct request *request; (request = next);) {
        next = TAILQ_NEXT(request, link);
        int64_t deadline = bounds_deadline(&exchange->bounds, asker, request, exchange->now);
        if (deadline > exchange->now) {
            exchange->next_deadline = clock_earlier(exchange->next_deadline, deadline);
        } else if (pending == &exchange->tasks) {
            tasks_fail(exchange, request);
        } else {
            exchange->start_timed_out |= asker == SIDE_CLIENT && !exchange->bounds.answered;
            move_fail(exchange, asker, request, REASON_TIMEOUT);
        }
    }
}

void exchange_expire(struct exchange *exchange, int64_t now)
{
    if (now < exchange->next_deadline)
        return;
    exchange->now = now;
    exchange->next_deadline = CLOCK_NEVER;
    pins_expire(exchange);
    for (enum side asker = SIDE_CLIENT; asker < PEERS; asker++)
        expire(exchange, &exchange->pending[asker], asker);
    expire(exchange, &exchange->tasks, SIDE_CLIENT);
    pins_release(exchange);
}

void exchange_lose(struct exchange *exchange, enum side side, enum reason reason, int64_t now)
{
    exchange->now = now;
    if (!exchange->gone[side])
        exchange->gone[side] = reason;
    enum side asker = side_opposite(side);
    for (struct request *request; (request = TAILQ_FIRST(&exchange->pending[asker].in_flight));)
        move_fail(exchange, asker, request, reason);
    pins_release(exchange);
}

bool exchange_owes_client(const struct exchange *exchange)
{
    const struct request *request;
    TAILQ_FOREACH (request, &exchange->pending[SIDE_CLIENT].in_flight, link)
        if (!(request->method->traits & METHOD_STAYS_OPEN))
            return true;
    return false;
}
