/* A folder's ledger, as `verify` and `prune` hold its traces to it. */
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/reader.h"
#include "common/trace/recovery.h"
#include "replay/archive/inventory.h"
#include "tests/unit/support/folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static const char *verify(int status)
{
    return sample_run(&verify_command, status, FOLDER, NULL);
}

static void assert_named(const char *text, const char *standing, const char *path)
{
    AUTO_FREE char *line = string_format("%s: %s\n", standing, path);
    assert_contains(text, line);
}

static char *head(void)
{
    const char *at = strstr(verify(0), "Head: ") + strlen("Head: ");
    return span_copy((struct span){ at, strcspn(at, "\n") });
}

static bool has_journal(const char *trace)
{
    AUTO_FREE char *journal = string_format("%s" TRACE_JOURNAL_SUFFIX, trace);
    return path_is_file(journal);
}

static void append_entry(struct ledger_entry entry)
{
    AUTO(ledger_free) struct ledger ledger = { 0 };
    struct error err;
    ck_assert(ledger_open(&ledger, FOLDER, false, &err) && ledger_append(&ledger, &entry, &err));
}

TEST(any_one_deleted_trace_is_named)
{
    const char *paths[] = { folder_add("a"), folder_add("b"), folder_add("c") };
    assert_contains(verify(0), "3 traces: 3 intact. 3 unsigned.");
    for (size_t i = 0; i < COUNT(paths); i++) {
        ck_assert_int_eq(rename(paths[i], test_path("away")), 0);
        assert_named(verify(3), "missing", paths[i]);
        ck_assert_int_eq(rename(test_path("away"), paths[i]), 0);
    }
    for (size_t i = 0; i < COUNT(paths); i++)
        unlink(paths[i]);
    assert_contains(verify(3), "3 missing");
}

TEST(trace_that_is_added_swapped_or_cut_back_is_named)
{
    const char *first = folder_add("a"), *second = folder_add("b");
    struct span bytes = folder_bytes(second);
    const char *copy = test_file("f/copy.jsonl.zst", bytes);
    assert_named(verify(3), "extra", copy);
    ck_assert_int_eq(rename(copy, first), 0);
    assert_named(verify(3), "invalid", first);

    const char *link = memmem(bytes.data, bytes.size, TRACE_LINK_HEAD, TRACE_LINK_HEAD_SIZE);
    ck_assert_int_eq(truncate(second, link - bytes.data + (off_t)TRACE_LINK_SIZE), 0);
    sample_run(&verify_command, 4, second, NULL);
    assert_named(verify(3), "invalid", second);
}

TEST(no_changed_byte_of_the_ledger_passes)
{
    folder_add("a");
    struct span bytes = folder_bytes(FOLDER_LEDGER);
    AUTO_CLOSE int fd = open(FOLDER_LEDGER, O_WRONLY | O_CLOEXEC);
    const char *folder = FOLDER;
    for (size_t i = 0; i < bytes.size; i++) {
        AUTO(inventory_free) struct inventory inventory;
        char changed = (char)(bytes.data[i] ^ 1 << test_random(8));
        bool written = pwrite(fd, &changed, 1, (off_t)i) == 1;
        inventory_read(&inventory, folder);
        if (!written || pwrite(fd, bytes.data + i, 1, (off_t)i) != 1
            || inventory.state != (i + 1 < bytes.size ? INVENTORY_INVALID : INVENTORY_CUT))
            ck_abort_msg("byte %zu gives state %d", i, inventory.state);
    }
    verify(0);
}

TEST(kept_head_catches_a_ledger_cut_back_with_its_traces_or_deleted)
{
    const char *first = folder_add("a");
    struct span bytes = folder_bytes(first);
    AUTO_FREE char *early = head();
    size_t size = folder_bytes(FOLDER_LEDGER).size;
    folder_add("b");
    AUTO_FREE char *last = head();
    assert_contains(sample_run(&verify_command, 0, FOLDER, "--head", early + strlen(DIGEST_PREFIX),
                               "--head", last, NULL),
                    "none of the 2 after it, which prune 0");
    sample_run(&prune_command, 0, "--max-size=0", FOLDER, NULL);
    assert_contains(sample_run(&verify_command, 0, FOLDER, "--head", last, NULL), "prune 2");
    test_file(first, bytes);

    ck_assert_int_eq(truncate(FOLDER_LEDGER, (off_t)size), 0);
    verify(0);
    assert_contains(sample_run(&verify_command, 3, FOLDER, "--head", last, NULL), "not found");
    unlink(FOLDER_LEDGER);
    assert_contains(verify(3), "This folder has had one");
    rmdir(test_path("f/" LEDGER_MARKS_NAME));
    assert_contains(verify(0), "Ledger: absent");
    sample_run(&verify_command, 3, FOLDER, "--head", early, NULL);
    sample_run(&verify_command, 64, FOLDER, "--head", "abc", NULL);
}

