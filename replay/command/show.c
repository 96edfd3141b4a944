#include "replay/command/commands.h"
#include "replay/show/timeline.h"
#include "replay/store/catalog.h"

static bool show(struct invocation *invocation, struct error *err)
{
    enum timeline_form form =
        invocation_has(invocation, "all") ? TIMELINE_UNFOLDED : TIMELINE_FOLDED;
    if (invocation_has(invocation, "json"))
        form = TIMELINE_JSON;

    AUTO(list_free) struct list paths = { 0 };
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    return catalog_find(invocation->operands.items[0], invocation_value(invocation, "trace-dir"),
                        &paths, err)
        && trace_reader_open(&reader, paths.items[0], err) && timeline_print(&reader, form, err);
}

static const struct flag flags[] = {
    { "all", NULL, "Fold nothing: every effect, and all text in full", 0 },
    { "json", NULL, "Print a line of JSON for each call and phase", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command show_command = {
    .name = "show",
    .usage = "[OPTIONS] TRACE",
    .description = "Show each call's outcome and time, and what the server did.\n" HELP_TRACE_NAMES,
    .example = "bellglass show latest",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = show,
};
