/* A trace's frames and chain: what is written comes back, and any change is noticed. */
#include "common/memory.h"
#include "common/trace/frame_writer.h"
#include "tests/unit/support/readback.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>

/* Two frames: the header's, and one for the rest. */
static void write_small_trace(struct buffer *bytes)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "a", "{}"), "'result':{}");
    sample_close(trace);
    ck_assert_int_eq(readback_of(test_path("t")).state, TRACE_WHOLE);
    readback_load(test_path("t"), bytes);
}

TEST(records_of_any_size_come_back_in_order)
{
    /* Enough to wrap the journal's ring several times, and one record that cannot fit in it. */
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    struct digest texts = { 0 };
    for (size_t i = 0; i < 400; i++)
        ck_assert_int_gt(
            readback_add_text(trace, i == 200 ? 5 * MIB : test_random(1U << i % 20), &texts), 0);
    sample_close(trace);

    struct readback reading = readback_of(test_path("t"));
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
                || readback_of(path).state != (masks[i] ? TRACE_INVALID : TRACE_WHOLE))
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
            struct readback reading = readback_of(test_file("f", buffer_span(&forged)));
            ck_assert_msg(reading.state == TRACE_INVALID, "byte %zu, change %zu", at, i);
            if (at + 2 < first)
                assert_contains(reading.err.message, "(at record 0, ");
            else if (at >= first)
                ck_assert_int_gt(reading.records, 0);
        }
    }
    file.data[first - 1] ^= 1;
    AUTO_FREE char *where = string_format("in bytes 0 to %zu)", first - 1);
    assert_contains(readback_of(test_file("f", whole)).err.message, where);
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
        ck_assert_int_eq(readback_of(test_file("cut", kept)).state,
                         after_link ? TRACE_UNCLOSED : TRACE_CUT);
    }
    ck_assert_int_eq(readback_of(test_file("cut", span_of(""))).state, TRACE_INVALID);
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
        ck_assert_int_eq(readback_of(test_file("f", buffer_span(&forged))).state, TRACE_INVALID);
    }
}

TEST(trace_that_was_compressed_again_does_not_pass_for_a_cut_one)
{
    struct span records = span_of(sample_json(READBACK_HEADER "{'seq':1,'ns':0,'type':'end'}\n"));
    char frame[256];
    size_t size = ZSTD_compress(frame, sizeof(frame), records.data, records.size, 1);
    struct readback reading = readback_of(test_file("t", (struct span){ frame, size }));
    ck_assert_int_eq(reading.state, TRACE_INVALID);
    assert_contains(reading.err.message, "no hash chain");
}

TEST(sound_chain_does_not_excuse_unsound_records)
{
    static const char *const examples[][2] = {
        { "{'seq':0,'ns':0,'type':'stderr'}\n", "header is not the first" },
        { "{'seq':0,'ns':0,'type':'header'}\n", "names no format" },
        { "{'seq':0,'ns':0,'type':'header','format':2}\n", "has format 2" },
        { READBACK_HEADER "{'seq':1,'ns':0,'type':'header'}\n", "header is not the first" },
        { READBACK_HEADER "{'seq':2,'ns':0,'type':'end'}\n", "missing or out of order" },
        { READBACK_HEADER "{'seq':1,'ns':-1,'type':'end'}\n", "time runs backwards" },
        { READBACK_HEADER "{'seq':1,'type':'end'}\n", "lacks seq, ns or type" },
        { READBACK_HEADER "{'seq':1,'seq':1,'ns':0,'type':'end'}\n", "appears twice" },
        { READBACK_HEADER "{'seq':1,'ns':0,'type':'end'}", "whole records" },
        { READBACK_HEADER "{'seq':1,'ns':0,'type':'end'}\n{'seq':2,'ns':0,'type':'x'}\n",
          "follows the end" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct readback reading =
            readback_of(sample_forge("t", span_of(sample_json(examples[i][0]))));
        ck_assert(reading.state == TRACE_INVALID && reading.err.kind == ERROR_INVALID);
        assert_contains(reading.err.message, examples[i][1]);
    }
}

TEST(frame_that_expands_past_the_bound_is_refused_unopened)
{
    AUTO_FREE char *records =
        memset(memory_new(TRACE_FRAME_BYTES + 1, 1), '\n', TRACE_FRAME_BYTES + 1);
    const char *path = sample_forge("t", (struct span){ records, TRACE_FRAME_BYTES + 1 });
    assert_contains(readback_of(path).err.message, "would expand to more");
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
    ck_assert_int_eq(readback_of(path).state, TRACE_WHOLE);
    setenv(TRACE_RECORD_VARIABLE, "17", 1);
    struct readback reading = readback_of(path);
    assert_contains(reading.err.message, "the limit is 17 MiB");
    assert_contains(reading.err.recovery, TRACE_RECORD_VARIABLE "=18");

    unsetenv(TRACE_RECORD_VARIABLE);
    record[KIB] = '\n';
    assert_contains(readback_of(forge_after_lax_header(span_of(record))).err.message,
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
            readback_add_text(trace, round == 30 ? 5 * MIB : test_random(200 * KIB), &texts);
        else
            sample_close(trace);
        ck_assert(trace_reader_resume(&reader));
    }
    for (struct trace_record record; trace_read(&reader, &record, &err);)
        ck_assert_int_eq(record.seq, next++);
    ck_assert(reader.state == TRACE_WHOLE && reader.journal_records == 0 && next >= 62);
    ck_assert(!trace_reader_resume(&reader));
}