TEST(line_torn_at_any_byte_does_not_wedge_the_folder)
{
    folder_add("a");
    struct span bytes = folder_bytes(FOLDER_LEDGER);
    struct span line = span_head(bytes, strcspn(bytes.data, "\n"));
    for (size_t size = 1; size <= line.size; size++) {
        AUTO_FREE char *part = span_copy(span_head(line, size));
        folder_append(FOLDER_LEDGER, part);
        if (size == line.size)
            assert_contains(verify(4), "Ledger: cut");
        append_entry((struct ledger_entry){ .type = LEDGER_DISCARD, .trace = "x", .id = "x" });
    }
    folder_add("b");
    assert_contains(verify(0), "torn lines");
}

TEST(ledger_copied_as_text_says_so)
{
    folder_add("a");
    AUTO(buffer_free) struct buffer text = { 0 };
    struct span rest = folder_bytes(FOLDER_LEDGER);
    for (struct span line; span_split(&rest, '\n', &line);)
        buffer_format(&text, "%.*s\r\n", (int)line.size, line.data);
    test_file("f/" LEDGER_NAME, buffer_span(&text));
    assert_contains(verify(3), "line 1: it ends in CRLF");
}

TEST(ledger_that_cannot_be_written_stops_a_start_and_is_told_at_a_close)
{
    const char *path, *victim = test_file("victim", span_of(""));
    struct trace_writer *trace = folder_start(SAMPLE_TRACED, &path);
    unlink(FOLDER_LEDGER);
    sample_close(trace);
    assert_contains(folder_notices(), "was deleted or replaced");
    sample_run(&verify_command, 0, path, NULL);

    struct error err = { 0 };
    ck_assert_int_eq(symlink(victim, FOLDER_LEDGER), 0);
    ck_assert_ptr_null(trace_create(&(struct trace_options){ .folder = FOLDER }, &err));
    assert_contains(err.message, "cannot write the ledger");
    ck_assert_uint_eq(folder_bytes(victim).size, 0);
}

TEST(named_trace_starts_no_ledger_but_joins_one)
{
    sample_close(sample_start("plain/t.jsonl.zst", SAMPLE_TRACED));
    ck_assert(unlink(test_path("plain/t.jsonl.zst")) == 0 && rmdir(test_path("plain")) == 0);

    folder_add("a");
    sample_close(sample_start("f/named", SAMPLE_TRACED));
    assert_contains(verify(0), "2 intact");
    unlink(test_path("f/named"));
    sample_close(sample_start("f/named", SAMPLE_TRACED));
    assert_contains(verify(3), "A later trace has taken its name");
}

TEST(each_nested_folder_answers_to_its_own_ledger)
{
    const char *path = folder_add("a");
    sample_close(sample_start("f/below/t.jsonl.zst", SAMPLE_TRACED));
    const char *text = sample_run(&verify_command, 0, "--json", test_path(""), NULL);
    assert_contains(text, sample_json("/f','ledger':'intact'"));
    assert_contains(text, sample_json("/f/below','ledger':'absent'"));
    unlink(path);
    sample_run(&verify_command, 3, test_path(""), NULL);
}

TEST(gapped_and_live_traces_are_named)
{
    const char *gapped, *live;
    struct trace_writer *trace = folder_start(SAMPLE_TRACED, &gapped);
    sample_add(trace, "gap", "'lost':3");
    sample_close(trace);
    assert_named(verify(0), "intact", gapped);
    assert_contains(verify(0), "1 gapped");

    trace = folder_start(SAMPLE_TRACED, &live);
    folder_add("a");
    assert_named(verify(4), "unclosed", live);
    ck_assert(has_journal(live));
    sample_close(trace);
    verify(0);
}

