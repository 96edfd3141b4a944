#include "common/trace/writer.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/frame_writer.h"
#include "common/trace/journal.h"
#include "common/trace/recovery.h"
#include "common/trace/store.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>

/* A frame is cut when this much waits, or when the oldest record has waited this long. */
#define FRAME_TARGET (512 * KIB)
#define FRAME_DELAY NS_PER_SECOND

/* Wall time is noted this often, and whenever it has jumped this far against the monotonic clock.
 */
#define CLOCK_PERIOD (600 * NS_PER_SECOND)
#define CLOCK_JUMP (100 * NS_PER_MS)

struct trace_writer {
    struct trace_files files;
    struct trace_options options;
    struct journal journal;
    struct frame_writer frames;
    struct ledger ledger;

    /* The recording thread's own. */
    struct buffer record;
    struct json_writer json;
    int64_t seq;
    int64_t origin;
    int64_t noted_monotonic;
    int64_t noted_wall;
    int64_t earliest; /* Of the wall times that a reader will give the records. */
    int64_t latest;
    bool started;
    bool (*filter)(void *context, struct buffer *record);
    void *filter_context;

    /* Shared with the framing thread. */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t work;
    pthread_cond_t room;
    bool hurry; /* Frame what waits now. */
    bool closing;
    _Atomic int failure; /* An errno. */
    _Atomic uint64_t file_bytes;
};

static size_t backlog(const struct trace_writer *trace)
{
    return journal_peek(&trace->journal).size;
}

static void write_frame(struct trace_writer *trace, struct span records)
{
    size_t size = frame_write(&trace->frames, records);
    if (size == 0)
        trace->failure = errno;
    trace->file_bytes += size;
}

static void sync_file(struct trace_writer *trace)
{
    if (fdatasync(trace->frames.fd) < 0 && errno != EINVAL)
        trace->failure = errno;
}

/* Waits, under the lock, until a frame is wanted or `due` has come. */
static void await_work(struct trace_writer *trace, int64_t *due)
{
    while (!trace->hurry && !trace->closing && backlog(trace) < FRAME_TARGET) {
        if (*due == CLOCK_NEVER && backlog(trace) > 0)
            *due = clock_monotonic() + FRAME_DELAY;
        struct timespec until = { *due / NS_PER_SECOND, *due % NS_PER_SECOND };
        if (*due == CLOCK_NEVER)
            pthread_cond_wait(&trace->work, &trace->lock);
        else if (pthread_cond_clockwait(&trace->work, &trace->lock, CLOCK_MONOTONIC, &until) != 0)
            break;
    }
    trace->hurry = false;
    if (*due == CLOCK_NEVER)
        *due = clock_monotonic() + FRAME_DELAY;
}

static void *frame_records(void *argument)
{
    struct trace_writer *trace = argument;
    int64_t due = CLOCK_NEVER;  /* When all that is recorded must be on the disk. */
    bool ledger_synced = false; /* That is done here, so that no start waits for the disk. */
    pthread_mutex_lock(&trace->lock);
    while (!trace->failure && !(trace->closing && backlog(trace) == 0)) {
        await_work(trace, &due);
        struct span records = journal_peek(&trace->journal);
        pthread_mutex_unlock(&trace->lock);

        if (records.size > 0)
            write_frame(trace, records);
        if (!trace->failure)
            journal_release(&trace->journal, records.size);
        if (clock_monotonic() >= due) {
            sync_file(trace);
            ledger_synced = ledger_synced || ledger_sync(&trace->ledger, &(struct error){ 0 });
            due = CLOCK_NEVER;
        }
        pthread_mutex_lock(&trace->lock);
        pthread_cond_signal(&trace->room);
    }
    pthread_mutex_unlock(&trace->lock);
    return NULL;
}

/* Waits, under the lock, until at most `size` bytes are left in the journal. */
static void await_backlog(struct trace_writer *trace, size_t size)
{
    while (!trace->failure && backlog(trace) > size) {
        trace->hurry = true;
        pthread_cond_signal(&trace->work);
        pthread_cond_wait(&trace->room, &trace->lock);
    }
}

static void store(struct trace_writer *trace, struct span record)
{
    size_t capacity = trace->journal.capacity;
    pthread_mutex_lock(&trace->lock);
    await_backlog(trace, capacity - size_min(record.size, capacity));
    size_t before = backlog(trace);
    if (!trace->failure && record.size > capacity) {
        /* It cannot pass through the journal, so it is written before anyone acts on it. */
        write_frame(trace, record);
        trace->hurry = true;
    } else if (!trace->failure) {
        journal_append(&trace->journal, record);
    }
    if (before == 0 || (before < FRAME_TARGET && before + record.size >= FRAME_TARGET))
        pthread_cond_signal(&trace->work);
    pthread_mutex_unlock(&trace->lock);
}

