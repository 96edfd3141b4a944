#include "common/trace/reader.h"

#include "common/clock.h"
#include "common/json/number.h"
#include "common/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

static bool unreadable(struct trace_reader *reader, struct error *err)
{
    reader->state = TRACE_INVALID;
    error_store_errno(err, "cannot read %s", reader->path);
    error_store_recovery(err, "Name a trace that you may read; `bellglass list` shows yours.");
    return error_recast(err, ERROR_INVALID);
}

static bool invalid(struct trace_reader *reader, const char *problem, struct error *err)
{
    const struct frame_reader *frames = &reader->frames;
    AUTO_FREE char *where = frames->suspect > 0 && frames->problem
        ? string_format("in bytes %" PRIu64 " to %" PRIu64, frames->offset,
                        frames->offset + frames->suspect - 1)
        : string_format("after %" PRIu64 " verified bytes", frames->offset);
    reader->state = TRACE_INVALID;
    error_store(err, ERROR_INVALID, "%s is %s: %s (at record %" PRId64 ", %s)", reader->path,
                reader->records ? "altered" : "altered, or is no trace", problem,
                reader->framed.records, where);
    return error_advise(err, "Do not rely on this file. Look for an untouched copy.");
}

static bool too_large(struct trace_reader *reader, struct error *err)
{
    uint64_t stated = reader->frames.stated;
    if (stated > reader->allowed) {
        AUTO_FREE char *problem = string_format(
            "the frame would expand to more than the format allows: %" PRIu64 " bytes", stated);
        return invalid(reader, problem, err);
    }
    reader->state = TRACE_INVALID;
    error_store(err, ERROR_INVALID,
                "record %" PRId64 " of %s would take %" PRIu64 " bytes, and the limit is %zu MiB",
                reader->framed.records, reader->path, stated, reader->frames.limit / MIB);
    return error_advise(err, "If you trust the file, set " TRACE_RECORD_VARIABLE "=%" PRIu64 ".",
                        stated / MIB + 1);
}

static size_t record_limit(void)
{
    const char *setting = getenv(TRACE_RECORD_VARIABLE);
    int64_t mib;
    if (!setting || !span_to_count(span_of(setting), &mib))
        return TRACE_RECORD_BYTES;
    size_t wanted = size_min((size_t)mib, TRACE_FRAME_BYTES_MAX / MIB) * MIB;
    return wanted < TRACE_FRAME_BYTES ? TRACE_FRAME_BYTES : wanted;
}

/* This comes before the frames are read: whatever the writer releases later is in them by then. */
static void copy_journal(struct trace_reader *reader)
{
    AUTO_FREE char *path = string_format("%s" TRACE_JOURNAL_SUFFIX, reader->path);
    buffer_free(&reader->journal.records);
    reader->journal = (struct journal_copy){ 0 };
    reader->journal_failed = !journal_read(path, &reader->journal, &reader->journal_error);
}

bool trace_reader_open(struct trace_reader *reader, const char *path, struct error *err)
{
    *reader = (struct trace_reader){
        .path = string_copy(path),
        .frames = { .fd = -1, .limit = TRACE_FRAME_BYTES },
        .json = { .wrapped = true },
        .allowed = TRACE_FRAME_BYTES,
    };
    copy_journal(reader);

    /* O_NONBLOCK, so that opening a FIFO that has no writer cannot hang. */
    reader->frames.fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return (reader->frames.fd >= 0 && fcntl(reader->frames.fd, F_SETFL, 0) == 0)
        || unreadable(reader, err);
}

bool trace_reader_resume(struct trace_reader *reader)
{
    if ((reader->state != TRACE_UNCLOSED && reader->state != TRACE_CUT) || !reader->journal.live
        || reader->recovered)
        return false;
    copy_journal(reader);
    reader->state = reader->file_state = TRACE_READING;
    reader->rest.size = 0;
    return true;
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_record(struct trace_reader *reader, struct span line,
                                struct trace_record *record)
{
    const struct json *fields = json_parse(&reader->json, line);
    if (!fields)
        return json_flaw_cause(reader->json.flaw);
    return record_pick(record, fields) ? NULL : "a record lacks seq, ns or type";
}

static const char *check_order(const struct trace_order *order, const struct trace_record *record)
{
    if (order->seen_end)
        return "a record follows the end";
    if (record->seq != order->records)
        return "a record is missing or out of order";
    if (record->ns < order->last_ns)
        return "time runs backwards";
    if ((record->kind == RECORD_HEADER) != (record->seq == 0))
        return "the header is not the first record";
    return NULL;
}

static bool accept_header(struct trace_reader *reader, const struct json *header, struct error *err)
{
    int64_t format;
    if (!json_to_integer(json_member(header, "format"), &format) || format < 1)
        return invalid(reader, "the header names no format", err);
    if (format > TRACE_FORMAT) {
        reader->state = TRACE_INVALID;
        error_store(err, ERROR_INVALID,
                    "%s has format %" PRId64 ", and this bellglass reads up to %d", reader->path,
                    format, TRACE_FORMAT);
        return error_advise(err, "Read it with a newer bellglass.");
    }

    int64_t limit;
    if (json_to_integer(json_member(header, "maxFrameBytes"), &limit)
        && limit > (int64_t)reader->allowed)
        reader->allowed = size_min((size_t)limit, TRACE_FRAME_BYTES_MAX);
    reader->frames.limit = size_min(reader->allowed, record_limit());

    /* A journal that another trace left under this name holds nothing of this one. */
    if (!json_text_is(json_member(header, "id"), reader->journal.id)) {
        reader->journal.exists = reader->journal.live = false;
        reader->journal.records.size = 0;
    }
    return true;
}

static struct trace_order order_after(const struct trace_record *record)
{
    return (struct trace_order){ record->seq + 1, record->ns, record->kind == RECORD_END };
}

static void set_clock(struct trace_reader *reader, const struct trace_record *record)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    int64_t wall;
    if (clock_parse(json_text(json_member(record->fields, "time"), &scratch), &wall)) {
        reader->clock_wall = wall;
        reader->clock_ns = record->ns;
    }
}

