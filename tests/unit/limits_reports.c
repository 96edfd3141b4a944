/* The limits on comparisons and reports, each at its figure and with one `more`. */
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/report/entries.h"
#include "replay/report/formats.h"
#include "replay/report/values.h"
#include "replay/rerun/diff.h"
#include "replay/score/score.h"
#include "replay/script/footprint.h"
#include "replay/track/baseline.h"
#include "replay/track/comparison.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/repeat.h"
#include "tests/unit/support/sample.h"

/* One call, which reads so many files and gives this answer. */
static const char *record(const char *name, const char *body, size_t reads, const char *zone)
{
    unlink(test_path(name));
    AUTO_FREE char *answer = string_format("'result':{'structuredContent':%s}", body);
    struct trace_writer *trace = sample_start(name, FULLY_TRACED);
    sample_reply(trace,
                 sample_add(trace, "message",
                            "'from':'client','to':'server','action':'forwarded',"
                            "'msg':{'id':0,'method':'initialize'}"),
                 "'result':{}");
    int64_t call = sample_call(trace, "t", "{}");
    for (size_t i = 0; i < reads; i++) {
        AUTO_FREE char *path = string_format("/%s%zu/file", name, i);
        sample_read(trace, path, zone);
    }
    sample_reply(trace, call, answer);
    sample_close(trace);
    return test_path(name);
}

static const char *compare(const char *flag)
{
    return sample_run(&compare_command, EXIT_DONE, test_path("a"), test_path("b"), flag, NULL);
}

TEST(answer_past_a_size_or_depth_is_compared_by_its_digest)
{
    static const struct {
        size_t count;
        const char *before;
        const char *after;
    } answers[] = {
        { 16 * KIB - sizeof("{'n':1,'a':''}") + 1, "{'n':1,'a':'< >'}", "{'n':2,'a':'< >'}" },
        { 64 - 1, "{'n':1,'a':<[><]>}", "{'n':2,'a':<[><]>}" },
    };
    for (size_t i = 0; i < 2 * COUNT(answers); i++) {
        size_t more = i % 2;
        record("a", repeat(answers[i / 2].before, answers[i / 2].count + more), 0, "");
        record("b", repeat(answers[i / 2].after, answers[i / 2].count + more), 0, "");
        assert_contains(compare("--json"), more ? "\"at\":\"/$digest\"" : "\"at\":\"/n\"");
    }
}

TEST(call_with_too_many_effects_to_compare_is_counted)
{
    record("a", "{}", 0, "");
    for (size_t more = 0; more <= 1; more++) {
        record("b", "{}", 200 + more, "grant");
        const struct json *comparison = parsed(compare("--json"));
        ck_assert_uint_eq(figure_at(comparison, "/movedCount"), more ? 0 : 200);
        ck_assert_uint_eq(figure_at(comparison, "/callsNotCompared"), more);
    }
    assert_contains(compare(NULL), "too large to compare in full: 1. Check those with oracles.");
}

TEST(stored_baseline_holds_up_to_its_work_and_its_effects)
{
    /* 10,000 rules, times the 20,000 keys and values of the cases. */
    AUTO_FREE char *work = string_format(
        "'ruleset':{'rules':{},'oracles':%s},'cases':[{'notChecked':[],'failed':[<0,>]}]",
        repeat("{<'#':1,>}", 10000));
    const struct {
        const char *members;
        size_t most;
    } parts[] = {
        { work, 20000 - 6 },
        { "'ruleset':{'rules':{},'oracles':{}},'cases':[{'notChecked':[],'failed':[]}],"
          "'observations':[{'effects':[<0,>]}]",
          1000 },
    };
    for (size_t i = 0; i < 2 * COUNT(parts); i++) {
        AUTO(document_free) struct document loaded = { 0 };
        AUTO_FREE char *model =
            string_format("{'format':1,'verdict':'PASS','probes':[],%s}", parts[i / 2].members);
        struct error err = { 0 };
        const char *path = test_file("b.json", span_of(repeat(model, parts[i / 2].most + i % 2)));
        ck_assert(baseline_load(&loaded, path, &err) == (i % 2 == 0));
        if (i % 2)
            ck_assert(err.kind == ERROR_INVALID && strstr(err.message, "too many"));
    }
}

