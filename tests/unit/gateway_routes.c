/* Which names and addresses the rules give a route. */
#include "tests/unit/gateway_sample.h"

static void assert_listeners(const char *hosts, const char *expected)
{
    AUTO(routes_free) struct routes routes = sample_routes(hosts);
    AUTO(buffer_free) struct buffer text = { 0 };
    struct endpoints listeners = routes_listeners(&routes);
    for (size_t i = 0; i < listeners.count; i++)
        buffer_format(&text, "%s%s", i ? " " : "", endpoint_format(&listeners.items[i]).text);
    free(listeners.items);
    assert_span_is(buffer_span(&text), expected);
}

static void assert_route(const struct routes *routes, const char *local, const char *meant,
                         bool allowed)
{
    struct endpoint endpoint = sample_destination(local).endpoint;
    struct destination destination = routes_destination(routes, &endpoint);
    assert_span_is(span_of(destination_format(&destination).text), meant);
    ck_assert_msg(routes_allow(routes, &destination) == allowed, "%s", local);
}

static bool may_dial(const struct routes *routes, const char *text)
{
    struct endpoint endpoint = sample_destination(text).endpoint;
    return routes_may_dial(routes, &endpoint);
}

static bool may_name(const struct routes *routes, const char *destination, const char *named)
{
    struct destination hosts[] = { sample_destination(destination), sample_destination(named) };
    return routes_may_name(routes, &hosts[0], &hosts[1]);
}

TEST(listeners_take_no_more_addresses_than_the_rules_need)
{
    assert_listeners("", "127.0.0.53:53");
    assert_listeners("a.test:80 b.test:80 a.test:443 a.test:80",
                     "127.0.0.53:53 127.77.0.1:80 127.77.0.2:80 127.77.0.1:443");
    assert_listeners("localhost:1 127.0.0.1:1 [::1]:2",
                     "127.0.0.53:53 127.0.0.1:1 [::1]:1 [::1]:2");
    assert_listeners("a.test:80 localhost:80 *.b.test:80 *.c.test:53",
                     "0.0.0.0:80 0.0.0.0:53 [::1]:80");
}

TEST(stand_in_leads_to_its_name_on_allowed_ports_only)
{
    AUTO(routes_free) struct routes routes = sample_routes("a.test:80 *.b.test:443 localhost:22");
    struct in6_addr address;
    ck_assert(routes_know(&routes, "x.b.test") && routes_stand_in(&routes, "x.b.test", &address));
    ck_assert(!routes_know(&routes, "b.test") && !routes_know(&routes, "xb.test"));
    assert_route(&routes, "127.77.0.1:80", "a.test:80", true);
    assert_route(&routes, "127.77.0.1:443", "a.test:443", false);
    assert_route(&routes, "127.77.0.2:443", "x.b.test:443", true);
    assert_route(&routes, "127.77.0.3:443", "127.77.0.3:443", false);
    assert_route(&routes, "127.77.0.0:443", "127.77.0.0:443", false);
    assert_route(&routes, "127.0.0.1:443", "127.0.0.1:443", false);
    assert_route(&routes, "[::1]:22", "localhost:22", true);
    assert_route(&routes, "127.0.0.2:22", "127.0.0.2:22", false);
}

TEST(pattern_covers_whole_labels_only)
{
    AUTO(routes_free) struct routes routes = sample_routes("*.wild.test:443");
    ck_assert(routes_know(&routes, "a.wild.test"));
    ck_assert(!routes_know(&routes, "not-wild.test"));
    ck_assert(!routes_know(&routes, "a.wild.test.invalid"));
}

TEST(full_table_keeps_its_names_and_takes_no_more)
{
    AUTO(routes_free) struct routes routes = sample_routes("*.test:443");
    struct in6_addr address;
    for (int i = 0; i <= ROUTES_NAMES_MAX; i++) {
        AUTO_FREE char *name = string_format("n%d.test", i);
        ck_assert(routes_stand_in(&routes, name, &address) == (i < ROUTES_NAMES_MAX));
    }
    ck_assert(routes_stand_in(&routes, "n0.test", &address));
    assert_route(&routes, "127.77.0.1:443", "n0.test:443", true);
}

TEST(private_address_is_dialled_only_where_a_rule_names_it_and_its_port)
{
    AUTO(routes_free) struct routes routes = sample_routes("a.test:80 10.0.0.1:80 localhost:81");
    ck_assert(may_dial(&routes, "192.175.48.1:80"));
    ck_assert(may_dial(&routes, "10.0.0.1:80") && may_dial(&routes, "[::ffff:a00:1]:80"));
    ck_assert(may_dial(&routes, "127.0.0.1:81") && may_dial(&routes, "[::1]:81"));
    ck_assert(!may_dial(&routes, "10.0.0.1:81") && !may_dial(&routes, "10.0.0.2:80"));
    ck_assert(!may_dial(&routes, "127.0.0.1:80") && !may_dial(&routes, "127.0.0.2:81"));
    ck_assert(!may_dial(&routes, "0.0.0.0:81") && !may_dial(&routes, "127.77.0.1:80"));
}

TEST(request_may_name_only_the_host_of_its_connection)
{
    AUTO(routes_free)
    struct routes routes = sample_routes("a.test:80 b.test:80 c.test:81 127.0.0.1:80");
    ck_assert(may_name(&routes, "a.test:80", "A.test."));
    ck_assert(!may_name(&routes, "a.test:80", "b.test"));
    ck_assert(!may_name(&routes, "a.test:80", "127.0.0.1"));
    ck_assert(may_name(&routes, "127.0.0.1:80", "localhost"));
    ck_assert(may_name(&routes, "localhost:80", "[::1]"));
    ck_assert(may_name(&routes, "127.0.0.1:80", "b.test"));
    ck_assert(!may_name(&routes, "127.0.0.1:80", "c.test:81"));
}

TEST(address_that_the_gateway_cannot_serve_is_an_error)
{
    AUTO(list_free)
    struct list hosts =
        sample_words("0.0.0.0:80 [::]:80 127.0.0.53:53 127.77.0.1:80 [fe80::1]:80 224.0.0.1:80 x");
    for (size_t i = 0; i < hosts.count; i++) {
        AUTO(routes_free) struct routes routes = { 0 };
        struct error err = { 0 };
        ck_assert(!routes_load(&routes, &(struct list){ &hosts.items[i], 1 }, &err));
        assert_contains(err.message, hosts.items[i]);
    }
}