static struct json_writer *begin_at(struct trace_writer *trace, const char *type, int64_t now)
{
    int64_t wall = trace->noted_wall / NS_PER_MS * NS_PER_MS + (now - trace->noted_monotonic);
    trace->earliest = clock_earlier(trace->earliest, wall);
    trace->latest = wall > trace->latest ? wall : trace->latest;

    buffer_clear(&trace->record);
    trace->json = (struct json_writer){ .out = &trace->record };
    json_open_object(&trace->json, NULL);
    json_put_integer(&trace->json, "seq", trace->seq);
    json_put_integer(&trace->json, "ns", trace_time(trace, now));
    json_put_string(&trace->json, "type", type);
    return &trace->json;
}

struct json_writer *trace_begin(struct trace_writer *trace, const char *type)
{
    if (trace->options.untimed)
        return begin_at(trace, type, trace->origin);
    int64_t now = clock_monotonic();
    int64_t wall = clock_wall();
    int64_t passed = now - trace->noted_monotonic;
    if (passed >= CLOCK_PERIOD || imaxabs(wall - trace->noted_wall - passed) >= CLOCK_JUMP) {
        trace->noted_monotonic = now;
        trace->noted_wall = wall;
        json_put_string(begin_at(trace, "clock", now), "time", clock_format(wall).text);
        trace_commit(trace);
    }
    return begin_at(trace, type, now);
}

static size_t frame_limit(const struct trace_writer *trace)
{
    size_t wanted = trace->options.record_bytes_max;
    return wanted < TRACE_FRAME_BYTES ? TRACE_FRAME_BYTES : size_min(wanted, TRACE_FRAME_BYTES_MAX);
}

int64_t trace_commit(struct trace_writer *trace)
{
    json_close_object(&trace->json);
    if (trace->filter && !trace->filter(trace->filter_context, &trace->record))
        trace->failure = EBADMSG;
    json_end_line(&trace->json);
    if (trace->record.size > (trace->seq == 0 ? TRACE_FRAME_BYTES : frame_limit(trace)))
        trace->failure = EMSGSIZE;
    store(trace, buffer_span(&trace->record));
    return trace->failure ? -1 : trace->seq++;
}

struct json_writer *trace_begin_header(struct trace_writer *trace)
{
    struct json_writer *json = begin_at(trace, "header", trace->origin);
    json_put_integer(json, "format", TRACE_FORMAT);
    json_put_string(json, "id", trace->files.id);
    json_put_string(json, "time", clock_format(trace->noted_wall).text);
    json_put_string(json, "bellglass", BELLGLASS_VERSION);
    json_put_integer(json, "maxFrameBytes", (int64_t)frame_limit(trace));
    return json;
}

struct json_writer *trace_begin_end(struct trace_writer *trace)
{
    struct json_writer *json = trace_begin(trace, "end");
    json_put_integer(json, "records", trace->seq + 1);
    return json;
}

bool trace_start(struct trace_writer *trace, struct error *err)
{
    /* The header gets a frame of its own, so that a listing reads only that. */
    struct span header = journal_peek(&trace->journal);
    if (header.size > 0)
        write_frame(trace, header);
    if (!trace_check(trace, err))
        return false;
    journal_release(&trace->journal, header.size);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = pthread_create(&trace->thread, NULL, frame_records, trace);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    trace->started = status == 0;
    errno = status;
    return trace->started || error_errno(err, "cannot start the thread that writes the trace");
}

static bool check_written(const struct trace_writer *trace, struct error *err)
{
    if (!trace->failure)
        return true;
    errno = trace->failure;
    error_store_errno(err, "cannot write the trace %s", trace->files.path);
    return error_advise(err, "Free some space, or choose another place with --trace-dir DIR.");
}

bool trace_check(struct trace_writer *trace, struct error *err)
{
    if (!check_written(trace, err))
        return false;
    if (trace->file_bytes < trace->options.file_bytes_max)
        return true;
    error_store(err, ERROR_HOST, "the trace reached its limit, traceMiB=%" PRIu64,
                trace->options.file_bytes_max / MIB);
    return error_advise(err, "Raise it with --limit traceMiB=N.");
}

static bool tell_ledger(const struct trace_writer *trace, enum ledger_type type, struct error *err)
{
    struct ledger_entry entry = {
        .type = type,
        .trace = path_name(trace->files.path),
        .id = trace->files.id,
        .seal = { trace->frames.chain, (int64_t)trace->file_bytes, trace->earliest, trace->latest,
                  trace->options.file_hash != NULL },
    };
    return ledger_append(&trace->ledger, &entry, err);
}