TEST(each_list_of_a_comparison_is_cut_and_counted)
{
    static const char before[] = "{'ruleset':{'oracles':{'o':1}},'cases':[<{'key':'#'},>],"
                                 "'probes':[<{'id':'#','state':'caught'},>],"
                                 "'observations':[<{'call':'#','answer':1},>]}";
    static const char after[] =
        "{'ruleset':{'oracles':{'o':1}},'cases':[<{'key':'#','failed':['o']},>],"
        "'probes':[<{'id':'#','state':'missed'},>],'observations':[<{'call':'#','answer':2},>]}";
    static const char *const lists[][2] = { { "/flipped", "/flippedCount" },
                                            { "/probes", "/probesCount" },
                                            { "/moved", "/movedCount" } };
    for (size_t more = 0; more <= 1; more++) {
        AUTO(document_free) struct document comparison = { 0 };
        AUTO(buffer_free) struct buffer text = { 0 };
        comparison_make(&comparison, parsed(repeat(before, 200 + more)),
                        parsed(repeat(after, 200 + more)));
        for (size_t i = 0; i < COUNT(lists); i++) {
            ck_assert_uint_eq(figure_at(comparison.root, lists[i][0]), 200);
            ck_assert_uint_eq(figure_at(comparison.root, lists[i][1]), 200 + more);
        }
        comparison_append(&text, comparison.root);
        ck_assert_uint_eq(sample_count(buffer_string(&text), "and 1 more"), COUNT(lists) * more);
    }
}

TEST(rerun_lists_fifty_differences_and_counts_the_rest)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(diff_free) struct diff diff = { .ignored = &(struct list){ 0 } };
        diff_effects(&diff, parsed(repeat("{'effects':{'sure':[]}}", 0)),
                     parsed(repeat("{'effects':{'sure':[<'e#',>]}}", 50 + more)));
        ck_assert_uint_eq(diff.count, 50 + more);
        ck_assert_uint_eq(sample_count(buffer_string(&diff.listed), "\"after\""), 50);
    }
}

TEST(rerun_says_when_effects_are_past_their_size)
{
    struct footprint_rules rules = { (char[]){ "/w" }, &(struct omissions){ .live.count = 0 } };
    size_t size = strlen("{'kind':'deleted','target':'./a'}");
    for (size_t more = 0; more <= 1; more++) {
        AUTO(footprint_free)
        struct footprint footprint = { &rules, .bytes = 8 * MIB - size + more };
        footprint_add_change(&footprint, parsed(sample_json("{'kind':'deleted','target':'/w/a'}")));
        ck_assert((footprint.marks == NULL) == more);
        assert_contains(footprint.incomplete ?: "whole", more ? "too many effects" : "whole");
    }
}

/* Two runs, with so many oracles. */
static const char *write_history(size_t oracles)
{
    return test_file("h.jsonl",
                     span_of(repeat("{'run':'a','oracles':{<'#':{'passRate':1},>}}\n"
                                    "{'run':'b','oracles':{<'#':{'passRate':1},>}}\n",
                                    oracles)));
}

TEST(drift_counts_the_oracles_that_it_leaves_out)
{
    for (size_t more = 0; more <= 1; more++) {
        const struct json *drift = parsed(
            sample_run(&drift_command, EXIT_DONE, "--json", write_history(1000 + more), NULL));
        ck_assert_uint_eq(figure_at(drift, "/series"), 1000);
        ck_assert_uint_eq(figure_at(drift, "/oraclesLeftOut"), more);
    }
}

TEST(page_counts_the_charts_that_it_leaves_out)
{
    const char *trace = record("a", "{}", 0, "");
    for (size_t more = 0; more <= 1; more++) {
        const char *page = sample_run(&report_command, EXIT_DONE, "--format=html", trace,
                                      "--history", write_history(48 + more), NULL);
        ck_assert_uint_eq(sample_count(page, "<polyline"), 48);
        ck_assert_uint_eq(sample_count(page, "And 1 more series"), more);
    }
}

/* The share of each call follows from how many calls the page has in all. */
TEST(page_shares_out_the_effects_and_the_text_of_its_calls)
{
    static const struct {
        size_t calls, effects, bytes;
    } shares[] = {
        { 1, 500, 16 * KIB },    { 1000, 500, 16 * KIB }, { 1001, 499, 16 * KIB },
        { 1024, 488, 16 * KIB }, { 1025, 487, 16368 },    { 55555, 9, 301 },
        { 62501, 8, 268 },       { 104206, 8, 161 },      { 104858, 8, 160 },
    };
    AUTO(exhibits_free)
    struct exhibits exhibits = { memory_new(1, sizeof(struct exhibit)), 1, { 0 }, 0 };
    exhibits.items->name = string_copy("a");
    exhibits.items->path = string_copy(record("a", repeat("'<q>'", 17 * KIB), 501, "outside"));
    exhibit_examine(exhibits.items, NULL);
    for (size_t i = 0; i < COUNT(shares); i++) {
        AUTO(sink_free) struct sink sink = { 0 };
        struct error err;
        exhibits.calls = shares[i].calls;
        ck_assert(sink_open(&sink, test_path("page"), &err));
        ck_assert(entries_write(&(struct report){ .exhibits = exhibits }, &sink, &err));
        const struct json *timeline = parsed(buffer_string(&sink.text));
        ck_assert_uint_eq(figure_at(timeline, "/entries/0/e"), shares[i].effects);
        ck_assert_uint_eq(figure_at(timeline, "/entries/0/more"), 501 - shares[i].effects);
        ck_assert_uint_eq(strspn(strstr(sink.text.data, "qq"), "q"),
                          shares[i].bytes - strlen("\""));
    }
}

