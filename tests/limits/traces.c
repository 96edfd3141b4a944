/* The limits that need large traces, or many, each at its figure and with one `more`. */
#include "common/io.h"
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/gaps/gaps.h"
#include "replay/mutate/answers.h"
#include "replay/report/entries.h"
#include "replay/report/formats.h"
#include "replay/score/score.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/rehearsal.h"
#include "tests/unit/support/repeat.h"

#include <inttypes.h>

#define ONE_STEP "'plan':[{'stepId':'s','tool':'t'}]"
#define OK "'result':{'content':[]}"

/* Only the last call's answer is `last`. */
static const char *record_calls(const char *name, size_t count, const char *last)
{
    unlink(test_path(name));
    struct trace_writer *trace = sample_start(name, FULLY_TRACED ",'labels':{'caller':'script'}");
    for (size_t i = 1; i <= count; i++)
        sample_reply(trace, sample_call(trace, "t", "{}"), i < count ? OK : last);
    sample_close(trace);
    return test_path(name);
}

TEST(baseline_counts_the_calls_that_it_leaves_out)
{
    const char *evaluation = marking_write("{}");
    for (size_t more = 0; more <= 1; more++) {
        const char *before =
            record_calls("a", 10000 + more, "'result':{'structuredContent':{'n':1}}");
        const char *after =
            record_calls("b", 10000 + more, "'result':{'structuredContent':{'n':2}}");
        sample_run(&accept_command, EXIT_DONE, before, "--evaluation", evaluation, NULL);
        const struct json *score = parsed(sample_run(&score_command, EXIT_DONE, after, "--json",
                                                     "--baseline", test_path("baseline"), NULL));
        ck_assert_uint_eq(figure_at(score, "/baseline/movedCount"), !more);
        ck_assert_uint_eq(figure_at(score, "/baseline/callsNotCompared"), more);
    }
}

TEST(status_asks_for_names_past_a_thousand_servers)
{
    clearenv();
    setenv("HOME", test_path("home"), 1);
    test_file("traces/other", span_of(""));
    for (size_t count = 1; count <= 1001; count++) {
        AUTO_FREE char *name = string_format("traces/%zu.jsonl.zst", count);
        AUTO_FREE char *header = string_format("'labels':{'server':'s%zu'}", count);
        sample_close(sample_start(name, header));
        if (count < 1000)
            continue;
        const char *said = sample_run(&status_command, EXIT_DONE, "--json", "--trace-dir",
                                      test_path("traces"), NULL);
        ck_assert_uint_eq(sample_count(said, "\"runs\":1"), 1000);
        ck_assert_uint_eq(sample_count(said, "name those that you want"), count - 1000);
    }
    assert_contains(
        sample_run(&status_command, EXIT_DONE, "--trace-dir", test_path("traces"), "s1001", NULL),
        "s1001");
}

TEST(learned_list_stops_where_a_policy_would_not_load)
{
    for (size_t more = 0; more <= 1; more++) {
        const char *name = more ? "past" : "at";
        struct trace_writer *trace = sample_start(name, FULLY_TRACED ",'policy':{'tools':['*']}");
        for (size_t i = 0; i < 4096 + more; i++) {
            AUTO_FREE char *tool = string_format("tool-%zu", i);
            sample_reply(trace, sample_call(trace, tool, "{}"), OK);
        }
        sample_close(trace);
        const char *said = sample_run(&policy_command, EXIT_DONE, "learn", test_path(name), NULL);
        ck_assert_uint_eq(sample_count(said, "\"tool-"), 4096);
        ck_assert_uint_eq(sample_count(said, "// A list stops at 4096 items"), more);
    }
}

/* Lists `pages` times, and gives how many tools the oracles have. */
static size_t count_kept_tools(const char *tools, size_t pages, bool is_whole)
{
    unlink(test_path("t"));
    struct trace_writer *trace = sample_start("t", FULLY_TRACED);
    for (size_t page = 0; page < pages; page++)
        sample_add(trace, "message",
                   "'from':'server','to':'client','action':'forwarded','request':%" PRId64
                   ",'msg':{'id':1,'result':{'tools':[%s{'name':'last-%zu'}]}}",
                   sample_add(trace, "message",
                              "'from':'client','to':'server','action':'forwarded',"
                              "'msg':{'id':1,'method':'tools/list'}"),
                   tools, page);
    sample_close(trace);
    AUTO(transcript_free)
    struct transcript transcript = { .steps = &(struct steps){ 0 }, .keeps_all = true };
    struct error err;
    transcript_start(&transcript);
    ck_assert(transcript_read(&transcript, test_path("t"), NULL, &err));
    ck_assert(transcript.toolbox.incomplete == !is_whole);
    return transcript.toolbox.count;
}

TEST(oracles_have_tools_up_to_a_count_and_a_size)
{
    /* What is kept beside a definition counts too. */
    const char *large = padded("{'name':'t','title':'<t>'},", MIB - KIB);
    for (size_t more = 0; more <= 1; more++) {
        ck_assert_uint_eq(count_kept_tools(repeat("<{'name':'#'},>", 10000 - 1 + more), 1, !more),
                          10000);
        ck_assert_uint_eq(count_kept_tools(large, 64 + more, !more), 1 + 64);
    }
}

static void answer_with(const void *reply, const struct cast_call *call, struct buffer *out)
{
    (void)call;
    buffer_append_string(out, reply);
}

/* Its members come from `members`, and its size from a part that is not of the answer's body. */
static void rehearse_reply(struct rehearsal *run, const char *evaluation, const char *members,
                           size_t size)
{
    AUTO_FREE char *model =
        string_format("'result':{'structuredContent':{%s},'_meta':{'a':'<a>'}}", members);
    rehearse(run, evaluation, &(struct cast){ "{'name':'t'}", answer_with, padded(model, size) }, 1,
             1);
}

