/* Searching many traces for calls. */
#include "common/memory.h"
#include "tests/unit/support/folder.h"

#define HEADER SAMPLE_TRACED ",'user':'ann','workspace':{'path':'/w'},'labels':{'server':'files'}"
#define OK "'result':{}"
#define assert_has(text, part) assert_contains(text, sample_json(part))

/* The first letters of the tools that the question finds, in order. */
static void assert_finds(const char *flag, const char *other, const char *expected)
{
    static const char key[] = "\"tool\":\"";

    AUTO(buffer_free) struct buffer letters = { 0 };
    const char *at = sample_run(&calls_command, 0, "--json", test_path(""), flag, other, NULL);
    while ((at = strstr(at, key)))
        buffer_append_byte(&letters, *(at += strlen(key)));
    ck_assert_msg(span_is(buffer_span(&letters), expected), "%s %s: %s", flag, other ? other : "",
                  buffer_string(&letters));
}

static void add_call(struct trace_writer *trace, const char *tool, const char *arguments,
                     const char *effect)
{
    int64_t call = sample_call(trace, tool, arguments);
    if (effect)
        sample_add(trace, strstr(effect, "resolve") ? "net" : "syscall", "%s", effect);
    sample_reply(trace, call, OK);
}

TEST(path_matches_effects_and_arguments)
{
    const char *path;
    struct trace_writer *trace = folder_start(HEADER, &path);
    add_call(trace, "a", "{}", "'kind':'read','target':'/w/docs/a b.txt'");
    add_call(trace, "b", "{'paths':['x','docs/../docs/a b.txt']}", NULL);
    add_call(trace, "c", "{'uri':'file:///w/docs/a%20b.txt'}", NULL);
    add_call(trace, "d", "{}", "'kind':'rename','source':'/w/docs/a b.txt','target':'/w/z'");
    add_call(trace, "e", "{'path':'docs/a b.txt.bak'}", NULL);
    add_call(trace, "f", "{'query':'docs','text':'see /w/docs/a b.txt'}", NULL);
    add_call(trace, "g", "{'command':'cat /etc/x|wc'}", NULL);
    add_call(trace, "h", "{'files':{'/w/docs2':1}}", NULL);
    sample_read(trace, "/w/idle", "workspace");
    sample_close(trace);

    assert_finds("--path=/w/docs/a b.txt", NULL, "abcd");
    assert_finds("--path=a b.txt", NULL, "abcd");
    assert_finds("--path=b.txt", NULL, "");
    assert_finds("--path=/w/docs/", NULL, "abcde");
    assert_finds("--path=*.bak", "--path=/etc", "eg");
    assert_finds("--path=docs2", NULL, "h");
    assert_finds("--path=/w/docs", "--tool=b", "b");
    assert_contains(sample_run(&calls_command, 0, "--path=idle", FOLDER, NULL), "outside any call");
}

TEST(host_matches_effects_and_arguments)
{
    const char *path;
    struct trace_writer *trace = folder_start(HEADER, &path);
    add_call(trace, "a", "{}", "'kind':'resolve','target':'api.example.test'");
    add_call(trace, "b", "{'url':'https://me:pw@API.example.test./x'}", NULL);
    add_call(trace, "c", "{'url':'http://api.example.test.evil.test/api.example.test'}", NULL);
    add_call(trace, "d", "{'path':'/w/x'}", "'kind':'connect','target':'[::1]:8080'");
    sample_close(trace);

    assert_finds("--host=api.example.test", NULL, "ab");
    assert_finds("--host=api.example.test:443", NULL, "b");
    assert_finds("--host=*.test", NULL, "abc");
    assert_finds("--host=::1", "--path=x", "d");
    assert_finds("--host=::1", "--path=y", "");
}

TEST(call_goes_by_its_own_time_across_a_sleep)
{
    static const char *const days[] = { "2100-01-04", "2100-01-05", "2100-01-06" };

    struct trace_writer *traces[] = { sample_start("a.jsonl.zst", HEADER),
                                      sample_start("b.jsonl.zst", HEADER) };
    for (size_t day = 0; day < COUNT(days); day++) {
        for (size_t i = 0; i < COUNT(traces); i++) {
            sample_add(traces[i], "clock", "'time':'%sT23:%zu0:00.000Z'", days[day], i);
            add_call(traces[i], (char[]){ (char)('a' + 2 * day + i), '\0' }, "{}", NULL);
        }
    }
    sample_close(traces[0]);
    sample_close(traces[1]);

    setenv("TZ", "UTC", 1);
    assert_finds("--since=2100-01-01", NULL, "abcdef");
    assert_finds("--since=2100-01-05", "--until=2100-01-05", "cd");
    assert_finds("--until=2100-01-05 23:00", NULL, "abc");
    setenv("TZ", "EET-2", 1);
    assert_finds("--on=2100-01-05", NULL, "ab");
    assert_contains(sample_run(&calls_command, 0, test_path(""), NULL), "01-05 01:00:00 +02:00");
}

