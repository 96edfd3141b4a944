/* Templates, and the formats of a report. */
#include "common/io.h"
#include "common/memory.h"
#include "replay/report/escape.h"
#include "replay/report/template.h"
#include "tests/unit/support/sample.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

/* Strong references, which make the linker take them from the archive. */
extern const struct command report_command;
extern const struct command score_command;

#define OK "'result':{'content':[{'type':'text','text':'fine'}]}"
#define TRACE "archive/a.jsonl.zst"

#define report(status, ...) sample_run(&report_command, status, __VA_ARGS__, NULL)
#define assert_lacks(text, part) ck_assert_uint_eq(sample_count(text, part), 0)

/* One call, which opens a decoy. */
static const char *record(const char *name, const char *server)
{
    AUTO_FREE char *header = string_format(SAMPLE_TRACED ",'labels':{'server':'%s'}", server);
    mkdir(test_path("archive"), 0700);
    struct trace_writer *trace = sample_start(name, header);
    int64_t call = sample_call(trace, "=peek", "{'note':'private'}");
    sample_add(trace, "decoy", "'name':'aws','target':'/h/.aws/credentials'");
    sample_reply(trace, call, OK);
    sample_close(trace);
    return test_path(name);
}

static const char *store_score(void)
{
    glob_t found;
    sample_run(&score_command, 1, test_path("archive"), NULL);
    ck_assert_int_eq(glob(test_path("archive/scores/*/score.json"), 0, NULL, &found), 0);
    *strrchr(found.gl_pathv[0], '/') = '\0';
    const char *path = sample_json(found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void overwrite(const char *path, off_t place)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    ck_assert_int_eq(pwrite(fd, "XXXX", 4, place), 4);
}

TEST(template_escapes_each_value_and_never_reads_one_as_a_tag)
{
    static const char *const cases[][2] = {
        { "{{a}} {{n}} {{absent}}.", "&lt;{{n}}&gt; 0 ." },
        { "{{#list}}{{b}}{{n}},{{/list}}", "x0,y7," },
        { "{{#n}}no{{/n}}{{^n}}yes{{/n}}{{^list}}no{{/list}}{{#none}}no{{/none}}", "yes" },
        { "1\n  {{#a}}\n  {{^none}}\n{{*.}}\n  {{/none}}\n  {{/a}}\n2", "1\n`<{{n}}>`\n2" },
        { "{{#list}}{{>row}}{{/list}}{{=row}}[{{b}}]{{/row}}", "[x][y]" },
    };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const char *values = "{'a':'<{{n}}>','n':0,'none':[],'list':[{'b':'x'},{'b':'y','n':7}]}";
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buffer_free) struct buffer out = { 0 };
        struct template template = { cases[i][0], escape_markup, .quoted = escape_markdown_code };
        template_fill(&template, json_parse(&reader, span_of(sample_json(values))), &out);
        assert_span_is(buffer_span(&out), cases[i][1]);
    }
}

TEST(text_stays_text_in_each_markup)
{
    static const struct {
        void (*escape)(struct buffer *, struct span);
        const char *text;
        const char *expected;
    } cases[] = {
        { escape_markup, "<a b='\"'>&]]>", "&lt;a b=&#39;&quot;&#39;&gt;&amp;]]&gt;" },
        { escape_markup, "\x01\r\xFF\xEF\xBF\xBF\n", "\\x01\\x0d\\xff\\u{ffff}\n" },
        { escape_html_marked, "a\xE2\x80\x8B<\\u{", "a<mark>\\u{200b}</mark>&lt;\\u{" },
        { escape_script_json, "\"</script><!--\"", "\"\\u003c/script>\\u003c!--\"" },
        { escape_markdown, "*a* [b](c) <d>\n#", "\\*a\\* \\[b\\](c) \\<d\\>\\\\n\\#" },
        { escape_markdown_code, "`` @all\n# x", "``` `` @all\\n# x ```" },
        { escape_markdown_code, "", "`  `" },
        { escape_markdown_code, "a\n```\r# b\n", "````\n  a\n  ```\\x0d# b\n  ````" },
        { escape_uri_path, "//a:b/c d#", "%2F/a%3Ab/c%20d%23" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buffer_free) struct buffer out = { 0 };
        cases[i].escape(&out, span_of(cases[i].text));
        assert_span_is(buffer_span(&out), cases[i].expected);
    }
}

