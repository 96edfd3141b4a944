/* Finding traces by their names, and in folders. */
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/store/catalog.h"
#include "tests/unit/support/sample.h"

static const char *forge(const char *name, const char *id, int day)
{
    AUTO_FREE char *records = string_format("{'seq':0,'ns':0,'type':'header','format':1,'id':'%s',"
                                            "'time':'2020-01-%02dT00:00:00.000Z'}\n"
                                            "{'seq':1,'ns':0,'type':'end'}\n",
                                            id, day);
    return sample_forge(name, span_of(sample_json(records)));
}

static void assert_names(const char *name, const char *path)
{
    AUTO(list_free) struct list found = { 0 };
    struct error err = { 0 };
    ck_assert_msg(catalog_find(name, test_path(""), &found, &err), "%s", err.message);
    ck_assert_str_eq(found.items[0], path);
}

static struct error refusal_of(const char *name)
{
    struct error err;
    ck_assert(!catalog_find(name, test_path(""), &(struct list){ 0 }, &err));
    return err;
}

TEST(latest_goes_by_the_header)
{
    const char *newest = forge("a.jsonl.zst", "x-1", 9);
    forge("z.jsonl.zst", "x-2", 3);
    assert_names("latest", newest);
}

TEST(latest_does_not_pass_over_a_damaged_trace)
{
    forge("a.jsonl.zst", "x-1", 9);
    assert_names("latest", test_file("b.jsonl.zst", span_of("junk")));
}

TEST(part_of_an_id_names_a_trace_if_it_is_unique)
{
    const char *first = forge("a.jsonl.zst", "x-ab12", 1);
    forge("b.jsonl.zst", "x-ab34", 2);
    assert_names("b12", first);

    struct error ambiguous = refusal_of("ab");
    ck_assert_int_eq(ambiguous.kind, ERROR_USAGE);
    assert_contains(ambiguous.recovery, "x-ab12");
    assert_contains(ambiguous.recovery, "x-ab34");
    ck_assert_int_eq(refusal_of("ff").kind, ERROR_INVALID);
    ck_assert_int_eq(refusal_of("").kind, ERROR_INVALID);
}

TEST(folder_scan_goes_down_but_not_into_scores_or_round_a_link)
{
    forge("deep/er/a.jsonl.zst", "kept", 1);
    forge("scores/b.jsonl.zst", "skipped", 2);
    test_file("notes.txt", span_of("no trace"));
    ck_assert_int_eq(symlink("..", test_path("deep/loop")), 0);

    const char *text = sample_run(&list_command, 0, test_path(""), NULL);
    assert_contains(text, "kept");
    ck_assert_uint_eq(sample_count(text, "\n"), 1);
}
