/* What a server sends on a connection to api.test, through the gateway's check of hosts. */
#include "supervisor/gateway/screen.h"
#include "tests/fuzz/support/fuzz.h"

#include <strings.h>

#define ALLOWED "api.test"
#define OTHER_REQUEST "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n"

static struct routes routes;
static const struct destination destination = { .name = ALLOWED, .endpoint.port = 443 };

void fuzz_prepare(void)
{
    AUTO(list_free) struct list hosts = { 0 };
    struct error err;
    list_add(&hosts, ALLOWED ":443");
    list_add(&hosts, "other.test:443");
    REQUIRE(routes_load(&routes, &hosts, &err), err.message);
}

static enum net_reason pass_in_pieces(struct span stream, size_t piece, struct buffer *out)
{
    AUTO(screen_free) struct screen screen = { .routes = &routes, .destination = &destination };
    enum net_reason reason = NET_FINE;
    for (struct span rest = stream; rest.size > 0 && !reason; rest = span_skip(rest, piece)) {
        size_t size = out->size;
        reason = screen_pass(&screen, span_head(rest, piece), out);
        if (reason != NET_FINE)
            out->size = size;
    }
    REQUIRE(span_equals(buffer_span(out), span_head(stream, out->size)), "bytes pass unchanged");

    AUTO(buffer_free) struct buffer more = { 0 };
    if (!reason && screen.http.expected && screen.http.place == HTTP_REQUEST_LINE
        && screen.http.content == 0)
        REQUIRE(screen_pass(&screen, span_of(OTHER_REQUEST), &more) != NET_FINE,
                "a later request cannot name another host");
    return reason;
}

static bool starts_in_any_case(struct span text, const char *start)
{
    return text.size >= strlen(start) && strncasecmp(text.data, start, strlen(start)) == 0;
}

static bool is_allowed(struct span host)
{
    struct span after = span_skip(host, strlen(ALLOWED));
    after = span_skip(after, span_starts_with(after, "."));
    return host.size == 0
        || (starts_in_any_case(host, ALLOWED) && (after.size == 0 || after.data[0] == ':'));
}

/* Reads the first request's fields as a simple web server would. */
static void check_request(struct span passed)
{
    struct span line;
    if (!span_starts_with(passed, "GET /") || !span_split(&passed, '\n', &line)
        || !span_ends_with(line, " HTTP/1.1\r"))
        return;
    while (span_has(passed, '\n') && span_split(&passed, '\n', &line) && span_trim(line).size > 0)
        if (starts_in_any_case(line, "host:"))
            REQUIRE(is_allowed(http_trim(span_skip(line, strlen("host:")))),
                    "no request for another host passes");
}

/* Nothing of a hello passes until all of it may. */
static void check_hello(struct span passed)
{
    if (!span_starts_with(passed, "\x16\x03"))
        return;
    struct hello hello = { 0 };
    struct span name;
    REQUIRE(hello_read(&hello, passed, &name) == HELLO_COMPLETE && is_allowed(name),
            "no hello for another host passes");
    buffer_free(&hello.message);
}

static void check_as_host(struct span text)
{
    struct destination named, again;
    if (!destination_read(text, &named))
        return;
    named.endpoint.port = 443;
    struct authority written = destination_format(&named);
    REQUIRE(destination_read(span_of(written.text), &again)
                && destination_same_host(&named, &again),
            "a host reads back");
    REQUIRE(!routes_may_name(&routes, &destination, &named) || is_allowed(text),
            "no other host goes by the allowed name");
}

void fuzz_one(struct span input)
{
    AUTO(buffer_free) struct buffer whole = { 0 };
    AUTO(buffer_free) struct buffer cut = { 0 };
    enum net_reason reason = pass_in_pieces(input, SIZE_MAX, &whole);
    REQUIRE(pass_in_pieces(input, 1 + fuzz_hash(input) % 16, &cut) == reason,
            "the ruling does not depend on how the stream is cut");
    REQUIRE(reason != NET_FINE || cut.size == whole.size, "nor does what passes");
    check_request(buffer_span(&cut));
    check_hello(buffer_span(&cut));
    check_as_host(input);
}