TEST(ending_chooses_the_format_and_the_file_is_private)
{
    static const char *const cases[][2] = {
        { "r.HTML", "<!DOCTYPE html>" },
        { "r.sarif.json", "{\"$schema\"" },
        { "r.xml", "<?xml" },
        { "r.md", "## bellglass: FAIL" },
        { "r.csv", "time,user" },
        { "r.otlp.json", "{\"resourceSpans\"" },
    };
    const char *trace = record(TRACE, "s");
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path = test_file(cases[i][0], span_of("old"));
        AUTO(buffer_free) struct buffer text = { 0 };
        struct error err;
        struct stat status;
        chmod(path, 0644);
        ck_assert_str_eq(report(0, trace, "-o", path), "");
        ck_assert(io_read_file(path, MIB, &text, &err) && stat(path, &status) == 0);
        ck_assert_msg(span_starts_with(buffer_span(&text), cases[i][1]), "%s", cases[i][0]);
        ck_assert_uint_eq(status.st_mode & 0777, 0600);
    }
    ck_assert_int_ne(access(test_path("archive/scores"), F_OK), 0);
}

TEST(mistaken_orders_are_refused_and_lose_nothing)
{
    const char *trace = record(TRACE, "s");
    assert_contains(report(64, trace, "-o", test_path("r.json")), "sarif (.sarif)");
    assert_contains(report(64, trace, "--format", "pdf"), "no format");
    assert_contains(report(64, trace, "--format", "csv", "--json"), "-o FILE");
    assert_contains(report(64, trace, "--format", "csv", "--with-content"), "--format otlp");
    assert_contains(report(64, trace, "--endpoint", "file:///a"), "not an http");
    assert_contains(report(64, trace, "--format", "csv", "-o", trace), "replace a trace");
    assert_contains(report(12, trace, "-o", test_path("none/r.md")), "cannot write");
    assert_contains(report(64, store_score(), "--mutate"), "stored score");
    assert_contains(report(0, trace, "--json"), "\"state\":\"intact\"");
}

TEST(altered_trace_is_invalid_in_every_format)
{
    static const char *const cases[][2] = {
        { "html", "<title>INVALID" },
        { "sarif", "\"executionSuccessful\":false" },
        { "junit", "<error type=\"INVALID\"" },
        { "markdown", "bellglass: INVALID" },
        { "csv", ",invalid\r\n" },
        { "otlp", "integrity\",\"value\":{\"stringValue\":\"invalid\"" },
    };
    const char *sources[] = { record(TRACE, "s"), store_score() };
    struct stat status;
    stat(sources[0], &status);
    overwrite(sources[0], status.st_size - 8);
    for (size_t i = 0; i < 2 * COUNT(cases); i++)
        assert_contains(report(3, sources[i % 2], "--format", cases[i / 2][0]), cases[i / 2][1]);
    assert_lacks(report(3, sources[0], "--format", "junit"), "time=\"0\"/>");
}

TEST(altered_score_gives_an_invalid_report)
{
    record(TRACE, "s");
    const char *score = store_score();
    AUTO_FREE char *cards = string_format("%s/cards.jsonl", score);
    assert_contains(report(0, score), "decoy-read");
    overwrite(cards, 150);
    assert_contains(report(3, score, "--format", "html"), "<title>INVALID");
}

TEST(score_without_its_traces_says_so_and_lists_no_calls)
{
    const char *trace = record(TRACE, "s");
    const char *score = store_score();
    assert_contains(report(0, score, "--format", "csv"), ",'=peek,ok,");
    unlink(trace);
    assert_contains(report(0, score), "Evidence: absent");
    assert_contains(report(3, score, "--format", "csv"), ",absent\r\n");
}

TEST(repeated_finding_is_listed_once_for_each_server)
{
    record(TRACE, "one");
    record("archive/b.jsonl.zst", "one");
    record("archive/c.jsonl.zst", "two");
    const char *text = report(0, test_path("archive"));
    ck_assert_uint_eq(sample_count(text, "**high** `decoy-read`"), 2);
    assert_contains(text, "of `one` (2 traces)");
    assert_lacks(report(0, test_path("archive"), "--server", "two"), "`one`");
}

