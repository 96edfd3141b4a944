/* Dialling through the user's own proxy. */
#include "supervisor/gateway/upstream.h"
#include "tests/unit/gateway_sample.h"

#define PROXY "https_proxy=p.test:1 "

static void assert_choice(const char *assignments, const char *host, const char *expected)
{
    AUTO(list_free) struct list variables = sample_words(assignments);
    struct destination destination = sample_destination(host);
    struct upstream upstream;
    enum upstream_choice choice = upstream_choose(&variables, &destination, &upstream);
    if (choice == UPSTREAM_CHOSEN)
        assert_span_is(span_of(destination_format(&upstream.proxy).text), expected);
    else
        ck_assert_str_eq(choice == UPSTREAM_NONE ? "direct" : "unsupported", expected);
}

static void assert_request(const char *assignment, const char *part)
{
    AUTO(list_free) struct list variables = sample_words(assignment);
    AUTO(buffer_free) struct buffer request = { 0 };
    struct destination destination = sample_destination("a.test:443");
    struct upstream upstream;
    ck_assert(upstream_choose(&variables, &destination, &upstream) == UPSTREAM_CHOSEN);
    upstream_request(&upstream, &destination, &request);
    assert_contains(buffer_string(&request), part);
}

TEST(port_and_case_decide_which_variable_counts)
{
    assert_choice("", "a.test:443", "direct");
    assert_choice("HTTPS_PROXY=http://p.test:2/", "a.test:22", "p.test:2");
    assert_choice("HTTPS_PROXY=p.test:2 " PROXY, "a.test:443", "p.test:1");
    assert_choice("https_proxy= HTTPS_PROXY=HTTP://[::1]", "a.test:443", "[::1]:80");
    assert_choice(PROXY, "a.test:80", "direct");
    assert_choice(PROXY "HTTP_PROXY=p.test:3", "a.test:80", "p.test:3");
    assert_choice(PROXY "ALL_PROXY=p.test:4", "a.test:80", "p.test:4");
}

TEST(proxy_of_another_kind_is_not_bypassed)
{
    assert_choice("https_proxy=socks5://p.test:1", "a.test:443", "unsupported");
    assert_choice("https_proxy=https://p.test:1", "a.test:443", "unsupported");
    assert_choice("https_proxy=http://", "a.test:443", "unsupported");
}

TEST(no_proxy_and_loopback_go_direct)
{
    assert_choice(PROXY "NO_PROXY=*", "a.test:443", "direct");
    assert_choice(PROXY "no_proxy=x.test,,a.test", "b.a.test:443", "direct");
    assert_choice(PROXY "no_proxy=.a.test", "a.test:443", "direct");
    assert_choice(PROXY "no_proxy=*.a.test:443", "b.a.test:443", "direct");
    assert_choice(PROXY "no_proxy=10.0.0.0/8", "10.1.1.1:443", "direct");
    assert_choice(PROXY "no_proxy=fd00::1", "[fd00::1]:443", "direct");
    assert_choice(PROXY, "localhost:443", "direct");
    assert_choice(PROXY, "127.0.0.9:443", "direct");
    assert_choice(PROXY "no_proxy=a.test", "ba.test:443", "p.test:1");
    assert_choice(PROXY "no_proxy=a.test:444,::/0,", "a.test:443", "p.test:1");
}

TEST(credentials_are_unescaped_and_sent_as_basic)
{
    assert_request(PROXY, "CONNECT a.test:443 HTTP/1.1\r\nHost: a.test:443\r\n\r\n");
    assert_request("https_proxy=http://me:p%40ss@p.test", ": Basic bWU6cEBzcw==\r\n\r\n");
    assert_request("https_proxy=me:p@ss%@p.test", ": Basic bWU6cEBzcyU=\r\n");
    assert_request("https_proxy=me@p.test", ": Basic bWU6\r\n");
}

TEST(only_success_opens_the_tunnel)
{
    ck_assert(upstream_verdict(span_of("HTTP/1.0 200 OK\r\n\r\n")) == NET_FINE);
    ck_assert(upstream_verdict(span_of("HTTP/1.1 407 Who\r\n\r\n")) == NET_PROXY_AUTHENTICATION);
    ck_assert(upstream_verdict(span_of("HTTP/1.1 403 No\r\n\r\n")) == NET_PROXY_REFUSED);
    ck_assert(upstream_verdict(span_of("SSH-2.0 200\r\n\r\n")) == NET_PROXY_REFUSED);
}
