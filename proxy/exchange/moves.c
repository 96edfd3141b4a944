#include "proxy/exchange/moves.h"

#include "common/clock.h"
#include "proxy/exchange/reply.h"

int64_t move_stop(struct exchange *exchange, struct passage *passage, enum action action,
                  enum reason reason)
{
    passage->action = action;
    passage->reason = reason;
    return exchange->sink.record(exchange->sink.context, passage);
}

/* Write-ahead: what is not in the trace is not sent. */
int64_t move_forward(struct exchange *exchange, struct passage *passage, struct rewrite *rewrite)
{
    passage->sent = rewrite_apply(rewrite, passage->bytes);
    int64_t seq = move_stop(exchange, passage,
                            rewrite->reason ? ACTION_REWRITTEN : ACTION_FORWARDED, rewrite->reason);
    if (seq != NO_SEQ)
        exchange->sink.send(exchange->sink.context, passage->to, passage->sent);
    return seq;
}

/* The client gets the proxy's own word even if the trace has failed: that is how it learns. */
int64_t move_speak(struct exchange *exchange, enum side to, int64_t request, enum reason reason,
                   const struct buffer *message)
{
    if (to == SIDE_SERVER && exchange->gone[to])
        return NO_SEQ;
    struct span bytes = buffer_span(message);
    struct passage passage = {
        .from = SIDE_PROXY,
        .to = to,
        .request = request,
        .bytes = bytes,
        /* It may quote a stranger's text, which only an escape can make unfit. */
        .embeddable = !span_contains(bytes, span_of("\\u")),
    };
    int64_t seq = move_stop(exchange, &passage, ACTION_FORWARDED, reason);
    if (seq != NO_SEQ || to == SIDE_CLIENT)
        exchange->sink.send(exchange->sink.context, to, bytes);
    return seq;
}

/* A server can earn any number of these without reading one. */
static void answer(struct exchange *exchange, enum side to, int64_t request, enum reason reason,
                   const struct buffer *message)
{
    if (to == SIDE_CLIENT || exchange->intake == INTAKE_FLOWING)
        move_speak(exchange, to, request, reason, message);
}

/* An id that is in flight stays out of the refusal, which would seem to answer its request. */
void move_deny(struct exchange *exchange, struct passage *passage, const struct json *id,
               const struct ruling *ruling)
{
    if (!message_id_is_valid(id) || pending_find_own(&exchange->pending[passage->from], id))
        id = NULL;
    AUTO(buffer_free) struct buffer refusal = { 0 };
    if (ruling->refusal == REASON_ARGUMENTS_NOT_AUTHORIZED)
        reply_bad_arguments(&refusal, json_source(id), &ruling->tool.failure);
    else
        reply_refusal(&refusal, json_source(id), ruling->method, ruling->refusal);
    int64_t seq = move_stop(exchange, passage, ACTION_DENIED, ruling->refusal);
    answer(exchange, passage->from, seq, ruling->refusal, &refusal);
}

void move_start_clock(struct exchange *exchange, enum side asker, struct request *request,
                      int64_t bound_ms, int64_t since)
{
    bounds_start(&exchange->bounds, request, bound_ms, exchange->now);
    request->started = since;
    exchange->next_deadline = clock_earlier(
        exchange->next_deadline, bounds_deadline(&exchange->bounds, asker, request, exchange->now));
}

struct request *move_ask(struct exchange *exchange, const char *method, struct span params,
                         enum reason reason)
{
    struct request *request = pending_add(&exchange->pending[SIDE_CLIENT], NULL);
    request->is_proxys = true;
    request->method = method_named(SIDE_CLIENT, span_of(method));
    AUTO(buffer_free) struct buffer message = { 0 };
    reply_own_request(&message, request_wire_id(request), method, params);
    request->seq = move_speak(exchange, SIDE_SERVER, NO_SEQ, reason, &message);
    return request;
}

void move_end(struct exchange *exchange, enum side asker, struct request *request, bool replied)
{
    bounds_stop(&exchange->bounds, request, exchange->now);
    if (request->method->traits & METHOD_ASKS_USER)
        exchange->next_deadline = exchange->now;
    if (replied)
        pending_remove(&exchange->pending[asker], request);
    else
        pending_abandon(&exchange->pending[asker], request);
}

static void tell_asker(struct exchange *exchange, enum side asker, const struct request *request,
                       enum reason reason, const struct buffer *message)
{
    if (!request->is_proxys)
        answer(exchange, asker, request->seq, reason, message);
    else if (method_lists_tools(request->method))
        pins_conclude(exchange, REASON_PIN_UNCHECKED);
}

void move_fail(struct exchange *exchange, enum side asker, struct request *request,
               enum reason reason)
{
    AUTO(buffer_free) struct buffer message = { 0 };
    reply_refusal(&message, span_of(request->own_id), request->method, reason);
    tell_asker(exchange, asker, request, reason, &message);

    enum side other = side_opposite(asker);
    if (!exchange->gone[other] && !(request->method->traits & METHOD_HANDSHAKE)) {
        message.size = 0;
        reply_cancellation(&message, request_wire_id(request), reason);
        move_speak(exchange, other, request->seq, reason, &message);
    }
    move_end(exchange, asker, request, false);
}

/* The request is abandoned, because the peer may yet send a sound reply to it. */
void move_refuse_reply(struct exchange *exchange, struct passage *passage, struct request *request,
                       enum reason reason)
{
    enum side asker = side_opposite(passage->from);
    passage->request = request->seq;
    move_stop(exchange, passage, ACTION_DROPPED, reason);
    AUTO(buffer_free) struct buffer message = { 0 };
    reply_in_place(&message, span_of(request->own_id), reason);
    tell_asker(exchange, asker, request, reason, &message);
    move_end(exchange, asker, request, false);
}
