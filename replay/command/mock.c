/* `mock` plays a trace's server on stdin and stdout. */
#include "replay/mock/mock.h"
#include "replay/command/commands.h"
#include "replay/store/catalog.h"

#include <stdio.h>

static bool run_mock(struct invocation *invocation, struct error *err)
{
    AUTO(list_free) struct list paths = { 0 };
    AUTO(script_free) struct script script = { 0 };
    if (!catalog_find(invocation->operands.items[0], invocation_value(invocation, "trace-dir"),
                      &paths, err)
        || !script_read(&script, paths.items[0], err))
        return false;
    if (script.scene_count == 0) {
        error_store(err, ERROR_INVALID, "%s has no requests to answer", paths.items[0]);
        return error_advise(err, "Name a trace of `bellglass run` that a client used.");
    }
    if (!script.whole)
        fputs("bellglass: the trace was never closed, and is played as far as it goes\n", stderr);

    AUTO(mock_free) struct mock mock;
    mock_open(&mock, &script);
    return server_serve(&mock.server, err);
}

static const struct flag flags[] = {
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command mock_command = {
    .name = "mock",
    .usage = "[OPTIONS] TRACE",
    .description =
        "Stand in for a trace's server on stdin and stdout, and run nothing.\nA request "
        "gets the answer that was recorded for its method and arguments.\n" HELP_TRACE_NAMES,
    .example = "bellglass mock tests/weather.jsonl.zst",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_mock,
};
