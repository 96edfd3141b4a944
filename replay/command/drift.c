/* `drift` looks for a slow decline in a history. */
#include "replay/track/drift.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/store/own.h"

#include <math.h>

static bool read_share(const struct invocation *invocation, const char *flag, double most,
                       double *share, struct error *err)
{
    const char *text = invocation_value(invocation, flag);
    return !text || flags_parse_decimal(text, 0, most, share)
        || flags_refuse_value(flag, text, "Give a share, such as 0.1 for 10%.", err);
}

static char *history_path(const struct invocation *invocation, struct error *err)
{
    const char *named = invocation_value(invocation, "history");
    const char *place = flags_operand_or(invocation, ".");
    if (named || span_ends_with(span_of(place), ".jsonl"))
        return string_copy(named ? named : place);
    AUTO_FREE char *folder = path_is_file(place) ? path_parent(place) : string_copy(place);
    AUTO_FREE char *path = path_join(folder, HISTORY_FILE);
    return own_check(path, ERROR_INVALID, err) ? take_string(&path) : NULL;
}

static bool run_drift(struct invocation *invocation, struct error *err)
{
    struct drift_effects least = DRIFT_EFFECTS_USUAL;
    int64_t last = DRIFT_RUNS_USUAL;
    AUTO_FREE char *path = history_path(invocation, err);
    AUTO(history_free) struct history history = { 0 };
    if (!path || !read_share(invocation, "min-effect", 1, &least.share, err)
        || !read_share(invocation, "min-slowdown", INFINITY, &least.latency, err)
        || !flags_read_number(invocation, "last", 1, DRIFT_RUNS_MAX, &last, err)
        || !history_read(&history, path, (size_t)last, err))
        return false;

    AUTO(document_free) struct document drift = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = document_begin(&drift);
    drift_put(&writer, &history, least);
    const struct json *state = json_member(document_parse(&drift), "state");
    if (json_text_is(state, "drifting")
        || (!json_text_is(state, "stable") && invocation_has(invocation, "strict")))
        invocation->status = EXIT_GATE_FAILED;
    if (invocation_has(invocation, "json")) {
        output_json(&writer);
        return true;
    }
    drift_append(&text, drift.root);
    output_text(&text);
    return true;
}

static const struct flag flags[] = {
    { "history", "FILE", "Read this history, not DIR/history.jsonl", 0 },
    { "last", "N", "Look at this many of the latest runs (50)", 0 },
    { "min-effect", "SHARE", "The least fall of a rate or score that counts (0.05)", 0 },
    { "min-slowdown", "SHARE", "The least rise of a latency that counts (0.2)", 0 },
    { "strict", NULL, "Exit 1 too where there are too few runs", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command drift_command = {
    .name = "drift",
    .usage = "[OPTIONS] [DIR]",
    .description = "Look for a slow decline in an evaluation's history, for the suite and for each "
                   "oracle.\nExits 1 where there is one.",
    .example = "bellglass drift evals/grader --last 30",
    .flags = flags,
    .max_operands = 1,
    .run = run_drift,
};
