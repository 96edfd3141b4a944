#include "tests/unit/support/readback.h"

#include "common/io.h"
#include "common/memory.h"

struct readback readback_of(const char *path)
{
    struct readback reading = { 0 };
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

int64_t readback_add_text(struct trace_writer *trace, size_t size, struct digest *texts)
{
    AUTO_FREE char *text = memory_new(size, 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)('a' + test_random(26));
    *texts = digest_chain(texts, (struct span){ text, size });
    json_put_bytes(trace_begin(trace, "stderr"), "text", (struct span){ text, size });
    return trace_commit(trace);
}

void readback_load(const char *path, struct buffer *bytes)
{
    struct error err;
    ck_assert(io_read_file(path, 64 * MIB, bytes, &err));
}
