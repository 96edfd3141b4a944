#include "common/trace/recovery.h"

#include "common/clock.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "common/trace/frame_writer.h"
#include "common/trace/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

struct recovery {
    const struct ledger *ledger;
    const char *name;
    char *path;
    char *journal_path;
    int journal_fd;
    struct frame_writer frames;
    struct trace_reader reader;
    struct buffer records; /* The frame to add. */
    struct buffer end;     /* An `end` that only the journal holds. */
};

static void recovery_free(struct recovery *recovery)
{
    free(recovery->path);
    free(recovery->journal_path);
    trace_reader_close(&recovery->reader);
    frame_writer_free(&recovery->frames);
    close_fd(&recovery->journal_fd);
    buffer_free(&recovery->records);
    buffer_free(&recovery->end);
}

static int open_own(const char *path, struct stat *status)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fstat(fd, status) < 0)
        return -1;
    errno = EACCES;
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() ? take_fd(&fd) : -1;
}

/* A run that was killed before it made its trace leaves a journal that has never had a record. */
static void remove_unused_journal(const struct recovery *recovery)
{
    struct journal_copy copy = { 0 };
    if (journal_read(recovery->journal_path, &copy, &(struct error){ 0 }) && !copy.released
        && copy.records.size == 0)
        unlink(recovery->journal_path);
    buffer_free(&copy.records);
}

/* The journal's lock is free only once its writer is gone, and keeps other starts away. */
static bool claim(struct recovery *recovery, struct stat *trace)
{
    struct stat journal;
    recovery->journal_fd = open_own(recovery->journal_path, &journal);
    bool is_held = recovery->journal_fd >= 0
        && fcntl(recovery->journal_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) == 0
        && fstat(recovery->journal_fd, &journal) == 0;
    if (is_held) {
        errno = ENOENT;
        recovery->frames.fd = journal.st_nlink > 0 ? open_own(recovery->path, trace) : -1;
    }
    if (recovery->frames.fd < 0 && errno == ENOENT) {
        if (is_held && journal.st_nlink > 0)
            remove_unused_journal(recovery);
        ledger_unmark(recovery->ledger, recovery->name);
    }
    return recovery->frames.fd >= 0;
}

/* Takes from the journal exactly what a reader would have, so that recovery changes no answer. */
static bool gather(struct recovery *recovery, struct error *err)
{
    struct trace_reader *reader = &recovery->reader;
    trace_reader_open(reader, recovery->path, err);
    for (struct trace_record record; trace_read(reader, &record, err);) {
        if (record.chained)
            continue;
        if (!json_text_is(record.type, "end")) {
            buffer_append(&recovery->records, json_source(record.fields));
            buffer_append_byte(&recovery->records, '\n');
        } else if (reader->json.depth < TRACE_EMBEDDED_DEPTH_MAX) {
            buffer_append(&recovery->end, json_source(record.fields));
        }
    }
    if (reader->state == TRACE_INVALID)
        return false;
    if (!reader->journal.exists)
        return error_set(err, ERROR_INVALID, "the journal is not this trace's");
    if (reader->frames.frames == 0 && reader->journal.released)
        return error_set(err, ERROR_INVALID, "the trace has lost its header");
    return true;
}

static void add_mark(struct recovery *recovery, int64_t dropped)
{
    const struct trace_reader *reader = &recovery->reader;
    int64_t held_back = reader->given.seen_end; /* A journal never closes a trace. */
    struct json_writer json = { .out = &recovery->records };
    json_open_object(&json, NULL);
    json_put_integer(&json, "seq", reader->records - held_back);
    json_put_integer(&json, "ns", reader->given.last_ns);
    json_put_string(&json, "type", TRACE_RECOVERED);
    json_put_string(&json, "time", clock_format(clock_wall()).text);
    json_put_integer(&json, "journalRecords", reader->journal_records - held_back);
    json_put_integer(&json, "droppedBytes", dropped);
    if (recovery->end.size > 0 && recovery->end.size < TRACE_RECOVERED_BYTES / 2)
        json_put_source(&json, "end", buffer_span(&recovery->end));
    json_close_object(&json);
    json_end_line(&json);
}

