#include "proxy/exchange/exchange.h"

#include "common/clock.h"
#include "common/trace/format.h"
#include "proxy/exchange/reply.h"
#include "proxy/gate/rewrite.h"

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
}

void exchange_free(struct exchange *exchange)
{
    gate_free(&exchange->gate);
    for (size_t i = 0; i < PEERS; i++)
        pending_free(&exchange->pending[i]);
    json_reader_free(&exchange->reader);
}

static int64_t stop(struct exchange *exchange, struct passage *passage, enum action action,
                    enum reason reason)
{
    passage->action = action;
    passage->reason = reason;
    return exchange->sink.record(exchange->sink.context, passage);
}

/* Write-ahead: what is not in the trace is not sent. */
static int64_t forward(struct exchange *exchange, struct passage *passage, struct rewrite *rewrite)
{
    passage->sent = rewrite_apply(rewrite, passage->bytes);
    passage->action = rewrite->reason ? ACTION_REWRITTEN : ACTION_FORWARDED;
    passage->reason = rewrite->reason;
    int64_t seq = exchange->sink.record(exchange->sink.context, passage);
    if (seq != NO_SEQ)
        exchange->sink.send(exchange->sink.context, passage->to, passage->sent);
    return seq;
}

/* The proxy's own word goes out even if the trace has failed: that is how the client learns. */
static void speak(struct exchange *exchange, enum side to, int64_t request, enum reason reason,
                  const struct buffer *message)
{
    if (to == SIDE_SERVER && (exchange->gone[to] || exchange->intake != INTAKE_FLOWING))
        return;
    struct span bytes = buffer_span(message);
    struct passage passage = {
        .from = SIDE_PROXY,
        .to = to,
        .reason = reason,
        .request = request,
        .bytes = bytes,
        /* Only the id is a stranger's, and only an escape can make it unfit. */
        .embeddable = !span_contains(bytes, span_of("\\u")),
    };
    exchange->sink.record(exchange->sink.context, &passage);
    exchange->sink.send(exchange->sink.context, to, bytes);
}

/* An id that is in flight stays out of the refusal, which would seem to answer the other request.
 */
static void deny(struct exchange *exchange, struct passage *passage, const struct json *id,
                 const struct method *method, enum reason reason)
{
    if (!message_id_is_valid(id) || pending_find_own(&exchange->pending[passage->from], id))
        id = NULL;
    AUTO(buffer_free) struct buffer refusal = { 0 };
    reply_refusal(&refusal, json_source(id), method, reason);
    speak(exchange, passage->from, stop(exchange, passage, ACTION_DENIED, reason), reason,
          &refusal);
}

static void end_request(struct exchange *exchange, enum side asker, struct request *request,
                        bool replied)
{
    bounds_stop(&exchange->bounds, request, exchange->now);
    if (request->method->traits & METHOD_ASKS_USER)
        exchange->next_deadline = exchange->now;
    if (replied)
        pending_remove(&exchange->pending[asker], request);
    else
        pending_abandon(&exchange->pending[asker], request);
}

static void fail_request(struct exchange *exchange, enum side asker, struct request *request,
                         enum reason reason)
{
    AUTO(buffer_free) struct buffer message = { 0 };
    reply_refusal(&message, span_of(request->own_id), request->method, reason);
    speak(exchange, asker, request->seq, reason, &message);

    enum side other = side_opposite(asker);
    if (!exchange->gone[other] && !(request->method->traits & METHOD_HANDSHAKE)) {
        message.size = 0;
        reply_cancellation(&message, request_wire_id(request), reason);
        speak(exchange, other, request->seq, reason, &message);
    }
    end_request(exchange, asker, request, false);
}

/* The request is abandoned, because the peer may yet send a sound reply to it. */
static void refuse_reply(struct exchange *exchange, struct passage *passage,
                         struct request *request, enum reason reason)
{
    passage->request = request->seq;
    stop(exchange, passage, ACTION_DROPPED, reason);
    AUTO(buffer_free) struct buffer message = { 0 };
    reply_in_place(&message, span_of(request->own_id), reason);
    speak(exchange, passage->to, request->seq, reason, &message);
    end_request(exchange, passage->to, request, false);
}

