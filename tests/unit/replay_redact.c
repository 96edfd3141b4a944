/* What a redacted copy loses, and what it keeps. */
#include "common/io.h"
#include "common/memory.h"
#include "common/trace/reader.h"
#include "replay/command/commands.h"
#include "replay/redact/censor.h"
#include "tests/unit/support/sample.h"

#define assert_has(text, part) assert_contains(text, sample_json(part))

static const char *apply(struct censor *censor, const char *record)
{
    static struct buffer out;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    censor_apply(censor, json_parse(&reader, span_of(sample_json(record))), &out);
    ck_assert_ptr_nonnull(json_parse(&reader, buffer_span(&out)));
    return buffer_string(&out);
}

static const char *apply_one(const char *rule, const char *record)
{
    AUTO(censor_free) struct censor censor = { 0 };
    struct error err;
    ck_assert((rule[0] == '/' ? censor_add_pointer : censor_add_pattern)(&censor, rule, &err));
    return apply(&censor, record);
}

static void assert_redacted(struct censor *censor, const char *text, const char *expected)
{
    AUTO_FREE char *record = string_format("{'text':'%s'}", text);
    AUTO_FREE char *start = string_format("{'text':'%s'", expected);
    assert_has(apply(censor, record), start);
}

/* Tokens are written in two parts, so that no scanner takes this file for a leak. */
TEST(common_shapes_go_and_their_surroundings_stay)
{
    static const char *const examples[][2] = {
        { "a -----BEGIN RSA PRIVATE"
          " KEY-----\\nx-y\\n-----END RSA PRIVATE KEY----- b",
          "a [masked:private-key] b" },
        { "-----BEGIN PRIVATE"
          " KEY-----\\ncut short",
          "[masked:private-key]" },
        { "AKIA"
          "0000000000000000.",
          "[masked:aws-key]." },
        { "ghp_"
          "000000000000000000000000000000000000",
          "[masked:github-token]" },
        { "use sk-"
          "ant-00000000000000000000 now",
          "use [masked:api-key] now" },
        { "eyJ"
          "00000000.eyJ00000000.sig",
          "[masked:jwt]" },
        { "Authorization: Basic dTpw", "Authorization: Basic [masked:authorization]" },
        { "Bearer 000000000000", "Bearer [masked:authorization]" },
        { "pg://u:p@ss@db/x", "pg://u:[masked:url-password]@db/x" },
        { "DB_PASSWORD=hunter2 next", "DB_PASSWORD=[masked:credential] next" },
        { "{\\'api_key\\': \\'a b\\'}", "{\\'api_key\\': \\'[masked:credential]\\'}" },
        { "?token=abc&x=1", "?token=[masked:credential]&x=1" },
        { "<a.b+c@example.org>", "<[masked:email]>" },
        { "4111 1111 1111 1111", "[masked:card-number]" },
        { "DE00 0000 0000 0000 0000 00", "[masked:iban]" },
        { "000-12-3456", "[masked:us-ssn]" },
        { "+1 202 555 0100, (202) 555-0100", "[masked:phone], [masked:phone]" },
        { "/home/ann/notes", "/home/[masked:user]/notes" },
    };
    static const char *const harmless[] = {
        "2026-10-07T09:10:47.070+02:00",
        "1798175542123",
        "pkg@1.2.3",
        "http://host:80/a@b",
        "/sandbox/home/.ssh",
        "task-000000000000000000000000",
        "10.0.0.1:443",
        "123e4567-e89b-12d3-a456-426614174000",
    };
    AUTO(censor_free) struct censor censor = { 0 };
    censor_add_shapes(&censor);
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_redacted(&censor, examples[i][0], examples[i][1]);
    for (size_t i = 0; i < COUNT(harmless); i++)
        assert_redacted(&censor, harmless[i], harmless[i]);
    assert_has(apply(&censor, "{'user':'u','msg':{'apiKey':[1],'progressToken':2}}"),
               "{'user':'[masked:user]','msg':{'apiKey':'[masked:credential]','progressToken':2}");
}

TEST(no_long_text_makes_a_default_pattern_give_up)
{
    static const char *const units[] = { "a",   "1",       "A",     " ",   "a.",
                                         "eyJ", "a@b.cc ", "://a:", "+1 ", "token" };
    AUTO(censor_free) struct censor censor = { 0 };
    censor_add_shapes(&censor);
    for (size_t i = 0; i < COUNT(units); i++) {
        AUTO(buffer_free) struct buffer record = { 0 };
        buffer_append_string(&record, "{'text':'");
        while (record.size < MIB)
            buffer_append_string(&record, units[i]);
        buffer_append_string(&record, "'}");
        apply(&censor, buffer_string(&record));
        ck_assert_msg(censor.given_up == 0, "a run of '%s'", units[i]);
    }
}

