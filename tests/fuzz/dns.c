/* A datagram for the sandbox's resolver: how it is read, ruled on and answered. */
#include "supervisor/gateway/dns.h"
#include "supervisor/gateway/routes.h"
#include "tests/fuzz/support/fuzz.h"

#include <ctype.h>

#define HEAD_SIZE 12
#define ANSWER_SIZE 16

/* The labels as a real resolver would take them: in lower case, each followed by a space. */
static void spell_question(struct span question, struct buffer *out)
{
    for (size_t at = 0, size; (size = (uint8_t)question.data[at]); at += size + 1) {
        for (size_t i = 1; i <= size; i++) {
            int byte = tolower((uint8_t)question.data[at + i]);
            buffer_append_byte(out, (char)(byte == ' ' ? '?' : byte));
        }
        buffer_append_byte(out, ' ');
    }
}

static bool rule_on(const struct dns_query *query, struct in6_addr *address)
{
    AUTO(list_free) struct list hosts = { 0 };
    AUTO(routes_free) struct routes routes = { 0 };
    struct error err;
    list_add(&hosts, "api.test:443");
    list_add(&hosts, "*.cdn.test:443");
    REQUIRE(routes_load(&routes, &hosts, &err), err.message);
    if (!query->is_host_name || !routes_know(&routes, query->name))
        return false;

    AUTO(buffer_free) struct buffer spelled = { 0 };
    spell_question(query->question, &spelled);
    struct span name = buffer_span(&spelled);
    REQUIRE(span_is(name, "api test ") || span_is(name, "localhost ")
                || span_ends_with(name, " cdn test "),
            "only allowed names resolve");
    REQUIRE(routes_stand_in(&routes, query->name, address), "the name gets an address");
    struct destination meant = routes_destination(&routes, &(struct endpoint){ *address, 443 });
    REQUIRE(address_is_loopback(address), "it is on loopback");
    REQUIRE(span_is(name, "localhost ") || strcmp(meant.name, query->name) == 0,
            "it leads back to the name");
    return true;
}

void fuzz_one(struct span input)
{
    struct dns_query query, echo;
    if (!dns_read(input, &query))
        return;
    REQUIRE(query.name_size < sizeof(query.name), "the name fits");
    struct in6_addr address;
    bool known = query.question.size > 0 && rule_on(&query, &address);

    AUTO(buffer_free) struct buffer out = { 0 };
    dns_reply(&query, known ? DNS_NO_ERROR : DNS_NO_SUCH_NAME, known ? &address : NULL, &out);
    struct span reply = buffer_span(&out);
    size_t answer = known && query.type == DNS_TYPE_A ? ANSWER_SIZE : 0;
    REQUIRE(span_equals(span_head(reply, 2), span_head(input, 2)), "the reply has the query's id");
    REQUIRE(reply.size == HEAD_SIZE + query.question.size + answer
                && reply.size - answer <= input.size
                && memcmp(reply.data + HEAD_SIZE, input.data + HEAD_SIZE, query.question.size) == 0,
            "it holds the question, and at most one answer");
    REQUIRE(!dns_read(reply, &echo), "a reply earns no reply");
}
