/* What was asked of `show`, and what its two forms share: filtering, and following a live trace. */
#pragma once

#include "replay/calls/stream.h"

/* A zeroed one shows everything, folded. */
struct view {
    bool unfolded;
    bool follows;
    bool denied;
    struct list tools; /* Patterns. */
    int64_t since;     /* A wall time. */
};

void view_free(struct view *view);

/* `ended` is the wall time of the call's end. */
bool view_shows_call(const struct view *view, const struct call *call, int64_t ended);

/* Whether it shows anything that belongs to no call. */
static inline bool view_shows_others(const struct view *view)
{
    return view->tools.count == 0;
}

/* effect_batch_next, merged and filtered. A call that is shown keeps its effects of any time. */
bool view_next_batch(const struct view *view, struct effect_batch *batch, bool is_phase);

/*
 * Gives `visit` each record, with the context of the stream's listener. Under --follow it waits for
 * a live trace to grow.
 */
void view_read(const struct view *view, struct trace_reader *reader, struct call_stream *stream,
               void (*visit)(void *context, const struct trace_record *record), struct error *err);

/* Appends nothing for a trace that is closed or invalid. */
void view_append_unclosed(struct buffer *out, const struct trace_reader *reader);
