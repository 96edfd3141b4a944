/* Which addresses are public, and how a destination is spelled. */
#include "common/address.h"
#include "common/memory.h"
#include "tests/unit/support/test.h"

static struct in6_addr address(const char *text)
{
    struct in6_addr read;
    ck_assert_msg(host_address_read(span_of(text), &read), "%s", text);
    return read;
}

static void assert_all(const char *texts, bool is_public)
{
    for (struct span text, rest = span_of(texts); span_split(&rest, ' ', &text);) {
        AUTO_FREE char *copy = span_copy(text);
        struct in6_addr each = address(copy);
        ck_assert_msg(address_is_public(&each) == is_public, "%s", copy);
    }
}

TEST(special_ipv4_ranges_are_not_public_from_first_to_last)
{
    assert_all("0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 "
               "127.0.0.0 127.255.255.255 168.63.129.16 169.254.0.0 169.254.255.255 172.16.0.0 "
               "172.31.255.255 192.0.0.0 192.0.0.255 192.0.2.1 192.88.99.1 192.168.0.0 "
               "192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.0 "
               "239.255.255.255 240.0.0.0 255.255.255.255",
               false);
}

TEST(neighbours_of_special_ranges_are_public)
{
    assert_all("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
               "128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 "
               "192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 2000:: "
               "2001:200:: 2001:db7:ffff::1 2001:db9:: 2620:4f:8000::1 3fff:1000::",
               true);
}

TEST(special_ipv6_ranges_are_not_public)
{
    assert_all(":: ::1 100::1 1fff:ffff::1 2001::1 2001:1ff:ffff::1 2001:db8::1 3fff::1 "
               "3fff:fff::1 4000:: 5f00::1 fc00:: fd00:ec2::254 fe80::1 fec0::1 ff02::1 ff0e::1",
               false);
}

TEST(ipv4_inside_ipv6_is_judged_as_itself)
{
    static const char *const spellings[][2] = {
        { "::ffff:", "" },
        { "64:ff9b::", "" },
        { "2002:", "::1" },
        { "2620:4f:8000:0:0:5efe:", "" },
        { "2620:4f:8000:0:200:5efe:", "" },
    };
    static const char *const carried[] = { "c0af:3001", "7f00:1", "a00:1", "a9fe:1", "0:0" };
    for (size_t i = 0; i < COUNT(spellings); i++) {
        for (size_t j = 0; j < COUNT(carried); j++) {
            AUTO_FREE char *text =
                string_format("%s%s%s", spellings[i][0], carried[j], spellings[i][1]);
            assert_all(text, j == 0);
        }
    }
}

TEST(obsolete_and_local_translations_are_never_public)
{
    assert_all("::192.175.48.1 ::127.0.0.1 ::ffff:0:192.175.48.1 64:ff9b:1::192.175.48.1 "
               "2001:0:c0af:3001::80ff:fffe",
               false);
}

TEST(range_holds_by_prefix_and_a_bad_one_holds_nothing)
{
    struct in6_addr inside = address("10.1.2.3");
    const char *holding[] = { "10.0.0.0/8", "10.1.2.2/31", "10.1.2.3/32", "0.0.0.0/0" };
    const char *others[] = { "10.1.2.4/30", "10.1.2.3/33", "10.1.2.3", "10.0.0.0/",
                             "/8",          "x/8",         "fc00::/7", "::/9223372036854775807" };
    for (size_t i = 0; i < COUNT(holding); i++)
        ck_assert_msg(address_within(&inside, span_of(holding[i])), "%s", holding[i]);
    for (size_t i = 0; i < COUNT(others); i++)
        ck_assert_msg(!address_within(&inside, span_of(others[i])), "%s", others[i]);
}

TEST(destination_is_read_into_one_spelling)
{
    static const char *const examples[][2] = {
        { "API.Example.test.:443", "api.example.test:443" },
        { "a.test", "a.test:0" },
        { "127.0.0.1:80", "127.0.0.1:80" },
        { "[::ffff:7f00:1]:80", "127.0.0.1:80" },
        { "[0::1]", "[::1]:0" },
        { "::1", "[::1]:0" },
    };
    const char *invalid[] = { "", ":80", "a.test:65536", "a@b.test", "[::1", "2130706433", "a b" };
    struct destination destination;
    for (size_t i = 0; i < COUNT(examples); i++) {
        ck_assert(destination_read(span_of(examples[i][0]), &destination));
        struct authority authority = destination_format(&destination);
        ck_assert_str_eq(authority.text, examples[i][1]);
    }
    for (size_t i = 0; i < COUNT(invalid); i++)
        ck_assert_msg(!destination_read(span_of(invalid[i]), &destination), "%s", invalid[i]);
}