TEST(each_format_names_the_peers_as_self_reported_and_keeps_text_as_text)
{
    const char *path;
    struct trace_writer *trace = folder_start(HEADER, &path);
    sample_add(trace, "message", "'from':'client','msg':{'params':{'clientInfo':{'name':'ide'}}}");
    sample_reply(trace, sample_call(trace, "=cmd\\u001b", "{'a':1}"),
                 "'result':{'isError':true,'_meta':{'io.modelcontextprotocol/serverInfo':"
                 "{'name':'@x\\t','version':'2'}}}");
    sample_close(trace);

    const char *text = sample_run(&calls_command, 0, FOLDER, path, "--outcome=denied,error", NULL);
    assert_contains(text, "(SELF-REPORTED)");
    assert_contains(text, "ann   files   =cmd\\x1b  error");
    assert_contains(text, "ide > @x\\t");
    assert_contains(text, "1 call in 1 trace");
    assert_has(sample_run(&calls_command, 0, FOLDER, "--json", NULL),
               "'server':'files','selfReported':{'client':{'name':'ide','version':''},"
               "'server':{'name':'@x\\t','version':'2'}},'seq':2");
    text = sample_run(&calls_command, 0, FOLDER, "--format=csv", NULL);
    assert_contains(text, ",ann,,files,'=cmd\\x1b,error,,");
    assert_contains(text, ",\"{\"\"a\"\":1}\",,0,ide,\"'@x\\t 2\",");
    assert_finds("--outcome=ok", NULL, "");
    assert_contains(sample_run(&calls_command, 0, FOLDER, "--server=flies", NULL), "are: files");
    sample_run(&calls_command, 64, FOLDER, "--outcome=fine", NULL);
    sample_run(&calls_command, 64, FOLDER, "--csv", "--json", NULL);
}

TEST(lost_evidence_is_never_no_match)
{
    const char *missing = folder_add("a"), *cut = folder_add("b"), *other = folder_add("c");
    struct span bytes = folder_bytes(missing);
    unlink(missing);
    assert_contains(sample_run(&calls_command, 3, FOLDER, "--tool=x", NULL), missing);
    sample_run(&calls_command, 0, FOLDER, "--until=2001-01-01", NULL);
    test_file(missing, bytes);

    bytes = folder_bytes(cut);
    test_file(cut, folder_bytes(other));
    assert_contains(sample_run(&calls_command, 3, FOLDER, "--server=x", NULL), cut);
    test_file(cut, bytes);

    const char *text = sample_run(&calls_command, 0, FOLDER, "--until=2001-01-01", NULL);
    assert_contains(text, "3 traces outside the period by the ledger's word");
    text = sample_run(&calls_command, 0, FOLDER, "--until=2001-01-01", "--read-all", NULL);
    assert_contains(text, "in 3 traces searched");
    folder_append(FOLDER_LEDGER, "junk\n");
    text = sample_run(&calls_command, 3, FOLDER, "--until=2001-01-01", NULL);
    assert_contains(text, "in 3 traces searched");
    sample_run(&calls_command, 3, test_file("junk.jsonl.zst", span_of("junk")), NULL);
}

TEST(what_could_hide_a_match_is_said)
{
    const char *path;
    struct trace_writer *trace = folder_start("'evidence':[]", &path);
    int64_t call = sample_call(trace, "a", "{}");
    sample_add(trace, "gap", "'lost':1");
    sample_add(trace, "syscall", "'kind':'read','target':'[masked:x]','masked':[{}]");
    sample_reply(trace, call, OK);
    trace_abandon(trace);

    const char *text = sample_run(&calls_command, 0, FOLDER, "--path=x", NULL);
    static const char *const parts[] = { "never closed", "without a tracer", "lost effects",
                                         "masked text" };
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_contains(text, parts[i]);
}

TEST(many_traces_come_out_whole_and_in_order)
{
    char expected[21] = "";
    for (size_t i = 0; i + 1 < sizeof(expected); i++) {
        expected[i] = (char)('a' + i);
        AUTO_FREE char *name = string_format("%03zu-%zu.jsonl.zst", test_random(1000), i);
        struct trace_writer *trace = sample_start(name, HEADER);
        sample_add(trace, "clock", "'time':'2100-01-%02zuT00:00:00.000Z'", i + 1);
        add_call(trace, expected + i, "{}", NULL);
        sample_close(trace);
    }
    assert_finds("--tool=*", NULL, expected);
}
