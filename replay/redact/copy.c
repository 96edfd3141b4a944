#include "replay/redact/copy.h"

#include "common/disk.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/sign/armor.h"
#include "common/trace/frame_writer.h"
#include "common/trace/reader.h"

#include <inttypes.h>
#include <sys/stat.h>

#define FRAME_TARGET (512 * KIB)

struct copy {
    struct signer signer;
    struct redaction *redaction;
    struct trace_reader reader;
    struct frame_writer frames;
    struct buffer record;
    struct buffer waiting;
    bool in_recovery;
    bool same_source; /* The second reading has met the digest of the first. */
};

static void copy_free(struct copy *copy)
{
    signer_free(&copy->signer);
    trace_reader_close(&copy->reader);
    frame_writer_free(&copy->frames);
    buffer_free(&copy->record);
    buffer_free(&copy->waiting);
}

/* The header names the source's digest, which is known only at its end. So it is read twice. */
static bool survey(struct redaction *redaction, struct error *err)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    trace_reader_open(&reader, redaction->source, err);
    for (struct trace_record record; trace_read(&reader, &record, err);)
        continue;
    if (reader.state == TRACE_INVALID)
        return false;
    if (reader.frames.frames == 0)
        return error_set(err, ERROR_INVALID, "%s stops before its header ends", reader.path);

    redaction->source_digest = reader.frames.chain;
    redaction->source_frames = reader.frames.frames;
    redaction->closed = reader.state == TRACE_WHOLE;

    /* An `end` that only the journal holds would close the copy of a trace that is not closed. */
    int64_t unproven_end = reader.given.seen_end && !redaction->closed;
    redaction->source_records = reader.records - unproven_end;
    redaction->journal_records = reader.journal_records + reader.recovered_records - unproven_end;
    return true;
}

static bool create(struct copy *copy, struct error *err)
{
    static const char *const suffixes[] = { "", TRACE_JOURNAL_SUFFIX, SIGNATURE_SUFFIX };

    const char *output = copy->redaction->output;
    for (size_t i = 0; i < COUNT(suffixes); i++) {
        AUTO_FREE char *path = string_format("%s%s", output, suffixes[i]);
        if (disk_lstat(path, &(struct stat){ 0 })) {
            error_store(err, ERROR_USAGE, "%s exists", path);
            return error_advise(err, "Name a new file: nothing is ever overwritten.");
        }
    }
    copy->frames.file_hash = signer_start(&copy->signer, copy->redaction->key);
    copy->frames.fd = armor_create(output, 0600);
    return copy->frames.fd >= 0 || error_errno(err, "cannot create %s", output);
}

static bool flush(struct copy *copy, struct error *err)
{
    if (copy->waiting.size > 0 && frame_write(&copy->frames, buffer_span(&copy->waiting)) == 0)
        return error_errno(err, "cannot write %s", copy->redaction->output);
    buffer_clear(&copy->waiting);
    return true;
}

/* A copy of a copy names its own source, and keeps what that one said inside. */
static void name_source(struct copy *copy)
{
    const struct redaction *redaction = copy->redaction;
    AUTO(buffer_free) struct buffer old = copy->record;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { .wrapped = true };
    const struct json *header = json_parse(&reader, buffer_span(&old));
    copy->record = (struct buffer){ 0 };
    struct json_writer json = { .out = &copy->record };
    json_open_object(&json, NULL);
    JSON_EACH (key, header) {
        if (json_text_is(key, "redacted"))
            continue;
        json_put_key(&json, json_text(key, &scratch));
        json_put_source(&json, NULL, json_source(json_value_of(key)));
    }
    json_open_object(&json, "redacted");
    json_put_string(&json, "source", digest_format(&redaction->source_digest).named);
    json_put_integer(&json, "journalRecords", redaction->journal_records);
    if (json_member(header, "redacted"))
        json_put_value(&json, "earlier", json_member(header, "redacted"));
    json_close_object(&json);
    json_close_object(&json);
}

static bool add_record(struct copy *copy, const struct trace_record *record, struct error *err)
{
    struct redaction *redaction = copy->redaction;
    redaction->changed_records += censor_apply(redaction->censor, record->fields, &copy->record);
    if (record->seq == 0)
        name_source(copy);
    buffer_append_byte(&copy->record, '\n');
    if (copy->record.size > (record->seq == 0 ? TRACE_FRAME_BYTES : copy->reader.frames.limit)) {
        error_store(err, ERROR_USAGE, "the markers make record %" PRId64 " too large", record->seq);
        return error_advise(err, "Use patterns that match longer runs, or a --pointer.");
    }

    /* The header gets a frame of its own, as do a large record and what a recovery added. */
    bool recovered = record->chained && record->journaled;
    size_t target = recovered ? TRACE_FRAME_BYTES : FRAME_TARGET;
    if ((record->seq == 1 || recovered != copy->in_recovery
         || copy->waiting.size + copy->record.size > target)
        && !flush(copy, err))
        return false;
    copy->in_recovery = recovered;
    buffer_append(&copy->waiting, buffer_span(&copy->record));
    return true;
}

static bool refuse_changed(const struct redaction *redaction, struct error *err)
{
    error_store(err, ERROR_INVALID, "%s changed while it was being copied", redaction->source);
    return error_advise(err, "Redact a file that nothing else rewrites.");
}

/* The last frame, which would close the copy, waits until the source has proved to be the same. */
static bool copy_records(struct copy *copy, struct error *err)
{
    const struct redaction *redaction = copy->redaction;
    struct trace_reader *reader = &copy->reader;
    trace_reader_open(reader, redaction->source, err);
    for (struct trace_record record; reader->records < redaction->source_records;) {
        if (!trace_read(reader, &record, err))
            return reader->state != TRACE_INVALID && refuse_changed(redaction, err);
        if (reader->frames.frames == redaction->source_frames)
            copy->same_source = digest_equals(&reader->frames.chain, &redaction->source_digest);
        if (!add_record(copy, &record, err))
            return false;
    }
    if (!copy->same_source || reader->given.seen_end != redaction->closed)
        return refuse_changed(redaction, err);
    return flush(copy, err)
        && (fdatasync(copy->frames.fd) == 0
            || error_errno(err, "cannot write %s", redaction->output));
}

bool redaction_run(struct redaction *redaction, struct error *err)
{
    AUTO(copy_free) struct copy copy = { .redaction = redaction, .frames.fd = -1 };
    if (!survey(redaction, err) || !create(&copy, err))
        return false;
    bool done = signer_reserve(&copy.signer, redaction->output, err) && copy_records(&copy, err)
        && signer_finish(&copy.signer, err);
    if (!done)
        unlink(redaction->output);
    redaction->digest = copy.frames.chain;
    return done;
}
