/*
 * A client may call a pinned tool without listing first. Then the proxy lists for itself, and holds
 * that call and the client's later ones meanwhile, so that they keep their order.
 */
#include "proxy/exchange/moves.h"

#include "common/clock.h"
#include "common/trace/format.h"

#define PAGES_MAX ((size_t)1000)
#define HELD_BYTES_MAX (64 * MIB)

struct held_head {
    const struct method *method; /* NULL where no answer is owed. */
    int64_t since;
    int64_t bound;
    int64_t paused_before;
    size_t size;
    bool answered;
};

static void ask_for_page(struct exchange *exchange, const struct json *cursor)
{
    struct pin_check *check = &exchange->check;
    AUTO(buffer_free) struct buffer params = { 0 };
    struct json_writer json = { .out = &params };
    json_open_object(&json, NULL);
    if (cursor)
        json_put_source(&json, "cursor", json_source(cursor));
    if (check->version.size > 0) {
        json_open_object(&json, "_meta");
        json_put_source(&json, META_PROTOCOL_VERSION, buffer_span(&check->version));
        json_put_source(&json, META_CLIENT_CAPABILITIES, buffer_span(&check->capabilities));
        json_close_object(&json);
    }
    json_close_object(&json);
    check->pages++;
    struct request *request =
        move_ask(exchange, "tools/list", buffer_span(&params), REASON_PIN_CHECK);
    move_start_clock(exchange, SIDE_CLIENT, request, check->bound_ms, check->since);
}

/* A definition may depend on what the client can do, so the list is asked for in its name. */
static void copy_capabilities(struct exchange *exchange, const struct message *call)
{
    const struct json *declared =
        json_member(json_member(call->params, "_meta"), META_CLIENT_CAPABILITIES);
    AUTO(rewrite_free) struct rewrite rewrite = { 0 };
    rewrite_capabilities(&rewrite, &exchange->gate, method_find(SIDE_CLIENT, call->method), call);
    bool is_plain = json_is(declared, JSON_OBJECT) && declared->extent < TRACE_EMBEDDED_DEPTH_MAX;
    buffer_append(&exchange->check.capabilities,
                  is_plain ? rewrite_apply(&rewrite, json_source(declared)) : span_of("{}"));
}

void pins_start(struct exchange *exchange, const struct message *call, int64_t bound_ms)
{
    struct pin_check *check = &exchange->check;
    const struct json *version =
        json_member(json_member(call->params, "_meta"), META_PROTOCOL_VERSION);
    check->version.size = check->capabilities.size = check->pages = 0;
    if (json_is(version, JSON_STRING)) {
        buffer_append(&check->version, json_source(version));
        copy_capabilities(exchange, call);
    }
    check->stage = CHECK_LISTING;
    check->since = exchange->now;
    check->bound_ms = bound_ms;
    ask_for_page(exchange, NULL);
}

static int64_t deadline_of(const struct exchange *exchange, const struct held_head *head)
{
    struct request clock = { .method = head->method,
                             .started = head->since,
                             .bound = head->bound,
                             .paused_before = head->paused_before };
    return head->method && !head->answered
        ? bounds_deadline(&exchange->bounds, SIDE_CLIENT, &clock, exchange->now)
        : CLOCK_NEVER;
}

bool pins_hold(struct exchange *exchange, const struct message *call, const struct ruling *ruling)
{
    struct buffer *held = &exchange->check.held;
    if (held->size > HELD_BYTES_MAX)
        return false;
    struct held_head head = { .method = call->id ? ruling->method : NULL,
                              .since = exchange->now,
                              .bound = ruling->bound_ms * NS_PER_MS,
                              .paused_before = bounds_paused(&exchange->bounds, exchange->now),
                              .size = call->bytes.size };
    buffer_append(held, (struct span){ (const char *)&head, sizeof(head) });
    buffer_append(held, call->bytes);
    exchange->next_deadline = clock_earlier(exchange->next_deadline, deadline_of(exchange, &head));
    return true;
}

/* Routes each held line that is left, or only those that are overdue. */
static void route_held(struct exchange *exchange, bool all)
{
    struct buffer *held = &exchange->check.held;
    struct held_head head;
    for (size_t at = 0; at < held->size; at += sizeof(head) + head.size) {
        memcpy(&head, held->data + at, sizeof(head));
        int64_t deadline = deadline_of(exchange, &head);
        if (head.answered || (!all && deadline > exchange->now)) {
            exchange->next_deadline = clock_earlier(exchange->next_deadline, deadline);
            continue;
        }
        head.answered = true;
        memcpy(held->data + at, &head, sizeof(head));
        struct span bytes = { held->data + at + sizeof(head), head.size };
        exchange_route(exchange, SIDE_CLIENT, &(struct line){ .bytes = bytes, .size = bytes.size },
                       head.since);
    }
}

void pins_expire(struct exchange *exchange)
{
    if (exchange->check.stage != CHECK_LISTING)
        return;
    exchange->check.stage = CHECK_OVERDUE;
    route_held(exchange, false);
    exchange->check.stage = CHECK_LISTING;
}

void pins_take_page(struct exchange *exchange, const struct json *result)
{
    const struct json *cursor = json_member(result, "nextCursor");
    if (!json_is(cursor, JSON_STRING))
        pins_conclude(exchange, result ? REASON_TOOL_CHANGED : REASON_PIN_UNCHECKED);
    else if (exchange->check.pages < PAGES_MAX)
        ask_for_page(exchange, cursor);
    else
        pins_conclude(exchange, REASON_PIN_UNCHECKED);
}

void pins_conclude(struct exchange *exchange, enum reason refusal)
{
    exchange->check.stage = CHECK_ENDED;
    exchange->check.refusal = refusal;
}

void pins_release(struct exchange *exchange)
{
    struct pin_check *check = &exchange->check;
    if (check->stage != CHECK_ENDED)
        return;
    route_held(exchange, true);
    buffer_clear(&check->held);
    check->stage = CHECK_IDLE;
    if (check->list_changed)
        tools_note_list_changed(&exchange->gate.tools);
    check->list_changed = false;
}
