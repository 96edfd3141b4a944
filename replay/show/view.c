#include "replay/show/view.h"

#include "common/clock.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

/* Records reach the journal through a mapping, of which inotify says nothing. */
#define FOLLOW_PERIOD_MS 100

void view_free(struct view *view)
{
    list_free(&view->tools);
}

static bool parse_age(struct span text, int64_t now, int64_t *since)
{
    static const struct {
        const char *suffix;
        int64_t seconds;
    } units[] = { { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };

    for (size_t i = 0; i < COUNT(units); i++) {
        int64_t count, unit = units[i].seconds * NS_PER_SECOND;
        if (span_ends_with(text, units[i].suffix)
            && span_to_count(span_head(text, text.size - 1), &count)) {
            *since = count > now / unit ? 0 : now - count * unit;
            return true;
        }
    }
    return false;
}

bool view_parse_since(struct span text, int64_t now, int64_t *since)
{
    char full[] = "0000-00-00T00:00:00.000Z";
    if (parse_age(text, now, since))
        return true;
    text.size -= span_ends_with(text, "Z");
    if (text.size < strlen("0000-00-00") || text.size >= strlen(full)
        || !strchr("T:.Z", full[text.size]))
        return false;
    memcpy(full, text.data, text.size);
    return clock_parse(span_of(full), since);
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

bool view_read(const struct view *view, struct trace_reader *reader, struct call_stream *stream,
               struct trace_record *record, struct error *err)
{
    while (!trace_read(reader, record, err)) {
        if (!view->follows || !reader->journal.live || reader->state == TRACE_WHOLE)
            return false;
        if (stream->outside.count > 0 || stream->outside.spool)
            call_stream_flush(stream);
        if (fflush(stdout) != 0)
            return false;
        poll(NULL, 0, FOLLOW_PERIOD_MS);
        if (!trace_reader_resume(reader))
            return false;
    }
    return true;
}

void view_append_unclosed(struct buffer *out, const struct trace_reader *reader)
{
    if (reader->state != TRACE_UNCLOSED && reader->state != TRACE_CUT)
        return;
    buffer_append_string(out, "This trace is not closed: ");
    buffer_append_string(out,
                         reader->journal.live ? "it is still being written.\n"
                                              : "bellglass was killed, or the file was cut.\n");
    if (reader->journal_records > 0)
        buffer_format(out, "Records from its journal, which no hash covers: %" PRId64 ".\n",
                      reader->journal_records);
}