/*
 * The trace comes last, so that wherever a kill leaves one, a mark and a journal account for it.
 * The journal is locked by now, so no other start takes the mark for a crash's.
 */
static bool make_files(struct trace_writer *trace, struct error *err)
{
    AUTO_CLOSE int journal_fd = take_fd(&trace->files.journal_fd);
    AUTO_FREE char *folder = path_parent(trace->files.path);
    if (!ledger_open(&trace->ledger, folder, !trace->options.file, err)
        || !ledger_mark(&trace->ledger, path_name(trace->files.path), err))
        return false;
    if (!journal_create(&trace->journal, journal_fd, trace->files.id))
        trace->failure = errno;
    return check_written(trace, err)
        && (trace->frames.fd = trace_files_create(&trace->files, err)) >= 0;
}

static void tidy_up(const struct trace_writer *trace, bool keeps_trace)
{
    if (!keeps_trace && trace->frames.fd >= 0)
        unlink(trace->files.path);
    unlink(trace->files.journal_path);
    ledger_unmark(&trace->ledger, path_name(trace->files.path));
}

/* Where the ledger fails, the journal and the mark stay, and the next start makes the entry. */
static void leave_ledger(const struct trace_writer *trace, enum ledger_type type)
{
    struct error err = { 0 };
    if (tell_ledger(trace, type, &err)
        && (type == LEDGER_DISCARD || ledger_sync(&trace->ledger, &err))) {
        tidy_up(trace, type != LEDGER_DISCARD);
    } else if (trace->options.notices) {
        list_take(trace->options.notices,
                  string_format("the trace is whole, but its ledger does not say so: %s. %s",
                                err.message, err.recovery));
    }
}

static void writer_free(struct trace_writer *trace)
{
    ledger_free(&trace->ledger);
    journal_unmap(&trace->journal);
    frame_writer_free(&trace->frames);
    buffer_free(&trace->record);
    free(trace->files.path);
    free(trace->files.journal_path);
    free(trace);
}

struct trace_writer *trace_create(const struct trace_options *options, struct error *err)
{
    struct trace_writer *trace = memory_new(1, sizeof(*trace));
    *trace = (struct trace_writer){
        .options = *options,
        .frames = { .fd = -1, .file_hash = options->file_hash },
        .origin = clock_monotonic(),
        .noted_wall = clock_wall(),
        .earliest = CLOCK_NEVER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work = PTHREAD_COND_INITIALIZER,
        .room = PTHREAD_COND_INITIALIZER,
    };
    trace->noted_monotonic = trace->origin;
    if (!trace_files_claim(&trace->files, options->file, options->folder, trace->noted_wall, err)) {
        free(trace);
        return NULL;
    }
    if (!make_files(trace, err) || !tell_ledger(trace, LEDGER_OPEN, err)) {
        tidy_up(trace, false);
        writer_free(trace);
        return NULL;
    }
    AUTO(list_free) struct list unheard = { 0 };
    recovery_run(&trace->ledger, RECOVERY_AT_START, options->notices ? options->notices : &unheard);
    return trace;
}

void trace_set_filter(struct trace_writer *trace, bool (*filter)(void *, struct buffer *),
                      void *context)
{
    trace->filter = filter;
    trace->filter_context = context;
}

const char *trace_path(const struct trace_writer *trace)
{
    return trace->files.path;
}

const char *trace_journal_path(const struct trace_writer *trace)
{
    return trace->files.journal_path;
}

int64_t trace_time(const struct trace_writer *trace, int64_t monotonic)
{
    return monotonic - trace->origin;
}

static void finish_thread(struct trace_writer *trace)
{
    if (!trace->started)
        return;
    pthread_mutex_lock(&trace->lock);
    trace->closing = true;
    pthread_cond_signal(&trace->work);
    pthread_mutex_unlock(&trace->lock);
    pthread_join(trace->thread, NULL);
    trace->started = false;
}

bool trace_close(struct trace_writer *trace, struct error *err)
{
    trace_commit(trace);
    finish_thread(trace);
    sync_file(trace);
    bool whole = check_written(trace, err);
    if (whole)
        leave_ledger(trace, LEDGER_CLOSE);
    trace_abandon(trace);
    return whole;
}

void trace_abandon(struct trace_writer *trace)
{
    finish_thread(trace);
    if (trace->seq == 0)
        leave_ledger(trace, LEDGER_DISCARD);
    writer_free(trace);
}
