/*
 * A client may call a pinned tool without listing first. Then the proxy lists for itself, and holds
 * that call and the client's later ones meanwhile, so that they keep their order.
 */
#include "proxy/exchange/moves.h"

#include "common/trace/format.h"

#define PAGES_MAX ((size_t)1000)
#define HELD_BYTES_MAX (64 * MIB)

struct held_head {
    int64_t since;
    size_t size;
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

bool pins_hold(struct exchange *exchange, struct span line)
{
    struct buffer *held = &exchange->check.held;
    if (held->size > HELD_BYTES_MAX)
        return false;
    struct held_head head = { exchange->now, line.size };
    buffer_append(held, (struct span){ (const char *)&head, sizeof(head) });
    buffer_append(held, line);
    return true;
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
    struct held_head head;
    for (struct span rest = buffer_span(&check->held); rest.size > 0;
         rest = span_skip(rest, head.size)) {
        memcpy(&head, rest.data, sizeof(head));
        rest = span_skip(rest, sizeof(head));
        struct line line = { .bytes = span_head(rest, head.size), .size = head.size };
        exchange_route(exchange, SIDE_CLIENT, &line, head.since);
    }
    buffer_clear(&check->held);
    check->stage = CHECK_IDLE;
    if (check->list_changed)
        tools_note_list_changed(&exchange->gate.tools);
    check->list_changed = false;
}
