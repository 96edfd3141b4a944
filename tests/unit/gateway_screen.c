/* Screening a connection's first bytes for the host that they name. */
#include "supervisor/gateway/screen.h"
#include "tests/unit/gateway_sample.h"

#define GET "GET / HTTP/1.1\r\n"
#define POST "POST / HTTP/1.1\r\nHost: a.test\r\n"
#define GOOD GET "Host: a.test\r\n\r\n"
#define BAD GET "Host: b.test\r\n\r\n"

/* Feeds a connection to a.test, `step` bytes at a time. `out` gets what the remote would. */
static enum net_reason feed(struct span bytes, size_t step, struct buffer *out)
{
    struct routes routes = { 0 };
    struct destination destination = { "a.test", { .port = 443 } };
    AUTO(screen_free) struct screen screen = { &routes, .destination = &destination };
    for (; bytes.size > 0; bytes = span_skip(bytes, step)) {
        size_t before = out->size;
        enum net_reason reason = screen_pass(&screen, span_head(bytes, step), out);
        if (reason != NET_FINE) {
            out->size = before;
            return reason;
        }
    }
    return NET_FINE;
}

/* The ruling must not depend on how the bytes arrive, and what passes must be unchanged. */
static void assert_ruling(struct span bytes, enum net_reason expected)
{
    static const size_t steps[] = { 1, 2, 3, 7, 64, SIZE_MAX };
    for (size_t i = 0; i < COUNT(steps); i++) {
        AUTO(buffer_free) struct buffer out = { 0 };
        enum net_reason reason = feed(bytes, steps[i], &out);
        ck_assert_msg(reason == expected, "%d for %.*s", reason, (int)size_min(bytes.size, 200),
                      bytes.data);
        ck_assert(span_equals(buffer_span(&out), span_head(bytes, out.size)));
        ck_assert((out.size == bytes.size) == (expected == NET_FINE));
        if (expected != NET_FINE && hello_may_start(bytes))
            ck_assert_uint_eq(out.size, 0);
    }
}

static void assert_rulings(const char *const *texts, size_t count, enum net_reason expected)
{
    for (size_t i = 0; i < count; i++)
        assert_ruling(span_of(texts[i]), expected);
}

static void append_number(struct buffer *out, size_t number)
{
    buffer_append_byte(out, (char)(number >> 8));
    buffer_append_byte(out, (char)number);
}

/* A ClientHello with one extension for each of the names, in records of `record_size`. */
static struct buffer make_hello(const char *names, size_t record_size)
{
    AUTO(buffer_free) struct buffer extensions = { 0 };
    buffer_append(&extensions, BYTES("\0\x2b\0\3\2\3\4"));
    for (struct span name, rest = span_of(names); span_split(&rest, ' ', &name);) {
        append_number(&extensions, 0);
        append_number(&extensions, name.size + 5);
        append_number(&extensions, name.size + 3);
        buffer_append_byte(&extensions, 0);
        append_number(&extensions, name.size);
        buffer_append(&extensions, name);
    }

    struct span start = BYTES("\3\3thirty-two bytes of random data.\0\0\2\x13\1\1\0");
    AUTO(buffer_free) struct buffer message = { 0 };
    buffer_append(&message, BYTES("\1\0"));
    append_number(&message, start.size + 2 + extensions.size);
    buffer_append(&message, start);
    append_number(&message, extensions.size);
    buffer_append(&message, buffer_span(&extensions));

    struct buffer records = { 0 };
    for (struct span rest = buffer_span(&message); rest.size; rest = span_skip(rest, record_size)) {
        buffer_append(&records, BYTES("\x16\3\1"));
        append_number(&records, span_head(rest, record_size).size);
        buffer_append(&records, span_head(rest, record_size));
    }
    return records;
}

static void assert_hello(const char *names, enum net_reason expected)
{
    for (size_t record_size = 1; record_size < 100; record_size += 3) {
        AUTO(buffer_free) struct buffer hello = make_hello(names, record_size);
        buffer_append(&hello, BYTES("\x17\3\3\0\5early"));
        assert_ruling(buffer_span(&hello), expected);
    }
}

TEST(hello_for_another_host_is_refused_however_it_is_cut)
{
    assert_hello("a.test", NET_FINE);
    assert_hello("A.TEST", NET_FINE);
    assert_hello("", NET_FINE);
    assert_hello("b.test", NET_HOST_MISMATCH);
    assert_hello("a.test.b.test", NET_HOST_MISMATCH);
}

TEST(hello_that_could_be_read_in_two_ways_is_refused)
{
    assert_hello("a.test b.test", NET_INVALID_REQUEST);
    assert_hello("b.test a.test", NET_INVALID_REQUEST);
    assert_hello("a.test/b.test", NET_INVALID_REQUEST);
    assert_ruling(BYTES("\x15\3\1\0\2\1\x5a"), NET_INVALID_REQUEST);
    assert_ruling(BYTES("\x16\3\1\0\0"), NET_INVALID_REQUEST);
}