TEST(next_start_folds_a_journal_in_and_changes_no_answer)
{
    const char *crashed = folder_add_crashed();
    const char *before = sample_run(&show_command, 0, "--json", crashed, NULL);
    folder_append(crashed, "\x28\xB5\x2F"); /* The start of a frame. */
    folder_add("a");
    assert_contains(folder_notices(), "with 1 record from its journal");
    ck_assert(!has_journal(crashed));

    const char *after = sample_run(&show_command, 0, "--json", crashed, NULL);
    assert_contains(after, "was recovered later");
    AUTO_FREE char *call = span_copy((struct span){ strstr(before, "{\"seq\":1,"), 100 });
    assert_contains(after, call);
    assert_named(verify(4), "recovered", crashed);
    assert_contains(sample_run(&calls_command, 0, "--json", "--tool=last*", FOLDER, NULL),
                    "\"fromJournal\":true");

    const char *copy = test_path("copy.jsonl.zst");
    sample_run(&redact_command, 0, crashed, "-o", copy, NULL);
    assert_named(sample_run(&verify_command, 4, copy, NULL), "recovered", copy);
}

TEST(end_in_a_journal_closes_nothing_and_nothing_follows_a_recovery)
{
    const char *crashed = folder_add_crashed();
    AUTO_FREE char *journal = string_format("f/%s" TRACE_JOURNAL_SUFFIX, path_name(crashed));
    folder_fill_journal(crashed, "{'seq':2,'ns':2,'type':'end','exit':0}\n");
    struct span saved = folder_bytes(test_path(journal));
    folder_add("a");
    const char *text = sample_run(&verify_command, 4, "--json", crashed, NULL);
    assert_contains(text, sample_json("'state':'recovered','records':3,'journalRecords':0"));

    /* The same again is what a crash in the middle of a recovery leaves. */
    struct span folded = folder_bytes(crashed);
    AUTO_FREE char *mark = string_format("f/" LEDGER_MARKS_NAME "/%s.open", path_name(crashed));
    test_file(mark, span_of(""));
    test_file(journal, saved);
    folder_fill_journal(crashed, "{'seq':3,'ns':3,'type':'stderr'}\n");
    ck_assert_str_eq(sample_run(&verify_command, 4, "--json", crashed, NULL), text);
    folder_add("b");
    ck_assert(span_equals(folder_bytes(crashed), folded) && !has_journal(crashed));
    verify(4);
}

TEST(forged_journal_neither_lists_a_trace_nor_mends_one)
{
    const char *crashed = folder_add_crashed();
    ck_assert_int_eq(truncate(FOLDER_LEDGER, 0), 0);
    folder_add("a");
    assert_named(verify(3), "extra", crashed);

    const char *altered = folder_add_crashed();
    folder_append(altered, "junk");
    struct span bytes = folder_bytes(altered);
    folder_add("b");
    assert_contains(folder_notices(), "cannot recover");
    ck_assert(span_equals(folder_bytes(altered), bytes) && has_journal(altered));

    const char *emptied = folder_add_crashed();
    ck_assert_int_eq(truncate(emptied, 0), 0);
    folder_add("c");
    ck_assert(path_is_file(emptied) && has_journal(emptied));
}

TEST(journal_that_does_not_follow_on_is_kept)
{
    const char *crashed = folder_add_crashed();
    folder_fill_journal(crashed, "{'seq':2,'ns':2,'type':'recovered'}\n");
    folder_add("a");
    assert_contains(folder_notices(), "with 1 record from its journal. The rest");
    ck_assert(has_journal(crashed));
}

TEST(trace_beyond_the_budget_of_a_start_is_left_to_prune)
{
    const char *crashed = folder_add_crashed();
    AUTO(ledger_free) struct ledger ledger = { 0 };
    AUTO(list_free) struct list notices = { 0 };
    struct error err;
    ck_assert(ledger_open(&ledger, FOLDER, false, &err));
    recovery_run(&ledger, (struct recovery_budget){ INT64_MAX, 1 }, &notices);
    assert_contains(notices.items[0], "prune --recover");
    sample_run(&prune_command, 0, "--recover", "--dry-run", FOLDER, NULL);
    ck_assert(has_journal(crashed));
    sample_run(&prune_command, 0, "--recover", FOLDER, NULL);
    assert_named(verify(4), "recovered", crashed);
}