/* No rule has more than 100 findings of its own. */
TEST(span_counts_the_events_that_it_drops)
{
    for (size_t more = 0; more <= 1; more++) {
        const char *name = more ? "past" : "at";
        struct trace_writer *trace = sample_start(name, FULLY_TRACED);
        int64_t call = sample_call(trace, "t", "{}");
        for (size_t i = 0; i < 128 + more; i++)
            sample_add(trace, "syscall",
                       "'kind':'%s','target':'/%zu/file','zone':'outside','allowed':false",
                       i % 2 ? "read" : "write", i);
        sample_reply(trace, call, "'result':{'content':[]}");
        sample_close(trace);
        const char *spans =
            sample_run(&report_command, EXIT_DONE, "--format=otlp", test_path(name), NULL);
        ck_assert_uint_eq(sample_count(spans, "\"bellglass.finding\""), 128);
        ck_assert_uint_eq(sample_count(spans, "\"droppedEventsCount\":1"), more);
    }
}

TEST(matrix_holds_up_to_its_columns_and_its_cells)
{
    /* A row has two cells beside those of the oracles. */
    static const struct {
        size_t oracles, mutants, columns, rows;
    } shapes[] = {
        { 200, 1, 200, 1 }, { 201, 1, 200, 1 }, { 198, 100, 198, 100 }, { 198, 101, 198, 100 }
    };
    struct item probes[101];
    for (size_t i = 0; i < COUNT(probes); i++)
        probes[i] = (struct item){ .kind = ITEM_PROBE, .grade = GRADE_FAILED };
    for (size_t i = 0; i < COUNT(shapes); i++) {
        struct score score = { .ruleset.root =
                                   parsed(repeat("{'oracles':{<'#':1,>}}", shapes[i].oracles)) };
        AUTO(document_free) struct document values = { 0 };
        struct json_writer writer = document_begin(&values);
        json_open_object(&writer, NULL);
        values_put_matrix(&writer,
                          &(struct report){ &score, .items = { probes, shapes[i].mutants } }, NULL);
        json_close_object(&writer);
        const struct json *matrix = json_member(document_parse(&values), "matrix");
        ck_assert_uint_eq(figure_at(matrix, "/rows/0/cells"), shapes[i].columns);
        ck_assert_uint_eq(figure_at(matrix, "/moreColumns"), shapes[i].oracles - shapes[i].columns);
        ck_assert_uint_eq(figure_at(matrix, "/rows"), shapes[i].rows);
        ck_assert_uint_eq(figure_at(matrix, "/moreRows"), shapes[i].mutants - shapes[i].rows);
    }
}

/* Each of the oracles fails. */
static const char *comment_on(size_t oracles)
{
    const char *model = "{'oracles':[<{'id':'o#','tool':'t','at':'/outcome','equals':'error'},>]}";
    return sample_run(&report_command, EXIT_DONE, "--format=markdown", test_path("a"),
                      "--evaluation", marking_write(repeat(model, oracles)), NULL);
}

TEST(comment_lists_fifty_items_of_a_group)
{
    record("a", "{}", 0, "");
    for (size_t more = 0; more <= 1; more++) {
        const char *comment = comment_on(50 + more);
        ck_assert_uint_eq(sample_count(comment, "- **fail"), 50);
        ck_assert_uint_eq(sample_count(comment, "- and 1 more"), more);
    }
}

static struct buffer comment_with(const char *message)
{
    char word[] = "kept";
    struct item items[2] = {
        { ITEM_CHECK, GRADE_FAILED, .label = "fail", .name = word, .message = word },
        { ITEM_CHECK, GRADE_FAILED, .label = "fail", .name = word,
          .message = string_copy(message) },
    };
    struct sink sink = { 0 };
    ck_assert(markdown_write(
        &(struct report){ &(struct score){ 0 }, .items = { items, 2 }, .summary = word }, &sink,
        NULL));
    free(items[1].message);
    return sink.text;
}

TEST(comment_lists_fewer_items_to_stay_within_its_size)
{
    AUTO(buffer_free) struct buffer least = comment_with("m");
    AUTO(buffer_free) struct buffer full = comment_with(repeat("m<m>", 60000 - least.size));
    AUTO(buffer_free) struct buffer past = comment_with(repeat("m<m>", 60001 - least.size));
    ck_assert_uint_eq(full.size, 60000);
    ck_assert_uint_lt(past.size, 60000);
    assert_contains(buffer_string(&past), "`kept`\n- and 1 more");
}
