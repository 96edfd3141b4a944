/* The bounds on what a server leaves in a trace, each tried at its figure and past it. */
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/script/script.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/sample.h"

#define OK "'result':{'content':[]}"

/* A text of `size` letters, for the caller to free. */
static char *letters(size_t size)
{
    return memset(memory_new(size + 1, 1), 'q', size);
}

static const char *report_of(const char *format, const char *name)
{
    return sample_run(&report_command, 0, format, test_path(name), NULL);
}

/* One call, whose arguments take `size` bytes and end in a mark. */
static void record_arguments(const char *name, size_t size)
{
    AUTO_FREE char *filling = letters(size - strlen("{'a':'END'}"));
    AUTO_FREE char *arguments = string_format("{'a':'%sEND'}", filling);
    struct trace_writer *trace = sample_start(name, FULLY_TRACED);
    sample_reply(trace, sample_call(trace, "t", arguments), OK);
    sample_close(trace);
}

TEST(page_keeps_arguments_up_to_its_bound)
{
    record_arguments("at", 16 * KIB);
    record_arguments("past", 16 * KIB + strlen("D'}"));
    assert_contains(report_of("--format=html", "at"), "qEND");
    ck_assert_uint_eq(sample_count(report_of("--format=html", "past"), "qEND"), 0);
}

TEST(span_keeps_content_up_to_its_bound)
{
    for (size_t more = 0; more <= 1; more++) {
        const char *name = more ? "past" : "at";
        record_arguments(name, 64 * KIB + more);
        const char *spans = sample_run(&report_command, 0, "--format=otlp", "--with-content",
                                       test_path(name), NULL);
        ck_assert_uint_eq(sample_count(spans, "…"), more);
    }
}

TEST(rules_say_when_tools_are_more_than_they_keep)
{
    AUTO_FREE char *title = letters(MIB);
    for (size_t tools = 15; tools <= 17; tools += 2) {
        const char *name = tools > 16 ? "past" : "within";
        struct trace_writer *trace = sample_start(name, FULLY_TRACED);
        for (size_t i = 0; i < tools; i++) {
            int64_t request = sample_add(trace, "message",
                                         "'from':'client','to':'server','action':'forwarded',"
                                         "'msg':{'id':1,'method':'tools/list'}");
            AUTO_FREE char *list = string_format(
                "'result':{'tools':[{'name':'t%zu','inputSchema':{'title':'%s'}}]}", i, title);
            sample_reply(trace, request, list);
        }
        sample_close(trace);
        const char *score = sample_run(&score_command, tools > 16, "--json", test_path(name), NULL);
        ck_assert((sample_count(score, "more than the rules can keep") > 0) == (tools > 16));
    }
}

TEST(script_takes_requests_up_to_its_bound)
{
    struct spool empty = { 0 };
    struct error err;
    ck_assert(script_check_size(&empty, 250000, "t", &err));
    ck_assert(!script_check_size(&empty, 250001, "t", &err));
    assert_contains(err.message, "250000");
    ck_assert(script_check_size(&(struct spool){ .stored = UINT64_C(4) << 30 }, 1, "t", &err));
    ck_assert(
        !script_check_size(&(struct spool){ .stored = (UINT64_C(4) << 30) + 1 }, 1, "t", &err));
}
