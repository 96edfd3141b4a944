#include "common/io.h"
#include "common/memory.h"
#include "common/trace/frame_writer.h"
#include "common/trace/reader.h"
#include "tests/unit/support/sample.h"

#include <fcntl.h>
#include <signal.h>
#include <sodium.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define HEADER "{'seq':0,'ns':0,'type':'header','format':1,'id':'x'}\n"

struct reading {
    enum trace_state state;
    int64_t records;
    int64_t journal_records;
    struct digest texts; /* Of every `text`, chained in order. */
    struct error err;
};

static struct reading read_trace(const char *path)
{
    struct reading reading = { 0 };
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    trace_reader_open(&reader, path, &reading.err);
    struct span text;
    for (struct trace_record record; trace_read(&reader, &record, &reading.err);)
        if (json_member_bytes(record.fields, "text", &scratch, &text))
            reading.texts = digest_chain(&reading.texts, text);
    reading.state = reader.state;
    reading.records = reader.records;
    reading.journal_records = reader.journal_records;
    return reading;
}

/* Adds a record of this many random letters, and chains them into `texts`. */
static int64_t add_text(struct trace_writer *trace, size_t size, struct digest *texts)
{
    AUTO_FREE char *text = memory_new(size, 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)('a' + test_random(26));
    *texts = digest_chain(texts, (struct span){ text, size });
    json_put_bytes(trace_begin(trace, "stderr"), "text", (struct span){ text, size });
    return trace_commit(trace);
}

static void load(const char *path, struct buffer *bytes)
{
    struct error err;
    ck_assert(io_read_file(path, 64 * MIB, bytes, &err));
}

/* Two frames: the header's, and one for the rest. */
static void write_small_trace(struct buffer *bytes)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "a", "{}"), "'result':{}");
    sample_close(trace);
    ck_assert_int_eq(read_trace(test_path("t")).state, TRACE_WHOLE);
    load(test_path("t"), bytes);
}

TEST(records_of_any_size_come_back_in_order)
{
    /* Enough to wrap the journal's ring several times, and one record that cannot fit in it. */
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    struct digest texts = { 0 };
    for (size_t i = 0; i < 400; i++)
        ck_assert_int_gt(add_text(trace, i == 200 ? 5 * MIB : test_random(1U << i % 20), &texts),
                         0);
    sample_close(trace);

    struct reading reading = read_trace(test_path("t"));
    ck_assert(reading.state == TRACE_WHOLE && reading.journal_records == 0);
    ck_assert_mem_eq(&reading.texts, &texts, sizeof(texts));
    struct stat status;
    ck_assert(stat(test_path("t"), &status) == 0 && (status.st_mode & 0777) == 0600);
    ck_assert_int_lt(access(test_path("t.journal"), F_OK), 0);
}

/* This reads the file by its documentation, with none of the code that wrote it. */
TEST(file_is_zstd_frames_each_followed_by_its_chained_hash)
{
    AUTO(buffer_free) struct buffer file = { 0 };
    write_small_trace(&file);
    unsigned char hashed[32 + 4096] = { 0 };
    for (struct span rest = buffer_span(&file); rest.size > 0;) {
        size_t size = ZSTD_findFrameCompressedSize(rest.data, rest.size);
        ck_assert(size <= 4096 && size + 40 <= rest.size);
        memcpy(hashed + 32, rest.data, size);
        unsigned char hash[32];
        crypto_generichash_blake2b(hash, 32, hashed, 32 + size, NULL, 0);
        ck_assert_mem_eq(rest.data + size, "\x50\x2A\x4D\x18\x20\0\0\0", 8);
        ck_assert_mem_eq(rest.data + size + 8, hash, 32);
        memcpy(hashed, hash, 32);
        rest = span_skip(rest, size + 40);
    }
    char text[4096] = "";
    ck_assert(!ZSTD_isError(ZSTD_decompress(text, sizeof(text) - 1, file.data, file.size)));
    assert_contains(text, sample_json("{'seq':0,'ns':0,'type':'header','format':1,'id':'2"));
    assert_contains(text, sample_json("'type':'end','records':4,"));
}

