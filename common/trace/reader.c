#include "common/trace/reader.h"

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
    reader->state = TRACE_INVALID;
    error_store(err, ERROR_INVALID,
                "%s is %s: %s (at record %" PRId64 ", after %" PRIu64 " verified bytes)",
                reader->path, reader->records ? "altered" : "altered, or is no trace", problem,
                reader->records, reader->frames.offset);
    return error_advise(err, "Do not rely on this file. Look for an untouched copy.");
}

bool trace_reader_open(struct trace_reader *reader, const char *path, struct error *err)
{
    *reader = (struct trace_reader){
        .path = string_copy(path),
        .frames = { .fd = -1, .limit = TRACE_FRAME_BYTES },
        .json = { .wrapped = true },
    };

    /* The journal first: whatever its writer releases later is in the file by then. */
    AUTO_FREE char *journal = string_format("%s" TRACE_JOURNAL_SUFFIX, path);
    reader->journal_failed = !journal_read(journal, &reader->journal, &reader->journal_error);

    /* O_NONBLOCK, so that opening a FIFO that has no writer cannot hang. */
    reader->frames.fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return (reader->frames.fd >= 0 && fcntl(reader->frames.fd, F_SETFL, 0) == 0)
        || unreadable(reader, err);
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_record(struct trace_reader *reader, struct span line,
                                struct trace_record *record)
{
    record->fields = json_parse(&reader->json, line);
    if (!record->fields)
        return json_flaw_cause(reader->json.flaw);
    record->type = json_member(record->fields, "type");
    if (!json_to_integer(json_member(record->fields, "seq"), &record->seq)
        || !json_to_integer(json_member(record->fields, "ns"), &record->ns)
        || !json_is(record->type, JSON_STRING))
        return "a record lacks seq, ns or type";
    return NULL;
}

static const char *check_order(const struct trace_reader *reader, const struct trace_record *record)
{
    if (reader->seen_end)
        return "a record follows the end";
    if (record->seq != reader->records)
        return "a record is missing or out of order";
    if (record->ns < reader->last_ns)
        return "time runs backwards";
    if (json_text_is(record->type, "header") != (record->seq == 0))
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
        && limit > (int64_t)reader->frames.limit)
        reader->frames.limit = size_min((size_t)limit, TRACE_FRAME_BYTES_MAX);

    /* A journal that another trace left under this name holds nothing of this one. */
    if (!json_text_is(json_member(header, "id"), reader->journal.id)) {
        reader->journal.exists = false;
        reader->journal.records.size = 0;
    }
    return true;
}

static bool accept(struct trace_reader *reader, const struct trace_record *record,
                   struct error *err)
{
    if (record->seq == 0 && !accept_header(reader, record->fields, err))
        return false;
    reader->records++;
    reader->last_ns = record->ns;
    reader->seen_end = json_text_is(record->type, "end");
    return true;
}

/* Moves on to the next frame or, after the last, to the journal. False if neither follows. */
static bool advance(struct trace_reader *reader, struct error *err)
{
    if (reader->seen_end) {
        reader->state = TRACE_WHOLE;
        return frame_reader_has_more(&reader->frames)
            && invalid(reader, "bytes follow the end", err);
    }
    enum frame_status status = frame_read(&reader->frames);
    if (status == FRAME_FAILED)
        return unreadable(reader, err);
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
    return true;
}

/* A power cut can leave anything in a journal, so it counts as far as it makes sense. */
static bool read_journal(struct trace_reader *reader, struct trace_record *record,
                         struct error *err)
{
    record->chained = false;
    for (struct span line; span_split(&reader->rest, '\n', &line);) {
        if (parse_record(reader, line, record))
            break;
        if (record->seq < reader->records)
            continue;
        if (check_order(reader, record))
            break;
        reader->journal_records++;
        return accept(reader, record, err);
    }
    reader->state = reader->file_state;
    return false;
}

bool trace_read(struct trace_reader *reader, struct trace_record *record, struct error *err)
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
    const char *problem = parse_record(reader, line, record);
    if (!problem)
        problem = check_order(reader, record);
    return problem ? invalid(reader, problem, err) : accept(reader, record, err);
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