static enum reason check_route(const struct exchange *exchange, enum side to)
{
    if (exchange->gone[to] && to == SIDE_SERVER)
        return exchange->gone[to];
    return to == SIDE_SERVER && exchange->intake == INTAKE_STALLED ? REASON_SERVER_NOT_READING
                                                                   : REASON_NONE;
}

static enum reason check_request(const struct exchange *exchange, const struct passage *passage,
                                 const struct json *id)
{
    const struct pending *pending = &exchange->pending[passage->from];
    if (!message_id_is_valid(id))
        return REASON_INVALID_ID;
    if (pending_find_own(pending, id))
        return REASON_ID_IN_USE;
    if (pending->count >= PENDING_MAX)
        return REASON_TOO_MANY_REQUESTS;
    return exchange->gone[passage->to] ? exchange->gone[passage->to]
                                       : check_route(exchange, passage->to);
}

static void take_request(struct exchange *exchange, struct passage *passage,
                         const struct message *message, struct ruling ruling,
                         struct rewrite *rewrite)
{
    enum reason refusal =
        ruling.refusal ? ruling.refusal : check_request(exchange, passage, message->id);
    if (refusal) {
        deny(exchange, passage, message->id, ruling.method, refusal);
        return;
    }
    struct request *request = pending_add(&exchange->pending[passage->from], message->id);
    request->method = ruling.method;
    if (request->fresh_id)
        rewrite_id(rewrite, message->id, request_wire_id(request));
    bounds_start(&exchange->bounds, request, ruling.bound_ms, exchange->now);
    exchange->next_deadline =
        clock_earlier(exchange->next_deadline,
                      bounds_deadline(&exchange->bounds, passage->from, request, exchange->now));
    gate_note_call(&exchange->gate, ruling.method, message);
    request->seq = forward(exchange, passage, rewrite);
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
        stop(exchange, passage, ACTION_DROPPED,
             request ? REASON_LOOKALIKE_KEY : REASON_UNMATCHED_CANCELLATION);
        return;
    }
    if (request->fresh_id)
        rewrite_id(rewrite, id,
                   span_of(asker == passage->from ? request->fresh_id : request->own_id));
    passage->request = request->seq;
    forward(exchange, passage, rewrite);
    end_request(exchange, asker, request, false);
}

static void take_call(struct exchange *exchange, struct passage *passage,
                      const struct message *message)
{
    struct ruling ruling = gate_judge(&exchange->gate, passage->from, message);
    AUTO(rewrite_free) struct rewrite rewrite = { 0 };
    if (passage->from == SIDE_CLIENT)
        rewrite_capabilities(&rewrite, &exchange->gate, ruling.method, message);

    enum reason refusal = ruling.refusal ? ruling.refusal : check_route(exchange, passage->to);
    if (message->kind == MESSAGE_REQUEST) {
        take_request(exchange, passage, message, ruling, &rewrite);
    } else if (refusal) {
        stop(exchange, passage, ACTION_DROPPED, refusal);
    } else if (ruling.method->traits & METHOD_CANCELS) {
        take_cancellation(exchange, passage, message, &rewrite);
    } else {
        gate_note_call(&exchange->gate, ruling.method, message);
        forward(exchange, passage, &rewrite);
    }
}

