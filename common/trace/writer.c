#include "common/trace/writer.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/framer.h"
#include "common/trace/recovery.h"
#include "common/trace/store.h"

#include <inttypes.h>

/* Wall time is noted this often, and when it has jumped this far against the monotonic clock. */
#define CLOCK_PERIOD (600 * NS_PER_SECOND)
#define CLOCK_JUMP (100 * NS_PER_MS)

struct trace_writer {
    struct trace_files files;
    struct trace_options options;
    struct framer framer;
    struct ledger ledger;

    struct buffer record;
    struct json_writer json;
    int64_t seq;
    int64_t origin;
    int64_t noted_monotonic;
    int64_t noted_wall;
    int64_t earliest; /* Of the wall times that a reader will give the records. */
    int64_t latest;
    bool keeps_with_next;
    bool (*filter)(void *context, struct buffer *record);
    void *filter_context;
};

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

void trace_keep_with_next(struct trace_writer *trace)
{
    trace->keeps_with_next = true;
}

int64_t trace_commit(struct trace_writer *trace)
{
    json_close_object(&trace->json);
    if (trace->filter && !trace->filter(trace->filter_context, &trace->record))
        trace->framer.failure = EBADMSG;
    json_end_line(&trace->json);
    if (trace->record.size > (trace->seq == 0 ? TRACE_FRAME_BYTES : frame_limit(trace)))
        trace->framer.failure = EMSGSIZE;
    framer_store(&trace->framer, buffer_span(&trace->record), trace->keeps_with_next);
    trace->keeps_with_next = false;
    return trace->framer.failure ? -1 : trace->seq++;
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
    framer_cut(&trace->framer);
    return trace_check(trace, err)
        && (framer_start(&trace->framer)
            || error_errno(err, "cannot start the thread that writes the trace"));
}

static bool check_written(const struct trace_writer *trace, struct error *err)
{
    if (!trace->framer.failure)
        return true;
    errno = trace->framer.failure;
    error_store_errno(err, "cannot write the trace %s", trace->files.path);
    return error_advise(err, "Free some space, or choose another place with --trace-dir DIR.");
}

bool trace_check(struct trace_writer *trace, struct error *err)
{
    if (!check_written(trace, err))
        return false;
    if (trace->framer.file_bytes < trace->options.file_bytes_max)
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
        .seal = { trace->framer.frames.chain, (int64_t)trace->framer.file_bytes, trace->earliest,
                  trace->latest, trace->options.file_hash != NULL },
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
    if (!journal_create(&trace->framer.journal, journal_fd, trace->files.id))
        trace->framer.failure = errno;
    return check_written(trace, err)
        && (trace->framer.frames.fd = trace_files_create(&trace->files, err)) >= 0;
}

static void tidy_up(const struct trace_writer *trace, bool keeps_trace)
{
    if (!keeps_trace && trace->framer.frames.fd >= 0)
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
    framer_free(&trace->framer);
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
        .framer = framer_new(&trace->ledger, options->file_hash),
        .origin = clock_monotonic(),
        .noted_wall = clock_wall(),
        .earliest = CLOCK_NEVER,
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

bool trace_close(struct trace_writer *trace, struct error *err)
{
    trace_commit(trace);
    framer_stop(&trace->framer);
    framer_sync(&trace->framer);
    bool whole = check_written(trace, err);
    if (whole)
        leave_ledger(trace, LEDGER_CLOSE);
    trace_abandon(trace);
    return whole;
}

void trace_abandon(struct trace_writer *trace)
{
    framer_stop(&trace->framer);
    if (trace->seq == 0)
        leave_ledger(trace, LEDGER_DISCARD);
    writer_free(trace);
}