/* The records and their mark share a frame, so that no cut can leave the one without the other. */
static bool fold(struct recovery *recovery, const struct stat *trace, struct ledger_seal *seal,
                 struct error *err)
{
    const struct trace_reader *reader = &recovery->reader;
    struct frame_writer *frames = &recovery->frames;
    off_t sound = (off_t)reader->frames.offset;
    *seal = (struct ledger_seal){ reader->frames.chain, sound, reader->earliest, reader->latest,
                                  false };
    if (reader->state != TRACE_WHOLE && !reader->recovered) {
        add_mark(recovery, trace->st_size - sound);
        if (recovery->records.size > TRACE_FRAME_BYTES)
            return error_set(err, ERROR_INVALID, "the journal holds more than a frame can");
        frames->chain = reader->frames.chain;
        if (ftruncate(frames->fd, sound) < 0 || lseek(frames->fd, sound, SEEK_SET) < 0)
            return error_errno(err, "cannot write it");
        seal->bytes += (int64_t)frame_write(frames, buffer_span(&recovery->records));
        seal->digest = frames->chain;
        if (seal->bytes == sound)
            return error_errno(err, "cannot write it");
    }
    return fdatasync(frames->fd) == 0 || errno == EINVAL || error_errno(err, "cannot write it");
}

/* Each step may be taken twice, so a crash in here is mended by the next start. */
static bool recover(struct recovery *recovery, const struct stat *trace, struct error *err)
{
    const struct trace_reader *reader = &recovery->reader;
    if (!gather(recovery, err))
        return false;

    /* A server is started only once its header is in a frame. */
    bool never_ran = reader->frames.frames == 0;
    struct ledger_entry entry = { .type = never_ran ? LEDGER_DISCARD : LEDGER_RECOVER,
                                  .trace = recovery->name,
                                  .id = reader->journal.id };
    if ((!never_ran && !fold(recovery, trace, &entry.seal, err))
        || !ledger_append(recovery->ledger, &entry, err) || !ledger_sync(recovery->ledger, err))
        return error_recast(err, err->number ? ERROR_HOST : ERROR_INVALID);
    if (never_ran)
        unlink(recovery->path);
    if (never_ran || !reader->journal_broken)
        unlink(recovery->journal_path);
    return true;
}

static char *describe(const struct recovery *recovery)
{
    const struct trace_reader *reader = &recovery->reader;
    size_t count = (size_t)reader->journal_records;
    return string_format("recovered %s, which an earlier run left open, with %zu record%s from "
                         "its journal.%s",
                         recovery->path, count, text_plural(count),
                         reader->journal_broken ? " The rest does not follow on, and stays there."
                                                : "");
}

static void look_at(const struct ledger *ledger, const char *name, int64_t bytes_max,
                    struct list *notices)
{
    AUTO(recovery_free)
    struct recovery recovery = { .ledger = ledger, .name = name, .frames.fd = -1 };
    recovery.path = path_join(ledger->folder, name);
    recovery.journal_path = string_format("%s" TRACE_JOURNAL_SUFFIX, recovery.path);
    struct stat trace;
    if (!claim(&recovery, &trace))
        return;
    if (trace.st_size > bytes_max) {
        list_take(notices,
                  string_format("%s was left open, and is too large to recover at a start. To do "
                                "it: bellglass prune --recover %s",
                                recovery.path, ledger->folder));
        return;
    }

    struct error err = { 0 };
    bool recovered = recover(&recovery, &trace, &err);
    if (!recovered)
        list_take(notices, string_format("cannot recover %s: %s", recovery.path, err.message));
    else if (recovery.reader.frames.frames > 0)
        list_take(notices, describe(&recovery));
    if (recovered || err.kind != ERROR_HOST) /* A full disk is worth another try. */
        ledger_unmark(ledger, name);
}

void recovery_run(const struct ledger *ledger, struct recovery_budget budget, struct list *notices)
{
    int fd = ledger->path ? openat(ledger->marks, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    DIR *marks = fd >= 0 ? fdopendir(fd) : NULL;
    if (!marks) {
        close_fd(&fd);
        return;
    }
    int64_t start = clock_monotonic();
    for (struct dirent *entry; clock_monotonic() - start < budget.ns && (entry = readdir(marks));) {
        struct span mark = span_of(entry->d_name);
        if (!span_ends_with(mark, LEDGER_MARK_SUFFIX))
            continue;
        AUTO_FREE char *name = span_copy(span_head(mark, mark.size - strlen(LEDGER_MARK_SUFFIX)));
        look_at(ledger, name, budget.trace_bytes, notices);
    }
    closedir(marks);
}
