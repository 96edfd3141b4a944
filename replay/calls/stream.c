#include "replay/calls/stream.h"

#include "common/json/copy.h"
#include "common/json/peek.h"
#include "common/memory.h"
#include "replay/calls/masked.h"
#include "replay/calls/tidy.h"

#include <stdio.h>

/*
 * An effect is listed under every open call, so many of both would take quadratic time. Each
 * listing is therefore paid for from an allowance, which each effect tops up.
 */
#define LISTINGS_AT_START (UINT64_C(4) << 20)
#define LISTINGS_PER_EFFECT 64

/* So much of an open call's memory is kept for the next call, and holds parsed arguments. */
#define KEPT_BYTES ((size_t)256)

struct open_call {
    struct call call;
    struct open_call *next_spare;
    int64_t ns;
    uint64_t omitted_before;
    uint64_t gaps_before;
    struct buffer text; /* What the call's spans point into; empty while that is in the spool. */
    uint64_t spooled_at;
    bool running; /* The server is at work on it: not between rounds, nor after its task's end. */
    struct json arguments[KEPT_BYTES / sizeof(struct json)];
};

static bool reached_server(const struct call *call)
{
    return call->outcome != OUTCOME_DENIED;
}

/* False where it belongs in the spool. Once one effect of a list is there, the rest follow. */
static bool hold(struct call_stream *stream, struct effects *effects, struct stored_effect *stored)
{
    size_t cost = sizeof(struct stored_effect *) + (stored->holders == 0 ? stored->size : 0);
    if (effects->spool || effects->bytes + stored->size > EFFECT_LIST_BYTES_MAX
        || stream->effect_bytes + cost > EFFECT_BYTES_MAX)
        return false;
    effects->items = memory_extend(effects->items, effects->count, sizeof(struct stored_effect *));
    effects->items[effects->count++] = stored;
    effects->bytes += stored->size;
    stream->effect_bytes += cost;
    stored->holders++;
    return true;
}

/* `end` is where the spool ended before this effect, so that it is appended only once. */
static void list_effect(struct call_stream *stream, struct effects *effects,
                        struct stored_effect *stored, struct spool *spool, uint64_t end)
{
    effects->refused += !stored->effect.allowed;
    if (hold(stream, effects, stored))
        return;
    if (spool_size(spool) == end)
        spool_append(spool, (struct span){ (const char *)stored, stored->size });
    if (!effects->spool)
        effects->spool_start = end;
    effects->spool = spool;
    effects->spool_end = spool_size(spool);
}

static void release(struct call_stream *stream, struct effects *effects)
{
    for (size_t i = 0; i < effects->count; i++) {
        struct stored_effect *stored = effects->items[i];
        stream->effect_bytes -= sizeof(struct stored_effect *);
        if (--stored->holders == 0) {
            stream->effect_bytes -= stored->size;
            free(stored);
        }
    }
    free(effects->items);
    *effects = (struct effects){ 0 };
}

static void assign_effect(struct call_stream *stream, struct stored_effect *stored)
{
    stored->effect.wall = stream->wall;
    stored->effect.shared = stream->running > 1;
    stream->listings_left += LISTINGS_PER_EFFECT;
    struct spool *spool = stream->running ? &stream->call_effects : &stream->phase_effects;
    uint64_t end = spool_size(spool);
    if (stream->running == 0) {
        list_effect(stream, &stream->outside, stored, spool, end);
    } else if (stream->listings_left < stream->open.count) {
        stream->omitted++;
    } else {
        stream->listings_left -= stream->open.count;
        for (size_t i = 0; i < stream->open.count; i++) {
            struct open_call *open = docket_at(&stream->open, i);
            if (open->running)
                list_effect(stream, &open->call.effects, stored, spool, end);
        }
    }
    if (stored->holders == 0)
        free(stored);
}

void call_stream_flush(struct call_stream *stream)
{
    if (stream->listener.phase)
        stream->listener.phase(stream->listener.context, stream->phase, &stream->outside);
    release(stream, &stream->outside);
    spool_clear(&stream->phase_effects);
}

static void enter_phase(struct call_stream *stream, enum phase phase)
{
    for (; stream->phase < phase; stream->phase++)
        call_stream_flush(stream);
}

/* Points the call's spans, whose sizes are set, into its text. Returns their total size. */
static size_t locate_request(struct open_call *open)
{
    struct call *call = &open->call;
    struct span *parts[] = { &call->id, &call->tool, &call->arguments, &call->masked };
    size_t size = 0;
    for (size_t i = 0; i < COUNT(parts); i++) {
        parts[i]->data = span_skip(buffer_span(&open->text), size).data;
        size += parts[i]->size;
    }
    return size;
}