TEST(hello_inside_a_tunnel_to_the_same_host_is_read_too)
{
    AUTO(buffer_free) struct buffer hello = make_hello("b.test", 100);
    AUTO(buffer_free) struct buffer stream = { 0 };
    buffer_append_string(&stream, "CONNECT a.test:443 HTTP/1.1\r\n\r\n");
    assert_ruling(buffer_span(&stream), NET_FINE);
    buffer_append(&stream, buffer_span(&hello));
    assert_ruling(buffer_span(&stream), NET_HOST_MISMATCH);
}

TEST(requests_for_the_same_host_pass_whatever_their_content)
{
    static const char *const requests[] = {
        GOOD GOOD "\r\n" GOOD,
        "GET / HTTP/1.0\n\n",
        "OPTIONS * HTTP/1.1\r\nhost:\tA.test:443 \r\n\r\n",
        "GET http://a.test/b.test HTTP/1.1\r\nX-Host: b.test\r\n\r\n",
        POST "Content-Length: 32\r\n\r\n" BAD GOOD,
        POST "Transfer-Encoding: Chunked\r\n\r\n20;x=y\r\n" BAD "\r\n0\r\nSum: 1\r\n\r\n" GOOD,
        GET "Upgrade: websocket\r\n\r\n\x81\x82maskhi",
    };
    assert_rulings(requests, COUNT(requests), NET_FINE);
}

TEST(any_request_of_a_connection_that_names_another_host_is_refused)
{
    static const char *const requests[] = {
        BAD,
        "\r\n\n" BAD,
        GOOD BAD,
        "get\t/  http/1.1\nHOST:b.test\n\n",
        GET "Host: a.test\r\nHost: b.test\r\n\r\n",
        GET "Host: 127.0.0.1\r\n\r\n",
        "GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n",
        "GET http://b.test/\r\n",
        "CONNECT b.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n",
        POST "Content-Length: 2\r\n\r\nhi" BAD,
        POST "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n" BAD,
        POST "Transfer-Encoding: chunked\r\n\r\n0\r\nHost: b.test\r\n\r\n",
        GET "Upgrade: websocket\r\n\r\n" BAD,
    };
    assert_rulings(requests, COUNT(requests), NET_HOST_MISMATCH);
}

TEST(request_that_could_be_read_in_two_ways_is_refused)
{
    static const char *const requests[] = {
        GET "Host : b.test\r\n\r\n",
        GET "Host:\r\n b.test\r\n\r\n",
        GET "X: 1\rHost: b.test\r\n\r\n",
        "GET http://a.test@b.test/ HTTP/1.1\r\n\r\n",
        "GET http:b.test HTTP/1.1\r\n\r\n",
        "GET / x HTTP/1.1\r\n\r\n",
        POST "Content-Length: 1\r\nContent-Length: 2\r\n\r\n",
        POST "Content-Length: +1\r\n\r\n",
        POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        POST "Transfer-Encoding: identity\r\n\r\n",
        POST "Transfer-Encoding: chunked\r\n\r\n10000000000000000\r\n",
        POST "Transfer-Encoding: chunked\r\n\r\n1\r\nhi\r\n",
        GOOD "junk\r\n" BAD,
    };
    assert_rulings(requests, COUNT(requests), NET_INVALID_REQUEST);
}

TEST(other_protocols_pass_without_waiting_for_more)
{
    static const char *const openings[] = {
        "ping",
        "GET key",
        "GET key\r\nHost: b.test\r\n",
        "SSH-2.0-Client\r\n",
        "\x16\1",
        "EHLO b.test\n",
        "{\"a\":",
        "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    };
    assert_rulings(openings, COUNT(openings), NET_FINE);
    assert_ruling(BYTES("\0\0\0\x08\x04\xd2\x16\x2f"), NET_FINE);
}

TEST(endless_hello_or_line_is_refused_but_other_data_has_no_bound)
{
    const struct span starts[] = { BYTES("\x16\3\1\xff\xff\1\xff"), BYTES(GET), BYTES("GET /"),
                                   BYTES("") };
    for (size_t i = 0; i < COUNT(starts); i++) {
        AUTO(buffer_free) struct buffer stream = { 0 };
        buffer_append(&stream, starts[i]);
        while (stream.size < 2 * SCREEN_HELD_MAX)
            buffer_append_byte(&stream, 'x');
        assert_ruling(buffer_span(&stream), starts[i].size ? NET_INVALID_REQUEST : NET_FINE);
    }
}

TEST(damaged_stream_gets_the_same_ruling_in_any_pieces)
{
    for (int round = 0; round < 20000; round++) {
        AUTO(buffer_free) struct buffer stream = make_hello("a.test", 1 + test_random(90));
        if (round % 2) {
            stream.size = 0;
            buffer_append_string(&stream, POST "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n" BAD);
        }
        for (int i = 0; i < 2 && stream.data; i++)
            stream.data[test_random(stream.size)] = (char)test_random(round % 3 ? 48 : 256);

        AUTO(buffer_free) struct buffer whole = { 0 };
        AUTO(buffer_free) struct buffer pieces = { 0 };
        struct span bytes = buffer_span(&stream);
        if (feed(bytes, SIZE_MAX, &whole) != feed(bytes, 1 + test_random(9), &pieces)
            || !span_equals(buffer_span(&pieces), span_head(bytes, pieces.size)))
            ck_abort_msg("round %d", round);
    }
}