TEST(every_changed_byte_is_invalid)
{
    /* The last puts the byte back. */
    static const int masks[] = { 1, 2, 4, 8, 16, 32, 64, 128, 0x55, 0xFF, 0 };
    AUTO(buffer_free) struct buffer file = { 0 };
    write_small_trace(&file);
    const char *path = test_path("t");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    for (size_t at = 0; at < file.size; at++) {
        for (size_t i = 0; i < COUNT(masks); i++) {
            char byte = (char)(file.data[at] ^ masks[i]);
            if (pwrite(fd, &byte, 1, (off_t)at) != 1
                || read_trace(path).state != (masks[i] ? TRACE_INVALID : TRACE_WHOLE))
                ck_abort_msg("byte %zu of %zu, changed by %#x", at, file.size, masks[i]);
        }
    }
}

TEST(every_removed_added_or_swapped_byte_is_found_in_its_frame)
{
    AUTO(buffer_free) struct buffer file = { 0 };
    write_small_trace(&file);
    struct span whole = buffer_span(&file);
    size_t first = ZSTD_findFrameCompressedSize(file.data, file.size) + TRACE_LINK_SIZE;
    for (size_t at = 0; at + 1 < file.size; at++) {
        const char swapped[] = { file.data[at + 1], file.data[at] };
        const struct span middles[] = { { swapped, 1 }, { swapped, 2 }, { file.data + at, 2 } };
        for (size_t i = 0; i < COUNT(middles) && swapped[0] != swapped[1]; i++) {
            AUTO(buffer_free) struct buffer forged = { 0 };
            buffer_append(&forged, span_head(whole, at));
            buffer_append(&forged, middles[i]);
            buffer_append(&forged, span_skip(whole, at + (i == 2 ? 1 : 2)));
            struct reading reading = read_trace(test_file("f", buffer_span(&forged)));
            ck_assert_msg(reading.state == TRACE_INVALID, "byte %zu, change %zu", at, i);
            if (at + 2 < first)
                assert_contains(reading.err.message, "(at record 0, ");
            else if (at >= first)
                ck_assert_int_gt(reading.records, 0);
        }
    }
    file.data[first - 1] ^= 1;
    AUTO_FREE char *where = string_format("in bytes 0 to %zu)", first - 1);
    assert_contains(read_trace(test_file("f", whole)).err.message, where);
}

TEST(every_cut_is_told_from_a_whole_trace_and_from_a_change)
{
    AUTO(buffer_free) struct buffer file = { 0 };
    write_small_trace(&file);
    for (size_t size = 1; size < file.size; size++) {
        struct span kept = span_head(buffer_span(&file), size);
        bool after_link = size > TRACE_LINK_SIZE
            && memcmp(kept.data + size - TRACE_LINK_SIZE, TRACE_LINK_HEAD, TRACE_LINK_HEAD_SIZE)
                == 0;
        ck_assert_int_eq(read_trace(test_file("cut", kept)).state,
                         after_link ? TRACE_UNCLOSED : TRACE_CUT);
    }
    ck_assert_int_eq(read_trace(test_file("cut", span_of(""))).state, TRACE_INVALID);
}

TEST(nothing_can_be_added_removed_or_repeated)
{
    AUTO(buffer_free) struct buffer file = { 0 };
    write_small_trace(&file);
    struct span whole = buffer_span(&file);
    size_t first = ZSTD_findFrameCompressedSize(file.data, file.size) + TRACE_LINK_SIZE;
    const struct span forgeries[][2] = {
        { whole, span_of("\n") },
        { whole, whole },
        { span_skip(whole, first), span_of("") },
        { span_head(whole, first), whole },
        { span_head(whole, first - TRACE_LINK_SIZE), span_skip(whole, first) },
    };
    for (size_t i = 0; i < COUNT(forgeries); i++) {
        AUTO(buffer_free) struct buffer forged = { 0 };
        buffer_append(&forged, forgeries[i][0]);
        buffer_append(&forged, forgeries[i][1]);
        ck_assert_int_eq(read_trace(test_file("f", buffer_span(&forged))).state, TRACE_INVALID);
    }
}

