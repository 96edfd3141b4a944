#include "replay/show/view.h"

#include "common/trace/ahead.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

/* Records reach the journal through a mapping, of which inotify says nothing. */
#define FOLLOW_PERIOD_MS 100

void view_free(struct view *view)
{
    list_free(&view->tools);
}

bool view_shows_call(const struct view *view, const struct call *call, int64_t ended)
{
    const struct effects *effects = &call->effects;
    bool may_be_refused = call->outcome == OUTCOME_DENIED || effects->refused > 0
        || effects->gaps > 0 || effects->omitted > 0;
    return ended >= view->since && (may_be_refused || !view->denied)
        && (view->tools.count == 0 || list_matches(&view->tools, call->tool));
}

bool view_next_batch(const struct view *view, struct effect_batch *batch, bool is_phase)
{
    if (!effect_batch_next(batch))
        return false;

    /* Under --denied a refused try of a search of PATH must not vanish into an allowed exec. */
    if (!view->unfolded && !view->denied)
        effect_batch_merge(batch);
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct effect *effect = &batch->items[i];
        if (!(view->denied && effect->allowed) && !(is_phase && effect->wall < view->since))
            batch->items[kept++] = *effect;
    }
    batch->count = kept;
    return true;
}

/* False if the trace cannot grow, or nobody is there to see it. */
static bool await_more(struct trace_reader *reader, struct call_stream *stream)
{
    if (!reader->journal.live || reader->state == TRACE_WHOLE)
        return false;
    if (stream->outside.count > 0 || stream->outside.spool)
        call_stream_flush(stream);
    if (fflush(stdout) != 0)
        return false;
    poll(NULL, 0, FOLLOW_PERIOD_MS);
    return trace_reader_resume(reader);
}

void view_read(const struct view *view, struct trace_reader *reader, struct call_stream *stream,
               void (*visit)(void *context, const struct trace_record *record), struct error *err)
{
    do
        trace_read_ahead(reader, visit, stream->listener.context, err);
    while (view->follows && await_more(reader, stream));
}

void view_append_unclosed(struct buffer *out, const struct trace_reader *reader)
{
    if (reader->state != TRACE_UNCLOSED && reader->state != TRACE_CUT)
        return;
    if (reader->recovered) {
        buffer_format(out,
                      "This trace was never closed, and was recovered later.\n"
                      "Records from its journal, which no hash covered until then: %" PRId64 ".\n",
                      reader->recovered_records);
        return;
    }
    buffer_append_string(out, "This trace is not closed: ");
    buffer_append_string(out,
                         reader->journal.live ? "it is still being written.\n"
                                              : "bellglass was killed, or the file was cut.\n");
    if (reader->journal_records > 0)
        buffer_format(out, "Records from its journal, which no hash covers: %" PRId64 ".\n",
                      reader->journal_records);
}
