/* Finding and masking secrets, however they are spelled. */
#include "common/json/writer.h"
#include "common/mask/secrets.h"
#include "common/memory.h"
#include "proxy/record/privacy.h"
#include "tests/unit/support/sample.h"

#include <ctype.h>
#include <sodium.h>

#define SECRET "s3cr3t-value"

static const char *masked(const char *secret, const char *record)
{
    AUTO(secrets_free) struct secrets secrets = { 0 };
    AUTO(masker_free) struct masker masker = secrets_masker(&secrets);
    AUTO(buffer_free) struct buffer text = { 0 };
    secrets_add(&secrets, "T", span_of(secret));
    buffer_append_string(&text, sample_json(record));
    ck_assert(mask_record(&masker, &text));
    return sample_json(buffer_string(&text));
}

#define assert_masks(secret, record, expected)                                                     \
    ck_assert_str_eq(masked(secret, record), sample_json(expected))

TEST(a_record_without_the_secret_keeps_its_bytes)
{
    assert_masks(SECRET, "{'seq':1,'msg':{ 'n' : 1.10 , 's':'\\u0073[masked:T]'}}",
                 "{'seq':1,'msg':{ 'n' : 1.10 , 's':'\\u0073[masked:T]'}}");
}

TEST(each_masked_place_is_listed)
{
    assert_masks(SECRET, "{'seq':1,'msg':{'a/b':[0, 'x " SECRET " y'],'n':1.10},'z':2}",
                 "{'seq':1,'msg':{'a/b':[0, 'x [masked:T] y'],'n':1.10},'z':2,"
                 "'masked':[{'name':'T','field':'msg','at':'/a~1b/1'}]}");
    assert_masks("12345678", "{'seq':12345678,'msg':{'pin':12345678}}",
                 "{'seq':12345678,'msg':{'pin':'[masked:T]'},"
                 "'masked':[{'name':'T','field':'msg','at':'/pin'}]}");
}

TEST(a_secret_in_hex_is_found_in_a_field_in_base64)
{
    assert_masks(
        SECRET, "{'textBase64':'NzMzMzYzNzIzMzc0MmQ3NjYxNmM3NTY1'}",
        "{'textBase64':'W21hc2tlZDpUXQ==','masked':[{'name':'T','field':'text','at':''}]}");
}

TEST(a_secret_that_is_a_word_of_the_format_leaves_the_format_alone)
{
    assert_masks("forwarded", "{'action':'forwarded','text':'forwarded'}",
                 "{'action':'forwarded','text':'[masked:T]',"
                 "'masked':[{'name':'T','field':'text','at':''}]}");
}

TEST(a_secret_key_appears_in_no_pointer_and_breaks_no_record)
{
    const char *record = masked(SECRET, "{'msg':{'" SECRET "':{'v':'" SECRET "'},'[masked:T]':1}}");
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    ck_assert_ptr_nonnull(json_member(json_parse(&reader, span_of(record)), "msgBase64"));
    ck_assert_ptr_null(strstr(record, "s3cr3t"));
}

static void escape_for_url(struct span text, struct buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte == ' ' && test_random(2))
            buffer_append_byte(out, '+');
        else
            buffer_format(out, isalnum(byte) ? "%c" : test_random(2) ? "%%%02x" : "%%%02X", byte);
    }
}

static void escape_for_json(struct span text, struct buffer *out)
{
    AUTO(buffer_free) struct buffer quoted = { 0 };
    json_put_text(&(struct json_writer){ .out = &quoted }, NULL, text);
    buffer_append(out, span_skip(span_head(buffer_span(&quoted), quoted.size - 1), 1));
}

static void put_in_base64(struct span text, struct buffer *out)
{
    AUTO_FREE char *whole =
        string_format("%.*s%.*s!", (int)test_random(3), "::", (int)text.size, text.data);
    char digits[512];
    sodium_bin2base64(digits, sizeof(digits), (unsigned char *)whole, strlen(whole),
                      test_random(2) ? sodium_base64_VARIANT_ORIGINAL
                                     : sodium_base64_VARIANT_URLSAFE);
    for (size_t i = 0; digits[i]; i++)
        buffer_format(out, i % 20 == 19 ? "%c\n" : "%c", digits[i]);
}

static void encode_somehow(struct buffer *text)
{
    void (*escape)(struct span, struct buffer *) =
        test_random(2) ? escape_for_url : escape_for_json;
    bool in_base64 = test_random(3) == 0;
    bool has_space = span_has(buffer_span(text), ' ');
    for (size_t levels = test_random(escape == escape_for_url && has_space ? 2 : 3);
         in_base64 || levels-- > 0; in_base64 = false) {
        struct buffer next = { 0 };
        (in_base64 ? put_in_base64 : escape)(buffer_span(text), &next);
        buffer_free(text);
        *text = next;
    }
}

/* Whichever way it is encoded, and wherever a stream is cut, it is found whole. */
TEST(a_random_secret_is_found_in_every_encoding)
{
    static const char *const pieces[] = { "a",  "Z", "7", "2", "5",  "n", "u", "%", "\\",
                                          "\"", "/", "+", " ", "\n", "é", "😀", "=", "-" };
    for (int round = 0; round < 5000; round++) {
        AUTO(buffer_free) struct buffer secret = { 0 };
        for (size_t size = SECRET_SIZE_MIN + test_random(20); secret.size < size;)
            buffer_append_string(&secret, pieces[test_random(COUNT(pieces))]);
        AUTO(secrets_free) struct secrets secrets = { 0 };
        secrets_add(&secrets, "T", buffer_span(&secret));
        AUTO(buffer_free) struct buffer encoded = { 0 };
        buffer_append(&encoded, buffer_span(&secret));
        encode_somehow(&encoded);

        AUTO_FREE char *text = string_format("<%s>", buffer_string(&encoded));
        struct mask_hit hit;
        ck_assert_msg(secrets_find(&secrets, span_of(text), 0, &hit), "%s in %s",
                      buffer_string(&secret), text);
        size_t cut = hit.start + 1 + test_random(hit.size / 2);
        ck_assert_msg(secrets_settled(&secrets, span_head(span_of(text), cut)) <= hit.start,
                      "%s in %.*s", secret.data, (int)cut, text);
    }
}