TEST(trace_that_was_compressed_again_does_not_pass_for_a_cut_one)
{
    struct span records = span_of(sample_json(HEADER "{'seq':1,'ns':0,'type':'end'}\n"));
    char frame[256];
    size_t size = ZSTD_compress(frame, sizeof(frame), records.data, records.size, 1);
    struct reading reading = read_trace(test_file("t", (struct span){ frame, size }));
    ck_assert_int_eq(reading.state, TRACE_INVALID);
    assert_contains(reading.err.message, "no hash chain");
}

TEST(sound_chain_does_not_excuse_unsound_records)
{
    static const char *const examples[][2] = {
        { "{'seq':0,'ns':0,'type':'stderr'}\n", "header is not the first" },
        { "{'seq':0,'ns':0,'type':'header'}\n", "names no format" },
        { "{'seq':0,'ns':0,'type':'header','format':2}\n", "has format 2" },
        { HEADER "{'seq':1,'ns':0,'type':'header'}\n", "header is not the first" },
        { HEADER "{'seq':2,'ns':0,'type':'end'}\n", "missing or out of order" },
        { HEADER "{'seq':1,'ns':-1,'type':'end'}\n", "time runs backwards" },
        { HEADER "{'seq':1,'type':'end'}\n", "lacks seq, ns or type" },
        { HEADER "{'seq':1,'seq':1,'ns':0,'type':'end'}\n", "appears twice" },
        { HEADER "{'seq':1,'ns':0,'type':'end'}", "whole records" },
        { HEADER "{'seq':1,'ns':0,'type':'end'}\n{'seq':2,'ns':0,'type':'x'}\n",
          "follows the end" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct reading reading =
            read_trace(sample_forge("t", span_of(sample_json(examples[i][0]))));
        ck_assert(reading.state == TRACE_INVALID && reading.err.kind == ERROR_INVALID);
        assert_contains(reading.err.message, examples[i][1]);
    }
}

TEST(frame_that_expands_past_the_bound_is_refused_unopened)
{
    AUTO_FREE char *records =
        memset(memory_new(TRACE_FRAME_BYTES + 1, 1), '\n', TRACE_FRAME_BYTES + 1);
    const char *path = sample_forge("t", (struct span){ records, TRACE_FRAME_BYTES + 1 });
    assert_contains(read_trace(path).err.message, "would expand to more");
}

/* A header that allows the most, and then a frame. */
static const char *forge_after_lax_header(struct span records)
{
    static const char header[] = "{'seq':0,'ns':0,'type':'header','format':1,"
                                 "'maxFrameBytes':1073741824}\n";
    const char *path = test_file("t", span_of(""));
    struct frame_writer writer = { .fd = open(path, O_WRONLY | O_CLOEXEC) };
    ck_assert(frame_write(&writer, span_of(sample_json(header))) && frame_write(&writer, records));
    frame_writer_free(&writer);
    return path;
}

TEST(header_cannot_raise_the_readers_own_limit)
{
    AUTO_FREE char *record =
        string_format("{\"seq\":1,\"ns\":0,\"type\":\"end\"}%*s\n", 17 << 20, "");
    const char *path = forge_after_lax_header(span_of(record));
    ck_assert_int_eq(read_trace(path).state, TRACE_WHOLE);
    setenv(TRACE_RECORD_VARIABLE, "17", 1);
    struct reading reading = read_trace(path);
    assert_contains(reading.err.message, "the limit is 17 MiB");
    assert_contains(reading.err.recovery, TRACE_RECORD_VARIABLE "=18");

    unsetenv(TRACE_RECORD_VARIABLE);
    record[KIB] = '\n';
    assert_contains(read_trace(forge_after_lax_header(span_of(record))).err.message,
                    "several records");
}

TEST(resumed_reader_gives_each_record_once)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct error err;
    struct digest texts = { 0 };
    int64_t next = 0;
    ck_assert(trace_reader_open(&reader, test_path("t"), &err));
    for (size_t round = 0; round <= 60; round++) {
        for (struct trace_record record; trace_read(&reader, &record, &err);)
            ck_assert_int_eq(record.seq, next++);
        ck_assert_int_gt(next, (int64_t)round);
        if (round < 60)
            add_text(trace, round == 30 ? 5 * MIB : test_random(200 * KIB), &texts);
        else
            sample_close(trace);
        ck_assert(trace_reader_resume(&reader));
    }
    for (struct trace_record record; trace_read(&reader, &record, &err);)
        ck_assert_int_eq(record.seq, next++);
    ck_assert(reader.state == TRACE_WHOLE && reader.journal_records == 0 && next >= 62);
    ck_assert(!trace_reader_resume(&reader));
}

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
            add_text(trace, size, &texts);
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
    struct reading reading = read_trace(test_path("t"));
    ck_assert(reading.state == TRACE_UNCLOSED || reading.state == TRACE_CUT);
    ck_assert_mem_eq(&reading.texts, &texts, sizeof(texts));
    ck_assert(digest_file(test_path("t.journal"), &after, &err));
    ck_assert_mem_eq(&before, &after, sizeof(after));
}