static void spool_request(struct call_stream *stream, struct open_call *open)
{
    open->spooled_at = spool_size(&stream->requests);
    spool_append(&stream->requests, buffer_span(&open->text));
    stream->open_bytes -= open->text.size;
    buffer_free(&open->text);
}

static void restore_request(struct call_stream *stream, struct open_call *open)
{
    if (open->text.size > 0)
        return;
    spool_read(&stream->requests, open->spooled_at, locate_request(open), &open->text);
    locate_request(open);
    stream->open_bytes += open->text.size;
}

static void set_running(struct call_stream *stream, struct open_call *open, bool running)
{
    stream->running = stream->running - open->running + running;
    open->running = running;
}

static void end_call(struct call_stream *stream, struct open_call *open)
{
    struct call *call = &open->call;
    if (reached_server(call)) {
        call->effects.omitted += stream->omitted - open->omitted_before;
        call->effects.gaps = stream->gaps - open->gaps_before;
    }
    set_running(stream, open, false);
    restore_request(stream, open);
    stream->listener.ended(stream->listener.context, call);

    docket_remove(&stream->open, call->seq);
    stream->open_bytes -= open->text.size;
    release(stream, &call->effects);
    if (open->text.capacity > KEPT_BYTES)
        buffer_free(&open->text);
    open->next_spare = stream->spare;
    stream->spare = open;
    if (stream->open.count == 0) {
        spool_clear(&stream->requests);
        spool_clear(&stream->call_effects);
    }
}

/* Gives a call with no text, whose other members are the caller's to set. */
static struct open_call *make_room(struct call_stream *stream)
{
    if (stream->open.count >= OPEN_CALLS_MAX) {
        struct open_call *oldest = docket_at(&stream->open, 0);
        oldest->call.abandoned = true;
        end_call(stream, oldest);
    }
    struct open_call *open = stream->spare ?: memory_new(1, sizeof(*open));
    stream->spare = open->next_spare;
    open->text.size = 0;
    return open;
}

static void copy_arguments(struct open_call *open, const struct json *arguments, bool is_strict)
{
    if (!arguments) {
        buffer_append_string(&open->text, "{}");
    } else if (!is_strict || !value_is_tidy(arguments)) {
        json_put_value(&(struct json_writer){ .out = &open->text }, NULL, arguments);
    } else {
        buffer_append(&open->text, json_source(arguments));
        if (json_copy_size(arguments) <= sizeof(open->arguments))
            open->call.parsed_arguments = json_copy(arguments, open->arguments);
    }
}

static void copy_request(struct open_call *open, const struct trace_record *record,
                         const struct json *message)
{
    const struct json *params = json_peek(message, "params");
    struct buffer *text = &open->text;
    json_put_value(&(struct json_writer){ .out = text }, NULL, json_peek(message, "id"));
    size_t tool_start = text->size;
    json_decode(json_peek(params, "name"), text);
    size_t tool_end = text->size;
    copy_arguments(open, json_peek(params, "arguments"), message == record->msg);

    open->call.id.size = tool_start;
    open->call.tool.size = tool_end - tool_start;
    open->call.arguments.size = text->size - tool_end;
    open->call.masked.size = json_source(record->masked).size;
    buffer_append(text, json_source(record->masked));
    locate_request(open);
}

static void copy_reason(struct call_stream *stream, struct call *call, const struct json *fields)
{
    struct span reason = json_text(json_member(fields, "reason"), &stream->scratch);
    snprintf(call->reason, sizeof(call->reason), "%.*s",
             (int)size_min(reason.size, sizeof(call->reason) - 1), reason.data);
}

static void start_call(struct call_stream *stream, const struct trace_record *record,
                       const struct json *message)
{
    struct open_call *open = make_room(stream);
    open->call = (struct call){ .index = stream->calls++,
                                .seq = record->seq,
                                .wall = stream->wall,
                                .imported = stream->imported,
                                .outcome = OUTCOME_UNANSWERED,
                                .elapsed_ns = -1 };
    open->ns = record->ns;
    open->omitted_before = stream->omitted;
    open->gaps_before = stream->gaps;
    copy_request(open, record, message);
    if (record->passed) {
        enter_phase(stream, PHASE_IDLE);
        set_running(stream, open, true);
    } else {
        open->call.outcome = OUTCOME_DENIED;
        copy_reason(stream, &open->call, record->fields);
    }

    docket_add(&stream->open, record->seq, open);
    stream->open_bytes += open->text.size;
    if (stream->listener.started)
        stream->listener.started(stream->listener.context, &open->call);

    /* No answer will follow a call that was stopped and has no id. */
    if (!reached_server(&open->call) && !json_member(message, "id"))
        end_call(stream, open);
    else if (stream->open_bytes > OPEN_CALL_BYTES_MAX)
        spool_request(stream, open);
}