static void keep_time(struct trace_reader *reader, struct trace_record *record)
{
    if (record->seq == 0 || record->kind == RECORD_CLOCK)
        set_clock(reader, record);
    if (__builtin_add_overflow(reader->clock_wall, record->ns - reader->clock_ns, &record->wall))
        record->wall = INT64_MAX;
    if (record->seq == 0 || record->wall < reader->earliest)
        reader->earliest = record->wall;
    if (record->wall > reader->latest)
        reader->latest = record->wall;
}

static bool accept(struct trace_reader *reader, struct trace_record *record, struct error *err)
{
    if (record->seq == 0 && !accept_header(reader, record->fields, err))
        return false;
    if (record->chained)
        reader->framed = order_after(record);
    if (record->seq == reader->records) {
        reader->given = order_after(record);
        keep_time(reader, record);
    }
    if (record->kind == RECORD_RECOVERED) {
        reader->recovered = true;
        int64_t count = 0;
        json_to_integer(json_member(record->fields, "journalRecords"), &count);
        reader->recovered_records = count < 0 ? 0 : clock_earlier(count, record->seq);
    }
    reader->records = reader->given.records;
    reader->journal_records = reader->records - reader->framed.records;
    return true;
}

/* The mark comes last in its frame, but the records before it must be known for what they are. */
static bool ends_with_recovery(struct trace_reader *reader, struct span frame)
{
    frame = span_skip(frame, frame.size - size_min(frame.size, TRACE_RECOVERED_BYTES));
    const char *before = memrchr(frame.data, '\n', frame.size - 1);
    struct span line = span_skip(frame, before ? (size_t)(before - frame.data) + 1 : 0);
    return span_contains(line, span_of(TRACE_RECOVERED))
        && json_text_is(json_member(json_parse(&reader->json, line), "type"), TRACE_RECOVERED);
}

/* Moves on to the next frame or, after the last, to the journal. False if neither follows. */
static bool advance(struct trace_reader *reader, struct error *err)
{
    if (reader->framed.seen_end || reader->recovered) {
        reader->state = reader->recovered ? TRACE_UNCLOSED : TRACE_WHOLE;
        if (frame_reader_has_more(&reader->frames))
            return invalid(reader, "bytes follow the end", err);
        errno = reader->frames.read_error;
        return errno != 0 && unreadable(reader, err);
    }
    enum frame_status status = frame_read(&reader->frames);
    if (status == FRAME_FAILED)
        return unreadable(reader, err);
    if (status == FRAME_TOO_LARGE)
        return too_large(reader, err);
    if (status == FRAME_ALTERED)
        return invalid(reader, reader->frames.problem, err);
    if (status != FRAME_READ && reader->journal_failed) {
        reader->state = TRACE_INVALID;
        *err = reader->journal_error;
        return false;
    }
    if (status == FRAME_END && reader->records == 0 && !reader->journal.exists)
        return invalid(reader, "the file is empty", err);

    if (status != FRAME_READ)
        reader->file_state = status == FRAME_CUT ? TRACE_CUT : TRACE_UNCLOSED;
    reader->rest =
        buffer_span(status == FRAME_READ ? &reader->frames.content : &reader->journal.records);
    reader->in_recovery = status == FRAME_READ && ends_with_recovery(reader, reader->rest);
    return true;
}

/* A power cut can leave anything in a journal, so it counts as far as it makes sense. */
static bool read_journal(struct trace_reader *reader, struct trace_record *record,
                         struct error *err)
{
    record->chained = false;
    record->journaled = true;
    for (struct span line;
         span_has(reader->rest, '\n') && span_split(&reader->rest, '\n', &line);) {
        bool parsed = !parse_record(reader, line, record);
        if (parsed && record->seq < reader->records)
            continue;
        reader->journal_broken =
            !parsed || check_order(&reader->given, record) || record->kind == RECORD_RECOVERED;
        if (reader->journal_broken)
            break;
        return accept(reader, record, err);
    }
    reader->state = reader->file_state;
    return false;
}

static bool read_next(struct trace_reader *reader, struct trace_record *record, struct error *err)
{
    if (reader->state != TRACE_READING)
        return false;
    if (reader->file_state == TRACE_READING && reader->rest.size == 0 && !advance(reader, err))
        return false;
    if (reader->file_state != TRACE_READING)
        return read_journal(reader, record, err);

    struct span line = { 0 };
    span_split(&reader->rest, '\n', &line);
    record->chained = true;
    record->journaled = reader->in_recovery;
    const char *problem =
        reader->recovered ? "a record follows the recovery" : parse_record(reader, line, record);
    if (!problem)
        problem = check_order(&reader->framed, record);
    return problem ? invalid(reader, problem, err) : accept(reader, record, err);
}

bool trace_read(struct trace_reader *reader, struct trace_record *record, struct error *err)
{
    /* A reader that has resumed meets in the frames what it has already given from the journal. */
    for (int64_t wanted = reader->records; read_next(reader, record, err);)
        if (record->seq == wanted)
            return true;
    return false;
}

void trace_reader_close(struct trace_reader *reader)
{
    if (!reader->path)
        return;
    free(take_string(&reader->path));
    frame_reader_free(&reader->frames);
    buffer_free(&reader->journal.records);
    json_reader_free(&reader->json);
}
