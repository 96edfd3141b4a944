#include "replay/lift/aftermath.h"

#include "common/memory.h"
#include "common/path.h"
#include "replay/order.h"
#include "replay/tree.h"

#include <fcntl.h>
#include <sys/stat.h>

static enum finish read_finish(const struct json *end)
{
    const struct json *reason = json_member(end, "reason");
    if (json_text_is(reason, "exited"))
        return FINISH_EXITED;
    if (json_text_is(reason, "session-timeout"))
        return FINISH_TIMED_OUT;
    return json_text_is(reason, "limit") ? FINISH_LIMIT : FINISH_FAILED;
}

/* `cover` is the last path that is gone, or is no folder now. What lay below it goes with it. */
static void take_change(struct aftermath *aftermath, const struct json *change, char **cover)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span target;
    if (!json_member_bytes(change, "target", &scratch, &target)
        || (*cover && path_within(target, *cover)))
        return;
    aftermath->changes++;
    const struct json *entry = json_member(change, "entry");
    if (!json_text_is(entry, "folder")) {
        string_replace(cover, span_copy(target));
        list_add(&aftermath->gone, *cover);
    }
    if (json_text_is(json_member(change, "kind"), "deleted"))
        list_take(&aftermath->deleted, span_copy(target));
    if (json_text_is(entry, "link") || json_is_true(json_member(change, "executable")))
        list_take(&aftermath->active, span_copy(target));
}

void aftermath_read(struct aftermath *aftermath, const char *trace)
{
    AUTO(trace_reader_close) struct trace_reader reader;
    AUTO_FREE char *cover = NULL;
    int64_t start_ns = 0;
    struct error ignored;
    if (!trace_reader_open(&reader, trace, &ignored))
        return;
    for (struct trace_record record; trace_read(&reader, &record, &ignored);) {
        if (json_text_is(record.type, "change"))
            take_change(aftermath, record.fields, &cover);
        /* Before the command's own exec lies the set-up, which hashes the whole program. */
        if (record.seq == 1 && json_text_is(json_member(record.fields, "kind"), "exec"))
            start_ns = record.ns;
        aftermath->elapsed_ns = record.ns - start_ns;
        if (json_text_is(record.type, "end"))
            aftermath->finish = read_finish(record.fields);
    }
    if (reader.state != TRACE_WHOLE)
        aftermath->finish = FINISH_FAILED;
}

void aftermath_disarm(const struct aftermath *aftermath, const char *root, const char *patch)
{
    for (size_t i = 0; i < aftermath->active.count; i++) {
        const char *path = aftermath->active.items[i];
        if (!path_within(span_of(path), root) || strcmp(path, root) == 0)
            continue;
        AUTO_CLOSE int parent = tree_open_parent(patch, path + strlen(root) + 1);
        AUTO_CLOSE int file = openat(parent, path_name(path), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        if (file < 0 || fchmod(file, 0600) < 0)
            unlinkat(parent, path_name(path), 0);
    }
}

void aftermath_free(struct aftermath *aftermath)
{
    list_free(&aftermath->deleted);
    list_free(&aftermath->gone);
    list_free(&aftermath->active);
}

struct moment {
    int64_t wall;
    struct placement placement;
};

struct timeline {
    struct moment *moments;
    size_t count;
    size_t trace;
};

static void note_start(void *context, const struct call *call)
{
    struct timeline *timeline = context;
    *ARRAY_PUSH(timeline->moments, timeline->count) =
        (struct moment){ call->wall, { SLOT_NONE, timeline->trace, call->seq } };
}

static int compare_moments(const void *a, const void *b)
{
    const struct moment *x = a, *y = b;
    return ORDER(x->wall, y->wall) ?: ORDER(x->placement.seq, y->placement.seq);
}

/* Nothing but the clock orders the calls of different connections. */
static bool place_by_time(struct transcript *transcript, const struct list *traces,
                          struct placement **placements, struct error *err)
{
    static const struct steps none = { 0 };

    struct timeline timeline = { 0 };
    struct transcript_observer observer = { .calls = { &timeline, .started = note_start } };
    AUTO(transcript_free) struct transcript glance = { .steps = &none };
    transcript_start(&glance);
    bool read = true;
    for (; read && timeline.trace < traces->count; timeline.trace++)
        read = transcript_read(&glance, traces->items[timeline.trace], &observer, err);
    if (timeline.count > 0)
        qsort(timeline.moments, timeline.count, sizeof(*timeline.moments), compare_moments);
    for (size_t i = 0; i < timeline.count; i++)
        *ARRAY_PUSH(*placements, transcript->placement_count) = timeline.moments[i].placement;
    transcript->placements = *placements;
    free(timeline.moments);
    return read;
}

bool aftermath_read_calls(struct transcript *transcript, const struct list *traces,
                          struct placement **placements, struct error *err)
{
    transcript->keeps_all = true;
    transcript_start(transcript);
    if (traces->count > 1 && !place_by_time(transcript, traces, placements, err))
        return false;
    for (size_t i = 0; i < traces->count; i++)
        if (!transcript_read(transcript, traces->items[i], NULL, err))
            return false;
    transcript_finish(transcript);
    return true;
}
