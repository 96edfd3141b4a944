/* A score's folder, and the cards that are used again. */
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/command/commands.h"
#include "replay/score/score.h"
#include "replay/score/store.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/sample.h"

#include <sys/stat.h>

#define RULES(wanted) "{'oracles':[{'id':'ok','tool':'*','at':'/outcome','equals':'" wanted "'}]}"

#define score(status, ...)                                                                         \
    sample_run(&score_command, status, "--json", "--evaluation", test_path("evaluation.json"),     \
               __VA_ARGS__, NULL)

static const char *record(const char *name, const char *tool)
{
    struct trace_writer *trace = sample_start(name, FULLY_TRACED);
    sample_reply(trace, sample_call(trace, tool, "{}"), "'result':{'content':[]}");
    sample_close(trace);
    return test_path(name);
}

static void record_two(void)
{
    marking_write(RULES("ok"));
    record("in/a.jsonl.zst", "read");
    record("in/b.jsonl.zst", "write");
}

static char *member_of(const char *result, const char *name)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    return json_copy_text(json_member(json_parse(&reader, span_of(strchr(result, '{'))), name));
}

static char *read_stored(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    ck_assert_msg(io_read_file(path, MIB, &text, &err), "%s", err.message);
    return string_copy(buffer_string(&text));
}

static void change_stored(const char *folder, const char *name, const char *old, const char *new)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *text = read_stored(folder, name);
    const char *at = strstr(text, old);
    ck_assert_ptr_nonnull(at);
    AUTO_FREE char *changed =
        string_format("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    struct error err;
    ck_assert(io_replace_file(path, span_of(changed), &err));
}

TEST(a_repeat_does_no_work_and_a_new_trace_costs_only_itself)
{
    record_two();
    assert_contains(score(0, test_path("in")), "\"evaluated\":2,\"alreadyCurrent\":0");
    assert_contains(score(0, test_path("in")), "\"evaluated\":0,\"alreadyCurrent\":2");
    score(0, record("in/c.jsonl.zst", "read"));
    record("in/d.jsonl.zst", "read");
    const char *result = score(0, test_path("in"), test_path("in/a.jsonl.zst"));
    assert_contains(result, "\"evaluated\":1,\"alreadyCurrent\":3");
    assert_contains(result, "\"traces\":4,\"passed\":4");
    assert_contains(score(0, test_path("in"), "--recheck"), "\"evaluated\":4");
}

TEST(the_same_inputs_give_the_same_bytes_anywhere)
{
    static const char *const files[] = { SCORE_RULESET, SCORE_CARDS, SCORE_HEAD };

    record_two();
    AUTO_FREE char *usual = member_of(score(0, test_path("in")), "score");
    score(0, test_path("in"));
    ck_assert_int_eq(rename(test_path("in"), test_path("moved")), 0);
    score(0, test_path("moved"), "--into", test_path("apart"));
    ck_assert_int_eq(rename(test_path("moved"), test_path("in")), 0);
    for (size_t i = 0; i < COUNT(files); i++) {
        AUTO_FREE char *one = read_stored(usual, files[i]);
        AUTO_FREE char *other = read_stored(test_path("apart"), files[i]);
        ck_assert_str_eq(one, other);
        ck_assert_ptr_null(strstr(one, test_path("")));
    }
}

TEST(new_rules_make_a_new_score_and_are_named)
{
    record_two();
    AUTO_FREE char *first = member_of(score(0, test_path("in")), "score");
    AUTO_FREE char *before = read_stored(first, SCORE_HEAD);
    marking_write(RULES("error"));
    assert_contains(score(1, test_path("in"), "--fail-on", "low"),
                    "\"rulesChanged\":[\"ok\",\"failOn\"]");
    AUTO_FREE char *after = read_stored(first, SCORE_HEAD);
    ck_assert_str_eq(before, after);
    assert_contains(score(EXIT_USAGE, test_path("in"), "--into", first), "under other rules");
    assert_contains(score(EXIT_USAGE, test_path("in"), "--into", test_path("in")), "is no score");
}

TEST(a_trace_that_was_altered_after_scoring_is_invalid)
{
    record_two();
    score(0, test_path("in"));
    FILE *file = fopen(test_path("in/a.jsonl.zst"), "r+");
    ck_assert(file && fseek(file, 30, SEEK_SET) == 0 && fputs("altered", file) > 0);
    fclose(file);
    assert_contains(score(EXIT_INVALID, test_path("in")), "\"evaluated\":0,\"alreadyCurrent\":1");
}

TEST(an_edited_score_is_neither_loaded_nor_reused)
{
    record_two();
    marking_write(RULES("error"));
    AUTO_FREE char *folder = member_of(score(1, test_path("in")), "score");
    struct error err;
    AUTO(score_free) struct score whole = { 0 };
    ck_assert(score_load(&whole, folder, &err));
    ck_assert(whole.verdict == VERDICT_FAIL && whole.tally.marks[TRUTH_FAIL] == 2);

    change_stored(folder, SCORE_HEAD, "FAIL", "PASS");
    AUTO(score_free) struct score boastful = { 0 };
    ck_assert(!score_load(&boastful, folder, &err) && err.kind == ERROR_INVALID);
    change_stored(folder, SCORE_CARDS, "\"fail\"", "\"pass\"");
    const char *again = score(1, test_path("in"));
    assert_contains(again, "altered or damaged");
    assert_contains(again, "\"failed\":2");
}

TEST(a_planted_link_sends_no_score_elsewhere)
{
    record_two();
    ck_assert_int_eq(mkdir(test_path("victim"), 0700), 0);
    ck_assert_int_eq(symlink(test_path("victim"), test_path("in/scores")), 0);
    const char *result = score(0, test_path("in"));
    assert_contains(result, "The score is not kept");
    assert_contains(result, "\"score\":null");
    ck_assert_int_eq(rmdir(test_path("victim")), 0);
}

TEST(nothing_to_score_is_invalid_and_stores_nothing)
{
    record_two();
    assert_contains(score(0, test_path("in"), "--tool", "wr*"), "\"traces\":1,");
    assert_contains(
        score(EXIT_INVALID, test_path("in"), "--tool", "none", "--into", test_path("x")),
        "nothing to score");
    ck_assert(!path_is_folder(test_path("x")));
}

TEST(cards_with_a_hole_are_not_read)
{
    record_two();
    AUTO_FREE char *folder = member_of(score(0, test_path("in")), "score");
    AUTO_FREE char *cards = path_join(folder, SCORE_CARDS);
    ck_assert_int_eq(truncate(cards, 64 * (off_t)MIB), 0);

    struct store store = { .fd = -1 };
    struct error err;
    ck_assert(store_visit(&store, folder, &err));
    ck_assert(store.count == 0 && store.bytes.size == 0);
    store_close(&store);
    assert_contains(score(0, test_path("in")), "\"evaluated\":2,\"alreadyCurrent\":0");
}
