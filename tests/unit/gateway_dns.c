/* The stub resolver's questions and replies. */
#include "supervisor/gateway/dns.h"
#include "tests/unit/gateway_sample.h"

#define HEAD "\x12\x34\1\0\0\1\0\0\0\0\0\0"
#define NAME "\3aPi\4test\0"
#define A "\0\1\0\1"
#define AAAA "\0\x1c\0\1"

static void assert_reply(struct span message, enum dns_code code, struct span expected)
{
    struct dns_query query;
    struct in6_addr address = address_from_ipv4(0x7F4D0001);
    AUTO(buffer_free) struct buffer reply = { 0 };
    ck_assert(dns_read(message, &query));
    dns_reply(&query, code, code == DNS_NO_ERROR ? &address : NULL, &reply);
    ck_assert(span_equals(buffer_span(&reply), expected));
}

TEST(reply_echoes_the_question_and_answers_only_for_a)
{
    assert_reply(
        BYTES(HEAD NAME A "more"), DNS_NO_ERROR,
        BYTES("\x12\x34\x85\x80\0\1\0\1\0\0\0\0" NAME A "\xc0\x0c" A "\0\0\0\0\0\4\x7f\x4d\0\1"));
    assert_reply(BYTES(HEAD NAME AAAA), DNS_NO_ERROR,
                 BYTES("\x12\x34\x85\x80\0\1\0\0\0\0\0\0" NAME AAAA));
    assert_reply(BYTES(HEAD NAME A), DNS_NO_SUCH_NAME,
                 BYTES("\x12\x34\x85\x83\0\1\0\0\0\0\0\0" NAME A));
}

TEST(odd_name_is_kept_for_the_record_but_is_no_host_name)
{
    struct dns_query query;
    ck_assert(dns_read(BYTES(HEAD NAME A), &query) && query.is_host_name);
    ck_assert_str_eq(query.name, "api.test");
    ck_assert(dns_read(BYTES(HEAD "\10api.test\0" A), &query) && !query.is_host_name);
    ck_assert(dns_read(BYTES(HEAD "\3a\0b\4test\0" A), &query) && !query.is_host_name);
    ck_assert(span_equals((struct span){ query.name, query.name_size }, BYTES("a\0b.test")));
}

TEST(cut_or_compressed_question_cannot_be_read)
{
    struct dns_query query;
    struct span whole = BYTES(HEAD NAME A);
    for (size_t size = 0; size < whole.size; size++)
        ck_assert(!dns_read(span_head(whole, size), &query) || query.question.size == 0);
    ck_assert(dns_read(BYTES(HEAD "\xc0\x0c" A), &query) && query.question.size == 0);
    ck_assert(!dns_read(BYTES("\x12\x34\x81\0\0\1\0\0\0\0\0\0" NAME A), &query));
}

TEST(name_may_have_253_bytes_and_no_more)
{
    for (size_t labels = 126; labels < 130; labels++) {
        struct dns_query query;
        AUTO(buffer_free) struct buffer message = { 0 };
        buffer_append(&message, BYTES(HEAD));
        for (size_t i = 0; i < labels; i++)
            buffer_append(&message, BYTES("\1x"));
        buffer_append(&message, BYTES("\0" A));
        ck_assert(dns_read(buffer_span(&message), &query));
        ck_assert((query.question.size > 0) == (2 * labels - 1 <= 253));
    }
}

TEST(damaged_query_stays_within_bounds)
{
    for (int round = 0; round < 20000; round++) {
        char message[] = HEAD NAME A;
        for (int i = 0; i < 3; i++)
            message[test_random(sizeof(message))] = (char)test_random(256);
        struct dns_query query;
        AUTO(buffer_free) struct buffer reply = { 0 };
        if (dns_read(BYTES(message), &query))
            dns_reply(&query, DNS_NO_SUCH_NAME, NULL, &reply);
        if (reply.size >= sizeof(message) || query.name_size >= HOST_NAME_SIZE)
            ck_abort_msg("round %d", round);
    }
}