TEST(text_is_found_in_strings_keys_numbers_and_bytes)
{
    static const char *const examples[][2] = {
        { "{'seq':777,'msg':{'a/b':['x','\\u003777!']}}",
          "{'seq':777,'msg':{'a/b':['x','[masked:pattern-1]!']},'masked':[{'name':'pattern-1',"
          "'field':'msg','at':'/a~1b/1'}]}" },
        { "{'msg':{'n':17771}}", "{'msg':{'n':'1[masked:pattern-1]1'}" },
        { "{'textBase64':'/zc3Nw=='}",
          "{'textBase64':'/1ttYXNrZWQ6cGF0dGVybi0xXQ==','masked':[{'name':'pattern-1',"
          "'field':'text','at':''}]}" },
        { "{'msg':{'777':1,'7777':2}}", "{'msgBase64':'" },
        { "{'msg':{'o':{'777':{'x':'777'}}}}", "'at':'/o'}]}" },
        { "{'msg':{'777':'x'},'masked':[{'name':'K','field':'msg','at':'/777'}]}",
          "'masked':[{'name':'K','field':'msg','at':''}," },
        { "{'masked':[{'name':'K','field':'msg','at':'/a'}],'msg':{'a':1,'b':'777'}}",
          "'masked':[{'name':'K','field':'msg','at':'/a'},{" },
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_has(apply_one("7{3,}", examples[i][0]), examples[i][1]);
}

TEST(many_places_are_listed_as_the_whole_field)
{
    AUTO(buffer_free) struct buffer record = { 0 };
    buffer_append_string(&record, "{'msg':['x'");
    for (size_t i = 0; i < 200; i++)
        buffer_append_string(&record, ",'x'");
    buffer_append_string(&record, "]}");
    const char *text = apply_one("x", buffer_string(&record));
    ck_assert_uint_eq(sample_count(text, "field"), 65);
    assert_has(text, "'at':''}]}");
}

TEST(pointer_takes_its_value_wherever_it_lies)
{
    assert_has(apply_one("/msg/*/n", "{'msg':{'a':{'n':{'x':1}},'n':2},'sent':{'a':{'n':3}}}"),
               "{'msg':{'a':{'n':'[masked:pointer]'},'n':2},'sent':{'a':{'n':'[masked:pointer]'}}");
    assert_has(apply_one("/msg/a", "{'msgBase64':'eyJhIjoxfQ=='}"), "'W21hc2tlZDpwb2ludGVyXQ=='");
    assert_has(apply_one("/uid", "{'uid':7}"), "{'uid':'[masked:pointer]'");

    AUTO(censor_free) struct censor censor = { 0 };
    struct error err;
    ck_assert(censor_add_pattern(&censor, "ann", &err)
              && censor_add_pointer(&censor, "/msg/*/n", &err));
    assert_has(apply(&censor, "{'msg':{'ann':{'n':1}}}"), "{'n':'[masked:pointer]'}");
    static const char *const wrong[] = { "", "/", "msg/a", "/msg", "/seq", "/params/a", "/msg/~" };
    for (size_t i = 0; i < COUNT(wrong); i++)
        ck_assert_msg(!censor_add_pointer(&censor, wrong[i], &err), "%s", wrong[i]);
}

TEST(overlapping_matches_leave_nothing_of_either)
{
    AUTO(censor_free) struct censor censor = { 0 };
    struct error err;
    ck_assert(censor_add_pattern(&censor, "abc", &err)
              && censor_add_pattern(&censor, "bcde|z*", &err));
    assert_redacted(&censor, "-abcde-", "-[masked:pattern-1][masked:pattern-2]-");
}

TEST(pattern_that_gives_up_takes_the_whole_text)
{
    assert_has(
        apply_one("(a|aa)+$", "{'text':'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!'}"),
        "{'text':'[masked:pattern-1]'");
}

static const char *redact(const char *source, int status)
{
    return sample_run(&redact_command, status, "--json", source, "-o", test_path("copy"), NULL);
}

TEST(copy_of_a_live_trace_has_its_journal_and_is_not_closed)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_call(trace, "early", "{}");
    sample_add(trace, "stderr", "'text':'x'");
    assert_has(redact(test_path("t"), 0), "'closed':false");
    assert_contains(sample_run(&show_command, 0, test_path("copy"), NULL), "early");
    sample_run(&verify_command, EXIT_CUT_SHORT, test_path("copy"), NULL);
    sample_close(trace);
}

TEST(end_in_a_journal_does_not_close_the_copy)
{
    const char *end = sample_json("{'seq':1,'ns':0,'type':'end'}\n");
    struct {
        struct journal_head head;
        char ring[64];
    } journal = { .head = { JOURNAL_MAGIC, "x", .ring_offset = 96, .capacity = 64,
                            .end = strlen(end) } };
    memcpy(journal.ring, end, strlen(end) + 1);
    test_file("t.journal", (struct span){ (const char *)&journal, sizeof(journal) });
    const char *path = sample_forge(
        "t", span_of(sample_json("{'seq':0,'ns':0,'type':'header','format':1,'id':'x'}\n")));
    assert_has(sample_run(&verify_command, EXIT_CUT_SHORT, "--json", path, NULL),
               "'journalRecords':1");
    redact(path, 0);
    sample_run(&verify_command, EXIT_CUT_SHORT, test_path("copy"), NULL);
}

TEST(no_damaged_source_gives_a_whole_copy)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_call(trace, "a", "{}");
    sample_close(trace);
    AUTO(buffer_free) struct buffer file = { 0 };
    struct error err;
    ck_assert(io_read_file(test_path("t"), MIB, &file, &err));

    file.data[file.size - 1] ^= 1;
    redact(test_file("altered", buffer_span(&file)), EXIT_INVALID);
    ck_assert_int_lt(access(test_path("copy"), F_OK), 0);
    redact(test_file("cut", span_head(buffer_span(&file), file.size - 1)), 0);
    sample_run(&verify_command, EXIT_CUT_SHORT, test_path("copy"), NULL);
}
