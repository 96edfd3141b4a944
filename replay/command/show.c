/* `show` prints a trace as a timeline, or as lines of JSON. */
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/show/listing.h"
#include "replay/show/timeline.h"
#include "replay/store/catalog.h"
#include "replay/store/selection.h"

#include <stdio.h>

static bool read_view(const struct invocation *invocation, struct view *view, struct error *err)
{
    view->unfolded = invocation_has(invocation, "all");
    view->denied = invocation_has(invocation, "denied");
    view->follows = invocation_has(invocation, "follow");
    flags_collect(invocation, "tool", &view->tools);

    const char *since = invocation_value(invocation, "since");
    struct period period = PERIOD_ALWAYS;
    if (since && !period_parse(span_of(since), clock_wall(), &period, err))
        return false;
    view->since = period.first;
    if (since) /* It was typed in local time, and the timeline is in UTC. */
        fprintf(stderr, "bellglass: since %s, which is %s\n", period_local_time(view->since).text,
                clock_format(view->since).text);
    return true;
}

static bool show(struct invocation *invocation, struct error *err)
{
    AUTO(view_free) struct view view = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    if (!read_view(invocation, &view, err)
        || !catalog_find(invocation->operands.items[0], invocation_value(invocation, "trace-dir"),
                         &paths, err)
        || !trace_reader_open(&reader, paths.items[0], err))
        return false;
    (invocation_has(invocation, "json") ? listing_print : timeline_print)(&reader, &view, err);
    return reader.state != TRACE_INVALID;
}

static const struct flag flags[] = {
    { "tool", "PATTERN", "Show only calls of these tools; * matches any text", 0 },
    { "denied", NULL, "Show only what was denied or refused, and opened decoys", 0 },
    { "since", "TIME", "Show only what happened at or after TIME", 0 },
    { "follow", NULL, "Keep showing until the server ends", 'f' },
    { "all", NULL, "Fold nothing: every effect, and all text in full", 0 },
    { "json", NULL, "Print a line of JSON for each call and phase", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command show_command = {
    .name = "show",
    .usage = "[OPTIONS] TRACE",
    .description = "Show each call's outcome and time, and what the server did.\n" HELP_TRACE_NAMES
                   "\n" HELP_TIMES,
    .example = "bellglass show latest",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = show,
};
