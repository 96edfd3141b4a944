#include "tests/fuzz/support/traces.h"

#include "common/trace/frame_writer.h"
#include "tests/fuzz/support/fuzz.h"

#include <fcntl.h>

static void append_record(struct buffer *records, struct span line, size_t seq)
{
    if (span_starts_with(line, "{")) {
        buffer_format(records, "{\"seq\":%zu,", seq);
        if (!span_contains(line, span_of("\"ns\":")))
            buffer_format(records, "\"ns\":%zu,", seq * 1000000);
        line = span_skip(line, 1);
    }
    buffer_append(records, line);
    buffer_append_byte(records, '\n');
}

void traces_forge(const char *path, struct span lines)
{
    static struct frame_writer writer; /* Its compressor is slow to make. */
    fuzz_write(path, span_of(""));
    writer.fd = open(path, O_WRONLY | O_CLOEXEC);
    writer.chain = (struct digest){ 0 };

    AUTO(buffer_free) struct buffer records = { 0 };
    size_t seq = 0;
    for (struct span line; span_split(&lines, '\n', &line);) {
        if (line.size > 0)
            append_record(&records, line, seq++);
        if (records.size > 0 && (line.size == 0 || lines.size == 0)) {
            REQUIRE(frame_write(&writer, buffer_span(&records)) > 0, "a frame can be written");
            records.size = 0;
        }
    }
    close_fd(&writer.fd);
}

enum trace_state traces_read(const char *path, void (*visit)(const struct trace_record *record))
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct error err = { 0 };
    if (!trace_reader_open(&reader, path, &err))
        return TRACE_INVALID;
    struct trace_record record, last = { .seq = -1 };
    for (; trace_read(&reader, &record, &err); last = record) {
        REQUIRE(record.seq == last.seq + 1 && record.ns >= last.ns, "records come in order");
        REQUIRE((record.kind == RECORD_HEADER) == (record.seq == 0), "only the first is a header");
        if (visit)
            visit(&record);
    }
    REQUIRE(reader.state != TRACE_WHOLE || (last.kind == RECORD_END && last.chained),
            "a whole trace has its end under a hash");
    REQUIRE(reader.state != TRACE_INVALID || err.message[0], "a refusal has a cause");
    return reader.state;
}