static void report_hidden(struct exchange *exchange, const struct method *method,
                          const struct message *reply)
{
    if (exchange->tools_listed || method->guard != GUARD_TOOL || !method->list || !reply->result)
        return;
    exchange->tools_listed = !json_is(json_member(reply->result, "nextCursor"), JSON_STRING);

    AUTO(list_free) struct list names = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t count = 0;
    const struct json *tools = json_member(reply->result, method->list);
    JSON_EACH (tool, tools) {
        struct span name = json_text(json_member(tool, method->key), &scratch);
        if (!gate_shows(&exchange->gate, SIDE_CLIENT, method, tool) && count++ < HIDDEN_NAMES_MAX)
            list_take(&names, span_copy(span_head(name, HIDDEN_NAME_BYTES)));
    }
    if (count > 0)
        exchange->sink.hid_tools(exchange->sink.context, &names, count);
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
        stop(exchange, passage, ACTION_DROPPED,
             request ? REASON_LATE_REPLY : REASON_UNMATCHED_REPLY);
        return;
    }
    enum reason refusal = gate_judge_reply(&exchange->gate, passage->from, request->method, reply);
    if (refusal || (refusal = check_route(exchange, asker))) {
        refuse_reply(exchange, passage, request, refusal);
        return;
    }

    AUTO(rewrite_free) struct rewrite rewrite = { 0 };
    rewrite_list(&rewrite, &exchange->gate, asker, request->method, reply);
    if (request->fresh_id)
        rewrite_id(&rewrite, reply->id, span_of(request->own_id));
    report_hidden(exchange, request->method, reply);
    gate_note_reply(&exchange->gate, asker, reply);
    if (forward(exchange, passage, &rewrite) != NO_SEQ)
        end_request(exchange, asker, request, true);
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
        refuse_reply(exchange, passage, request, reason);
    else if (!is_reply && (id || from_client))
        deny(exchange, passage, id, NULL, reason);
    else
        stop(exchange, passage, ACTION_DROPPED, reason);
}

void exchange_take(struct exchange *exchange, enum side from, const struct line *line, int64_t now)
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

    exchange->now = now;
    struct passage passage = { .from = from,
                               .to = side_opposite(from),
                               .request = NO_SEQ,
                               .bytes = line->bytes,
                               .size = line->size };
    if (line->oversized || line->fragment) {
        take_flawed(exchange, &passage, line,
                    line->oversized ? REASON_MESSAGE_TOO_LARGE : REASON_FRAGMENT);
        return;
    }
    struct message message = message_read(&exchange->reader, line->bytes);
    passage.embeddable = message.root && !exchange->reader.lone_surrogate
        && exchange->reader.depth <= TRACE_EMBEDDED_DEPTH_MAX && !span_has(line->bytes, '\r');
    if (message.kind == MESSAGE_MALFORMED)
        take_flawed(exchange, &passage, line, of_flaw[message.flaw]);
    else if (message.kind == MESSAGE_REPLY)
        take_reply(exchange, &passage, &message);
    else
        take_call(exchange, &passage, &message);
}

void exchange_expire(struct exchange *exchange, int64_t now)
{
    if (now < exchange->next_deadline)
        return;
    exchange->now = now;
    exchange->next_deadline = CLOCK_NEVER;
    for (enum side asker = SIDE_CLIENT; asker < PEERS; asker++) {
        struct request *next = TAILQ_FIRST(&exchange->pending[asker].in_flight);
        for (struct request *request; (request = next);) {
            next = TAILQ_NEXT(request, link);
            int64_t deadline = bounds_deadline(&exchange->bounds, asker, request, now);
            if (deadline > now) {
                exchange->next_deadline = clock_earlier(exchange->next_deadline, deadline);
                continue;
            }
            exchange->start_timed_out |= asker == SIDE_CLIENT && !exchange->bounds.answered;
            fail_request(exchange, asker, request, REASON_TIMEOUT);
        }
    }
}

void exchange_lose(struct exchange *exchange, enum side side, enum reason reason, int64_t now)
{
    exchange->now = now;
    if (!exchange->gone[side])
        exchange->gone[side] = reason;
    enum side asker = side_opposite(side);
    for (struct request *request; (request = TAILQ_FIRST(&exchange->pending[asker].in_flight));)
        fail_request(exchange, asker, request, reason);
}

bool exchange_owes_client(const struct exchange *exchange)
{
    const struct request *request;
    TAILQ_FOREACH(request, &exchange->pending[SIDE_CLIENT].in_flight, link)
    if (!(request->method->traits & METHOD_STAYS_OPEN))
        return true;
    return false;
}
