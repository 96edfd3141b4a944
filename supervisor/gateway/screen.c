#include "supervisor/gateway/screen.h"

static enum net_reason judge_host(struct screen *screen, struct span host)
{
    if (host.size == 0)
        return NET_FINE;
    if (!destination_read(host, &screen->named))
        return NET_INVALID_REQUEST;
    screen->named.endpoint.port = screen->destination->endpoint.port;
    return routes_may_name(screen->routes, screen->destination, &screen->named) ? NET_FINE
                                                                                : NET_HOST_MISMATCH;
}

static void hold(struct screen *screen, struct span *rest, size_t size)
{
    size = size_min(size, SCREEN_HELD_MAX - screen->held.size);
    buffer_append(&screen->held, span_head(*rest, size));
    *rest = span_skip(*rest, size);
}

static void pass_held(struct screen *screen, struct buffer *out)
{
    buffer_append(out, span_skip(buffer_span(&screen->held), screen->passed));
    screen->passed = screen->held.size;
}

static void move_on(struct screen *screen, enum screen_state state, struct buffer *out)
{
    pass_held(screen, out);
    screen->held.size = screen->passed = 0;
    screen->state = state;
}

static enum net_reason await_more(const struct screen *screen)
{
    return screen->held.size < SCREEN_HELD_MAX ? NET_FINE : NET_INVALID_REQUEST;
}

static enum net_reason pass_hello(struct screen *screen, struct span *rest, struct buffer *out)
{
    hold(screen, rest, rest->size);
    struct span records = buffer_span(&screen->held);
    if (!hello_may_start(records)) {
        move_on(screen, SCREEN_OPEN, out);
        return NET_FINE;
    }
    struct span name;
    enum hello_status status = hello_read(&screen->hello, records, &name);
    if (status != HELLO_COMPLETE)
        return status == HELLO_INVALID ? NET_INVALID_REQUEST : await_more(screen);

    enum net_reason reason = judge_host(screen, name);
    if (reason == NET_FINE)
        move_on(screen, SCREEN_OPEN, out);
    return reason;
}

/*
 * A client of another protocol may send a word and wait for the answer. So a line that might be
 * a first request goes on as it comes, up to the line feed without which no server acts on it.
 */
static enum net_reason pass_unfinished_line(struct screen *screen, struct buffer *out)
{
    if (http_may_switch(&screen->http))
        pass_held(screen, out);
    return await_more(screen);
}

static enum net_reason pass_line(struct screen *screen, struct span *rest, struct buffer *out)
{
    const char *end = memchr(rest->data, '\n', rest->size);
    hold(screen, rest, end ? (size_t)(end - rest->data) + 1 : rest->size);
    struct span line = buffer_span(&screen->held);
    if (http_may_switch(&screen->http) && !http_may_start(line)) {
        move_on(screen, SCREEN_OPEN, out);
        return NET_FINE;
    }
    if (!span_ends_with(line, "\n"))
        return pass_unfinished_line(screen, out);

    struct span host;
    enum http_status status = http_read_line(&screen->http, span_head(line, line.size - 1), &host);
    enum net_reason reason =
        status == HTTP_INVALID ? NET_INVALID_REQUEST : judge_host(screen, host);
    if (reason != NET_FINE)
        return reason;
    if (status == HTTP_OTHER_PROTOCOL)
        move_on(screen, SCREEN_OPEN, out);
    else
        move_on(screen, http_may_switch(&screen->http) ? SCREEN_UNDECIDED : SCREEN_HTTP, out);
    return NET_FINE;
}

static enum net_reason pass_some(struct screen *screen, struct span *rest, struct buffer *out)
{
    size_t unread = screen->state == SCREEN_OPEN ? rest->size : screen->http.content;
    if (unread > 0) {
        struct span bytes = span_head(*rest, unread);
        buffer_append(out, bytes);
        screen->http.content -= size_min(bytes.size, screen->http.content);
        *rest = span_skip(*rest, bytes.size);
        return NET_FINE;
    }
    if (screen->state == SCREEN_UNDECIDED)
        screen->state = hello_may_start(*rest) ? SCREEN_HELLO : SCREEN_HTTP;
    return screen->state == SCREEN_HELLO ? pass_hello(screen, rest, out)
                                         : pass_line(screen, rest, out);
}

enum net_reason screen_pass(struct screen *screen, struct span bytes, struct buffer *out)
{
    enum net_reason reason = NET_FINE;
    while (bytes.size > 0 && reason == NET_FINE)
        reason = pass_some(screen, &bytes, out);
    return reason;
}

void screen_free(struct screen *screen)
{
    buffer_free(&screen->held);
    buffer_free(&screen->hello.message);
}