/* Each member gives one mutant, which drops it. The mutant that passes the bound is still made. */
TEST(fewer_answer_mutants_are_drawn_past_the_size_of_their_replies)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(rehearsal_free) struct rehearsal run;
        rehearse_reply(&run, "{" ONE_STEP "}", repeat("<'#':[],>'last':[]", 64 - 1 + more),
                       8 * MIB + KIB);
        struct answer_tally tally = answers_mutate(&(struct answer_mutation){
            .evaluation = &run.evaluation, .transcript = run.trials, .varying = &run.varying });
        ck_assert_uint_eq(tally.possible, 64 + more);
        ck_assert_uint_eq(tally.made, 64);
    }
}

/* Each unread member is altered four times, and so is all the rest. That makes 64 with 15. */
TEST(gaps_are_incomplete_past_the_size_of_their_replies)
{
    const char *evaluation =
        "{" ONE_STEP
        ",'oracles':[{'id':'o','at':'/interactions/s/response-body/read','equals':1}]}";
    for (size_t more = 0; more <= 1; more++) {
        AUTO(rehearsal_free) struct rehearsal run;
        AUTO(gaps_free) struct gaps gaps = { 0 };
        rehearse_reply(&run, evaluation, repeat("<'#':1,>'read':1", 15 + more), 8 * MIB - KIB);
        gaps_find(
            &gaps,
            &(struct gap_evidence){ &run.evaluation, run.trials, 1, .varying = &run.varying });
        ck_assert(gaps.incomplete == more);
    }
}

/* As if the page had one call, so that each entry keeps 16 KiB of arguments. */
TEST(timeline_takes_only_trouble_past_one_size_and_nothing_past_the_next)
{
    const size_t each = 4200;
    const char *arguments = padded("{'a':'<a>'}", 16 * KIB);
    struct trace_writer *trace = sample_start("t", FULLY_TRACED);
    for (size_t i = 0; i < 2 * each; i++)
        sample_reply(trace, sample_call(trace, "t", arguments),
                     i < each ? OK : "'result':{'isError':true}");
    sample_close(trace);

    AUTO(exhibits_free)
    struct exhibits exhibits = { memory_new(1, sizeof(struct exhibit)), 1, { 0 }, 1 };
    AUTO(sink_free) struct sink sink = { 0 };
    AUTO(buffer_free) struct buffer page = { 0 };
    struct error err;
    exhibits.items->name = string_copy("t");
    exhibits.items->path = string_copy(test_path("t"));
    exhibit_examine(exhibits.items, NULL);
    ck_assert(sink_open(&sink, test_path("page"), &err));
    ck_assert(entries_write(&(struct report){ .exhibits = exhibits }, &sink, &err));
    ck_assert(sink_finish(&sink, &err) && io_read_file(test_path("page"), 256 * MIB, &page, &err));

    const struct json *timeline = parsed(buffer_string(&page));
    const struct json *entries = json_member(timeline, "entries");
    size_t last_starts[2] = { 0 }, last_ends[2] = { 0 };
    JSON_EACH (entry, entries) {
        bool is_trouble = !json_text_is(json_member(entry, "o"), "ok");
        last_starts[is_trouble] = (size_t)(entry->data - entries->data);
        last_ends[is_trouble] = last_starts[is_trouble] + entry->size;
    }
    ck_assert(last_starts[false] <= 64 * MIB && last_ends[false] > 64 * MIB);
    ck_assert(last_starts[true] <= 128 * MIB && last_ends[true] > 128 * MIB);
    ck_assert_uint_eq(figure_at(timeline, "/leftOut"), 2 * each - json_count(entries));
}

TEST(page_keeps_the_worst_two_thousand_of_a_group)
{
    const char *trace = record_calls("t", 1, OK);
    for (size_t more = 0; more <= 1; more++) {
        const char *evaluation = marking_write(
            repeat("{'oracles':[<{'id':'passes-#','tool':'t','at':'/outcome','equals':'ok'},>"
                   "{'id':'the-failure','tool':'t','at':'/outcome','equals':'error'}]}",
                   2000 - 1 + more));
        const char *page = sample_run(&report_command, EXIT_DONE, "--format=html", trace,
                                      "--evaluation", evaluation, NULL);
        assert_contains(page, "the-failure");
        ck_assert_uint_eq(sample_count(page, "passes-"), 2000 - 1);
        ck_assert_uint_eq(sample_count(page, "And 1 more, which"), more);
    }
}

TEST(sarif_keeps_the_worst_results)
{
    AUTO_FREE struct item *items = memory_new(25001, sizeof(struct item));
    char word[] = "w";
    for (size_t more = 0; more <= 1; more++) {
        size_t count = 25000 + more;
        for (size_t i = 0; i < count; i++)
            items[i] = (struct item){ ITEM_CHECK, i + 1 < count ? GRADE_NOTE : GRADE_FAILED,
                                      .label = word, .name = word, .message = word };
        struct sink sink = { 0 };
        ck_assert(sarif_write(&(struct report){ &(struct score){ 0 }, .items = { items, count } },
                              &sink, NULL));
        const struct json *sarif = parsed(buffer_string(&sink.text));
        const struct json *results = json_member(json_first(json_member(sarif, "runs")), "results");
        ck_assert_uint_eq(json_count(results), 25000);
        ck_assert(json_text_is(json_member(json_first(results), "level"), "error"));
        ck_assert_uint_eq(sample_count(sink.text.data, "1 more results were left out"), more);
        buffer_free(&sink.text);
    }
}