TEST(ledger_that_misstates_a_period_is_caught)
{
    const char *path;
    struct trace_writer *trace = folder_start(SAMPLE_TRACED, &path);
    sample_add(trace, "clock", "'time':'2100-01-01T00:00:00.000Z'"); /* Unknown to the writer. */
    sample_close(trace);
    assert_contains(verify(3), "from outside the times that its ledger gives");
}

TEST(prune_retires_the_oldest_and_never_a_live_trace)
{
    const char *live;
    struct trace_writer *trace = folder_start(SAMPLE_TRACED, &live);
    const char *old = folder_add("a"), *new = folder_add("b");
    AUTO_FREE char *signature = string_format("f/%s.minisig", path_name(old));
    test_file(signature, span_of("x"));
    AUTO_FREE char *size =
        string_format("--max-size=%zu", folder_bytes(live).size + folder_bytes(new).size);
    size_t ledger_size = folder_bytes(FOLDER_LEDGER).size;

    assert_contains(sample_run(&prune_command, 0, "--older-than=1h", FOLDER, NULL), "Pruned 0");
    assert_contains(sample_run(&prune_command, 0, size, "--dry-run", FOLDER, NULL), old);
    ck_assert(path_is_file(old) && folder_bytes(FOLDER_LEDGER).size == ledger_size);
    sample_run(&prune_command, 0, size, FOLDER, NULL);
    ck_assert(!path_is_file(old) && !path_is_file(test_path(signature)) && path_is_file(new));

    AUTO_FREE char *journal = string_format("%s" TRACE_JOURNAL_SUFFIX, live);
    unlink(journal);
    assert_contains(sample_run(&prune_command, 0, "--max-size=0", FOLDER, NULL), "1 of them live");
    sample_close(trace);
    assert_contains(verify(0), "1 trace: 1 intact. 1 unsigned. 2 pruned.");
    assert_contains(sample_run(&calls_command, 0, FOLDER, NULL), "2 pruned traces could");
}

TEST(prune_hides_no_loss_and_deletes_only_listed_traces)
{
    const char *missing = folder_add("a"), *altered = folder_add("b");
    const char *extra = test_file("f/copy.jsonl.zst", folder_bytes(missing));
    const char *notes = test_file("f/notes.txt", span_of("mine"));
    sample_close(sample_start("f/runs/1/t.jsonl.zst", SAMPLE_TRACED));
    append_entry((struct ledger_entry){ .type = LEDGER_OPEN, .trace = "notes.txt", .id = "n" });
    unlink(missing);
    folder_append(altered, "junk");

    assert_contains(sample_run(&prune_command, 3, "--max-size=0", FOLDER, NULL), "Pruned 0");
    sample_run(&prune_command, 3, "--max-size=0", test_path("f/runs/1"), NULL);
    ck_assert(path_is_file(altered) && path_is_file(extra) && path_is_file(notes));
    ck_assert(path_is_file(test_path("f/runs/1/t.jsonl.zst")));
    assert_named(verify(3), "missing", missing);

    ck_assert(unlink(altered) == 0 && unlink(extra) == 0 && unlink(notes) == 0);
    sample_run(&prune_command, 0, "--missing", FOLDER, NULL);
    assert_named(verify(0), "Written off as missing", path_name(missing));

    append_entry((struct ledger_entry){ .type = LEDGER_OPEN, .trace = "../x", .id = "x" });
    assert_contains(sample_run(&prune_command, 3, "--max-size=0", FOLDER, NULL), "is altered");
}

TEST(prune_refuses_what_could_be_a_slip)
{
    static const char *const slips[][2] = {
        { "--older-than=6m", "6min or 6mo" },   { "--older-than=30", "is no time" },
        { "--older-than=2200-01-01", "ahead" }, { "--max-size=1,5G", "is no size" },
        { "--max-size=-1", "is no size" },      { "--max-size=1e3", "is no size" },
        { "--dry-run", "nothing says" },
    };
    const char *path = folder_add("a");
    for (size_t i = 0; i < COUNT(slips); i++)
        assert_contains(sample_run(&prune_command, 64, slips[i][0], FOLDER, NULL), slips[i][1]);
    sample_run(&prune_command, 0, "--max-size=0.5 GiB", FOLDER, NULL);
    ck_assert(path_is_file(path));
}
