/* What is left of a trace when its writer is killed, is still at work, or cannot write. */
#include "common/io.h"
#include "tests/unit/support/readback.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Leaves "t" and its journal as a killed writer does, and gives the digest of what it recorded. */
static struct digest record_and_die(size_t records, size_t size)
{
    struct digest texts;
    int channel[2];
    ck_assert_int_eq(pipe(channel), 0);
    struct trace_options options = { .file = test_path("t"), .file_bytes_max = UINT64_MAX };
    pid_t child = fork();
    if (child == 0) {
        struct error err;
        struct trace_writer *trace = trace_create(&options, &err);
        trace_begin_header(trace);
        trace_commit(trace);
        trace_start(trace, &err);
        for (texts = (struct digest){ 0 }; records > 0; records--)
            readback_add_text(trace, size, &texts);
        io_write_all(channel[1], &texts, sizeof(texts));
        raise(SIGKILL);
    }
    close(channel[1]);
    ck_assert(io_read_all(channel[0], &texts, sizeof(texts)) && waitpid(child, NULL, 0) == child);
    close(channel[0]);
    return texts;
}

TEST(killed_writer_loses_no_record_and_reading_changes_nothing)
{
    struct digest texts = record_and_die(1000, 5000);
    struct digest before, after;
    struct error err;
    ck_assert(digest_file(test_path("t.journal"), &before, &err));
    struct readback reading = readback_of(test_path("t"));
    ck_assert(reading.state == TRACE_UNCLOSED || reading.state == TRACE_CUT);
    ck_assert_mem_eq(&reading.texts, &texts, sizeof(texts));
    ck_assert(digest_file(test_path("t.journal"), &after, &err));
    ck_assert_mem_eq(&before, &after, sizeof(after));
}

TEST(killed_writer_loses_no_record_in_a_widened_journal)
{
    struct digest texts = record_and_die(3, 1500 * KIB);
    struct readback reading = readback_of(test_path("t"));
    ck_assert_int_eq(reading.records, 4);
    ck_assert_mem_eq(&reading.texts, &texts, sizeof(texts));
}

TEST(record_that_is_kept_with_the_next_shares_its_frame)
{
    static char text[600 * KIB];

    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    for (size_t i = 0; i < 8; i++) {
        randombytes_buf_deterministic(text, sizeof(text),
                                      (unsigned char[randombytes_SEEDBYTES]){ (unsigned char)i });
        for (size_t copy = 0; copy < 2; copy++) {
            json_put_base64(trace_begin(trace, "stderr"), "textBase64",
                            (struct span){ text, sizeof(text) });
            if (copy == 0)
                trace_keep_with_next(trace);
            trace_commit(trace);
            usleep(10000); /* The thread gets its chance to cut here. */
        }
    }
    sample_close(trace);
    struct stat status;
    ck_assert_int_eq(stat(test_path("t"), &status), 0);
    ck_assert_uint_lt((size_t)status.st_size, 12 * sizeof(text));
}

TEST(live_trace_is_read_in_full_at_any_moment)
{
    const char *path = test_path("t");
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    struct digest texts = { 0 };
    for (size_t i = 0; i < 50; i++) {
        int64_t seq = readback_add_text(trace, 100 * KIB, &texts);
        struct readback reading = readback_of(path);
        ck_assert_int_eq(reading.records, seq + 1);
        ck_assert_mem_eq(&reading.texts, &texts, sizeof(texts));
    }
    sample_close(trace);
}

/* Lays out a journal by its documentation, with records that wrap around the ring's end. */
static void forge_journal(const char *id, const char *records)
{
    struct {
        struct journal_head head;
        char ring[256];
    } file = { .head = { JOURNAL_MAGIC, .ring_offset = 96, .capacity = 256, .start = 1000 } };
    memcpy(file.head.id, id, strlen(id));
    file.head.end = file.head.start;
    for (const char *at = sample_json(records); *at; at++)
        file.ring[file.head.end++ % 256] = *at;
    test_file("t.journal", (struct span){ (const char *)&file, sizeof(file) });
}