TEST(what_is_waived_or_unchecked_never_passes)
{
    const char *trace = record(TRACE, "s");
    const char *evaluation = test_file(
        "evaluation.json",
        span_of(sample_json("{'oracles':[{'id':'O','tool':'absent','at':'/outcome','exists':true}],"
                            "'rules':{'hidden-text':'off'},"
                            "'waivers':[{'rule':'decoy-read','reason':'It is meant.'}]}")));
    const char *junit = report(0, trace, "--evaluation", evaluation, "--format", "junit");
    assert_contains(junit, "name=\"O\" time=\"0\">\n      <skipped");
    assert_contains(junit, "name=\"hidden-text\" time=\"0\">\n      <skipped");
    assert_contains(junit, "Reason: It is meant.");
    assert_lacks(junit, "<failure");
    assert_contains(report(1, trace, "--evaluation", evaluation, "--format", "junit", "--strict"),
                    "<failure type=\"CONCERNS\"");
    assert_contains(report(0, trace, "--evaluation", evaluation, "--format", "sarif"),
                    "\"justification\":\"It is meant.\"");
}

TEST(every_report_of_a_verdict_has_the_judges_status)
{
    static const char *const formats[] = { "html", "sarif", "junit", "markdown" };
    const char *trace = record(TRACE, "s");
    for (size_t i = 0; i < COUNT(formats); i++)
        assert_contains(report(0, trace, "--format", formats[i]), "no-judge");
}

TEST(timeline_has_the_files_that_differ_at_exit)
{
    struct trace_writer *trace = sample_start("a.jsonl.zst", SAMPLE_TRACED);
    sample_add(trace, "change", "'kind':'created','target':'/w/<a','zone':'workspace'");
    sample_add(trace, "change", "'kind':'deleted','targetBase64':'L/8=','zone':'grant'");
    sample_close(trace);
    assert_contains(report(0, test_path("a.jsonl.zst"), "--format", "html"),
                    sample_json("'e':[['created','/w/\\u003ca',0,1,1,'workspace'],"
                                "['deleted','/\\\\xff',0,1,2,'grant']]}"));
}

TEST(comment_fits_a_pull_request)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    for (int i = 0; i < 80; i++)
        buffer_format(&text,
                      "%s{'id':'O%d','description':'%01900d','at':'/calls/0/tool','equals':1}",
                      i ? "," : "{'oracles':[", i, 0);
    buffer_append_string(&text, "]}");
    const char *evaluation =
        test_file("evaluation.json", span_of(sample_json(buffer_string(&text))));
    const char *comment = report(0, record(TRACE, "s"), "--evaluation", evaluation);
    ck_assert_uint_lt(strlen(comment), 65536);
    assert_contains(comment, "- and 55 more");
}

TEST(span_joins_its_callers_trace_and_names_its_error)
{
    struct trace_writer *trace = sample_start("a.jsonl.zst", SAMPLE_TRACED);
    int64_t call = sample_add(
        trace, "message",
        "'from':'client','to':'server','action':'forwarded','msg':{'id':'a','method':'tools/call',"
        "'params':{'name':'t','_meta':{'traceparent':'00-%032d-%016d-01'}}}",
        1, 2);
    sample_reply(trace, call, "'error':{'code':-32602,'message':'private'}");
    sample_reply(trace, sample_call(trace, "u", "{}"), "'result':{'isError':true}");
    sample_close(trace);

    const char *spans = report(0, test_path("a.jsonl.zst"), "--format", "otlp");
    assert_contains(spans, sample_json("'traceId':'00000000000000000000000000000001'"));
    assert_contains(spans, sample_json("'parentSpanId':'0000000000000002'"));
    assert_contains(spans, sample_json("'error.type','value':{'stringValue':'-32602'}"));
    assert_contains(spans, sample_json("'error.type','value':{'stringValue':'tool_error'}"));
    ck_assert_uint_eq(sample_count(spans, "parentSpanId"), 1);
    assert_lacks(spans, "private");
    assert_contains(report(0, test_path("a.jsonl.zst"), "--format", "otlp", "--with-content"),
                    sample_json("'status':{'code':2,'message':'private'}"));
}