TEST(pythons_escapes_and_a_cut_secret_are_found)
{
    assert_contains(masked("pä😀ssword", "{'text':'p\\\\u00e4\\\\ud83d\\\\ude00ssword'}"),
                    "\"[masked:T]\"");
    assert_contains(masked("0123456789abcdefghijklmn", "{'text':'x 0123456789abcdefgh'}"),
                    "\"x [masked:T]\"");
    ck_assert_ptr_null(strstr(masked("0123456789abcdefghijklmn", "{'text':'0123'}"), "masked"));
}

static bool is_found(const char *secret, struct span text)
{
    AUTO(secrets_free) struct secrets secrets = { 0 };
    secrets_add(&secrets, "T", span_of(secret));
    struct mask_hit hit;
    return secrets_find(&secrets, text, 0, &hit);
}

static struct span repeat(struct buffer *out, const char *piece, size_t times)
{
    while (times-- > 0)
        buffer_append_string(out, piece);
    return buffer_span(out);
}

TEST(a_secret_is_found_in_a_host_name_and_in_encoded_json)
{
    ck_assert(is_found("Dummy-VALUE", span_of("dummy-value.test")));
    ck_assert(is_found("dummy\"value", span_of("%22dummy%5C%22value%22")));
    ck_assert(is_found("dummy\"value", span_of("ImR1bW15XCJ2YWx1ZSI=")));
    ck_assert(is_found("0123456789abcdefgh/j", span_of("0123456789abcdefgh%2")));
}

TEST(a_secret_is_found_in_hex_in_base32_and_across_labels)
{
    static const char *const forms[] = {
        "7333637233742d76616c7565",  "733363723.3742D76616C7565", "OMZWG4RTOQWXMYLMOVSQ",
        "mfrgg4ztm.nzdg5bnozqwy5lf", "cznjcjn0l.xzhbhvl",         "s3cr3.t-value",
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        AUTO_FREE char *record = string_format("{'target':'%s.test'}", forms[i]);
        assert_contains(masked(SECRET, record), "[masked:T]");
    }
    assert_masks(SECRET, "{'target':'7333637233742d76616c7566'}",
                 "{'target':'7333637233742d76616c7566'}");
}

TEST(a_long_run_of_escapes_needs_no_stack)
{
    AUTO(buffer_free) struct buffer secret = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    repeat(&secret, "é%\\", 30000);
    ck_assert(is_found(buffer_string(&secret), repeat(&text, "%C3%A9%25%5C", 30000)));
    text.size = 0;
    buffer_append_string(&text, "w6kl");
    ck_assert(!is_found(buffer_string(&secret), repeat(&text, "\\n", 200000)));
}

TEST(a_whole_line_of_prose_is_settled)
{
    AUTO(secrets_free) struct secrets secrets = { 0 };
    secrets_add(&secrets, "T", span_of(SECRET)); /* In base64 it starts with c. */
    ck_assert_uint_eq(secrets_settled(&secrets, span_of("in sync\n")), 8);
    ck_assert_uint_eq(secrets_settled(&secrets, span_of("AAAAAAAAAAAAAAAAAAAc\n")), 19);
}

TEST(names_that_look_secret_are_told_from_those_that_do_not)
{
    static const char *const secret[] = { "GITHUB_TOKEN", "apiKey", "PGPASSWORD", "CLIENT_SECRET",
                                          "DB_PASS",      "GH_PAT", "API_KEY_2",  "BASIC_AUTH" };
    static const char *const plain[] = { "KEYBOARD", "MAX_TOKENS", "PATH", "AUTHOR", "AUTH_URL" };
    for (size_t i = 0; i < COUNT(secret); i++)
        ck_assert_msg(privacy_looks_secret(span_of(secret[i])), "%s", secret[i]);
    for (size_t i = 0; i < COUNT(plain); i++)
        ck_assert_msg(!privacy_looks_secret(span_of(plain[i])), "%s", plain[i]);
}

TEST(tokens_in_a_command_are_told_from_its_other_words)
{
    static const char *const cases[][3] = {
        { "", "--api-key=dummy-01", "dummy-01" },
        { "--access-token", "dummy-01==", "dummy-01==" },
        { "--token", "abcdefghijklmnopqrstuvwx", "abcdefghijklmnopqrstuvwx" },
        { "-e", "GITHUB_TOKEN=dummy-01", "dummy-01" },
        { "--header", "X-Api-Key: dummy-01", "dummy-01" },
        { "", "{\"Authorization\":\"Bearer dummy-01\"}", "dummy-01" },
        { "--sort-key", "created_at", "" },
        { "--max-tokens", "10000000", "" },
        { "--key-file", "/proc/1/stat", "" },
        { "--token-url", "https://a1.test/", "" },
        { "--no-token", "--port=8080", "" },
        { "--token=dummy-01", "report-2026", "" },
        { "token", "report-2026", "" },
        { "-c", "TOKEN=1 ./run --all", "" },
        { "--token", "${input:token1}", "" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_span_is(privacy_find_token(cases[i][0], cases[i][1]), cases[i][2]);
}