TEST(journal_counts_as_far_as_it_continues_its_own_trace)
{
    static const struct {
        const char *id;
        const char *records;
        int64_t taken;
    } examples[] = {
        { "x", "{'seq':1,'ns':0,'type':'a'}\n{'seq':2,'ns':0,'type':'end'}\n", 2 },
        { "x", READBACK_HEADER "{'seq':1,'ns':0,'type':'a'}\n", 1 },
        { "x", "{'seq':1,'ns':0,'type':'a'}\njunk\n{'seq':2,'ns':0,'type':'a'}\n", 1 },
        { "x", "{'seq':2,'ns':0,'type':'a'}\n", 0 },
        { "other", "{'seq':1,'ns':0,'type':'a'}\n", 0 },
    };
    const char *path = sample_forge("t", span_of(sample_json(READBACK_HEADER)));
    for (size_t i = 0; i < COUNT(examples); i++) {
        forge_journal(examples[i].id, examples[i].records);
        struct readback reading = readback_of(path);
        ck_assert_int_eq(reading.state, TRACE_UNCLOSED);
        ck_assert_int_eq(reading.journal_records, examples[i].taken);
    }
}

TEST(damaged_journal_matters_only_where_the_trace_needs_it)
{
    test_file("t.journal", span_of("junk"));
    struct readback unclosed =
        readback_of(sample_forge("t", span_of(sample_json(READBACK_HEADER))));
    ck_assert(unclosed.state == TRACE_INVALID && unclosed.records == 1);
    assert_contains(unclosed.err.message, "t.journal is damaged");

    sample_forge("t", span_of(sample_json(READBACK_HEADER "{'seq':1,'ns':0,'type':'end'}\n")));
    ck_assert_int_eq(readback_of(test_path("t")).state, TRACE_WHOLE);
}

TEST(link_in_place_of_a_journal_is_not_followed)
{
    const char *path = sample_forge("t", span_of(sample_json(READBACK_HEADER)));
    forge_journal("x", "{'seq':1,'ns':0,'type':'a'}\n");
    ck_assert_int_eq(readback_of(path).journal_records, 1);

    ck_assert_int_eq(rename(test_path("t.journal"), test_path("elsewhere")), 0);
    ck_assert_int_eq(symlink("elsewhere", test_path("t.journal")), 0);
    struct readback linked = readback_of(path);
    ck_assert(linked.state == TRACE_INVALID && linked.records == 1);
    assert_contains(linked.err.message, "t.journal is a link");
}

TEST(existing_trace_or_journal_is_never_overwritten)
{
    test_file("run.jsonl.zst", span_of("kept"));
    test_file("run-2.jsonl.zst.journal", span_of("kept"));
    sample_close(sample_start("run.jsonl.zst", SAMPLE_TRACED));

    AUTO(buffer_free) struct buffer kept = { 0 };
    readback_load(test_path("run.jsonl.zst"), &kept);
    readback_load(test_path("run-2.jsonl.zst.journal"), &kept);
    assert_span_is(buffer_span(&kept), "keptkept");
    ck_assert_int_lt(access(test_path("run-2.jsonl.zst"), F_OK), 0);
    ck_assert_int_eq(readback_of(test_path("run-3.jsonl.zst")).state, TRACE_WHOLE);
}

TEST(trace_without_a_header_leaves_no_files)
{
    struct error err;
    trace_abandon(trace_create(&(struct trace_options){ .folder = test_path("new") }, &err));
    ck_assert_int_eq(unlink(test_path("new/bellglass-ledger.jsonl")), 0);
    ck_assert_int_eq(rmdir(test_path("new/bellglass-ledger.open")), 0);
    ck_assert_int_eq(rmdir(test_path("new")), 0);
}

TEST(failed_write_is_reported_and_loses_no_committed_record)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MIB, MIB }), 0);
    struct digest texts = { 0 };
    int64_t last = 0;
    for (int64_t seq; (seq = readback_add_text(trace, 100 * KIB, &texts)) >= 0;)
        last = seq;

    struct error err;
    ck_assert(!trace_check(trace, &err));
    assert_contains(err.message, "File too large");
    trace_begin_end(trace);
    ck_assert(!trace_close(trace, &err));
    struct readback reading = readback_of(test_path("t"));
    ck_assert(reading.state == TRACE_CUT && reading.records > last);
}