static void answer_call(struct call_stream *stream, struct open_call *open,
                        const struct trace_record *record, const struct turn *turn)
{
    struct call *call = &open->call;
    if (reached_server(call) && record->from == RECORD_PROXY)
        copy_reason(stream, call, record->fields);
    if (reached_server(call))
        call->outcome = strcmp(call->reason, "timeout") == 0 ? OUTCOME_TIMEOUT : turn->outcome;

    AUTO(buffer_free) struct buffer moved = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    call->reply = turn->holder;
    call->reply_is_strict = record->msg;
    call->parsed_text = call->reply == record->msg ? record->inner : NULL;
    call->reply_masked = record->masked;
    if (call->reply_masked && turn->holder_at[0]) {
        masked_move(call->reply_masked, span_of(turn->holder_at), &moved);
        call->reply_masked = json_parse(&reader, buffer_span(&moved));
    }
    end_call(stream, open);
}

/* Returns whether the record belongs to an open call. */
static bool follow_call(struct call_stream *stream, const struct trace_record *record,
                        const struct json *message)
{
    struct turn turn = rounds_follow(&stream->rounds, record, message);
    struct open_call *open =
        turn.kind == TURN_NONE ? NULL : docket_find(&stream->open, turn.origin);
    if (!open)
        return false;

    bool is_settled = open->call.elapsed_ns >= 0;
    if ((turn.kind == TURN_SETTLES || turn.kind == TURN_ENDS) && !is_settled && !stream->imported)
        open->call.elapsed_ns = record->ns - open->ns;
    if (turn.kind == TURN_SETTLES)
        open->call.outcome = turn.outcome;
    if (turn.kind == TURN_ENDS)
        answer_call(stream, open, record, &turn);
    else if (!is_settled)
        set_running(stream, open, turn.kind != TURN_PAUSES && turn.kind != TURN_SETTLES);
    return true;
}

/* The list says that the method may be masked; one that can still be read shows that it is not. */
static bool may_hide_call(struct call_stream *stream, const struct trace_record *record,
                          const struct json *message)
{
    if (!masked_covers(record->masked, span_of("/method")) || record->from != RECORD_CLIENT
        || json_member(record->fields, "request"))
        return false;
    struct span method = json_text(json_member(message, "method"), &stream->scratch);
    return method.size == 0 || span_has(method, '[');
}

void call_stream_start(struct call_stream *stream, struct call_listener listener)
{
    *stream = (struct call_stream){ .listener = listener, .listings_left = LISTINGS_AT_START };
}

static void feed_message(struct call_stream *stream, const struct trace_record *record)
{
    const struct json *message = embedded_message(&stream->message, record);
    if (follow_call(stream, record, message))
        return;
    if (record->from == RECORD_CLIENT && json_text_is(json_peek(message, "method"), "tools/call"))
        start_call(stream, record, message);
    else if (may_hide_call(stream, record, message))
        stream->obscured++;
}

void call_stream_feed(struct call_stream *stream, const struct trace_record *record)
{
    stream->wall = record->wall;
    if (record->seq == 0)
        stream->imported = json_member(record->fields, "imported");
    struct stored_effect *effect;
    if (record->kind == RECORD_MESSAGE) {
        feed_message(stream, record);
    } else if ((effect = effect_read(record))) {
        assign_effect(stream, effect);
    } else if (record->kind == RECORD_GAP) {
        stream->gaps++;
        stream->outside.gaps += stream->running == 0;
    } else if (record->kind == RECORD_PHASE
               && json_text_is(json_member(record->fields, "phase"), "shutdown")) {
        enter_phase(stream, PHASE_SHUTDOWN);
    }
}

void call_stream_finish(struct call_stream *stream)
{
    while (stream->open.count > 0)
        end_call(stream, docket_at(&stream->open, 0));
    for (struct open_call *spare; (spare = stream->spare); free(spare)) {
        stream->spare = spare->next_spare;
        buffer_free(&spare->text);
    }
    docket_free(&stream->open);
    enter_phase(stream, PHASE_OVER);
    rounds_free(&stream->rounds);
    embedded_free(&stream->message);
    buffer_free(&stream->scratch);
}