TEST(killed_writer_loses_no_record_in_a_widened_journal)
{
    struct digest texts = record_and_die(3, 1500 * KIB);
    struct reading reading = read_trace(test_path("t"));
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
        int64_t seq = add_text(trace, 100 * KIB, &texts);
        struct reading reading = read_trace(path);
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
        { "x", HEADER "{'seq':1,'ns':0,'type':'a'}\n", 1 },
        { "x", "{'seq':1,'ns':0,'type':'a'}\njunk\n{'seq':2,'ns':0,'type':'a'}\n", 1 },
        { "x", "{'seq':2,'ns':0,'type':'a'}\n", 0 },
        { "other", "{'seq':1,'ns':0,'type':'a'}\n", 0 },
    };
    const char *path = sample_forge("t", span_of(sample_json(HEADER)));
    for (size_t i = 0; i < COUNT(examples); i++) {
        forge_journal(examples[i].id, examples[i].records);
        struct reading reading = read_trace(path);
        ck_assert_int_eq(reading.state, TRACE_UNCLOSED);
        ck_assert_int_eq(reading.journal_records, examples[i].taken);
    }
}

TEST(damaged_journal_matters_only_where_the_trace_needs_it)
{
    test_file("t.journal", span_of("junk"));
    struct reading unclosed = read_trace(sample_forge("t", span_of(sample_json(HEADER))));
    ck_assert(unclosed.state == TRACE_INVALID && unclosed.records == 1);
    assert_contains(unclosed.err.message, "t.journal is damaged");

    sample_forge("t", span_of(sample_json(HEADER "{'seq':1,'ns':0,'type':'end'}\n")));
    ck_assert_int_eq(read_trace(test_path("t")).state, TRACE_WHOLE);
}

TEST(link_in_place_of_a_journal_is_not_followed)
{
    const char *path = sample_forge("t", span_of(sample_json(HEADER)));
    forge_journal("x", "{'seq':1,'ns':0,'type':'a'}\n");
    ck_assert_int_eq(read_trace(path).journal_records, 1);

    ck_assert_int_eq(rename(test_path("t.journal"), test_path("elsewhere")), 0);
    ck_assert_int_eq(symlink("elsewhere", test_path("t.journal")), 0);
    struct reading linked = read_trace(path);
    ck_assert(linked.state == TRACE_INVALID && linked.records == 1);
    assert_contains(linked.err.message, "t.journal is a link");
}

TEST(existing_trace_or_journal_is_never_overwritten)
{
    test_file("run.jsonl.zst", span_of("kept"));
    test_file("run-2.jsonl.zst.journal", span_of("kept"));
    sample_close(sample_start("run.jsonl.zst", SAMPLE_TRACED));

    AUTO(buffer_free) struct buffer kept = { 0 };
    load(test_path("run.jsonl.zst"), &kept);
    load(test_path("run-2.jsonl.zst.journal"), &kept);
    assert_span_is(buffer_span(&kept), "keptkept");
    ck_assert_int_lt(access(test_path("run-2.jsonl.zst"), F_OK), 0);
    ck_assert_int_eq(read_trace(test_path("run-3.jsonl.zst")).state, TRACE_WHOLE);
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
    for (int64_t seq; (seq = add_text(trace, 100 * KIB, &texts)) >= 0;)
        last = seq;

    struct error err;
    ck_assert(!trace_check(trace, &err));
    assert_contains(err.message, "File too large");
    trace_begin_end(trace);
    ck_assert(!trace_close(trace, &err));
    struct reading reading = read_trace(test_path("t"));
    ck_assert(reading.state == TRACE_CUT && reading.records > last);
}
