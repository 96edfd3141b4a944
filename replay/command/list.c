/* `list` lists the traces, runs and scores in a folder. */
#include "common/path.h"
#include "common/text.h"
#include "common/trace/format.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/run/run.h"
#include "replay/score/results.h"
#include "replay/store/catalog.h"

#include <stdio.h>

#define COMMAND_BRIEF ((size_t)120)

static void describe_in_text(struct buffer *out, const struct catalog_glance *trace)
{
    if (trace->header) {
        output_append_column(out, json_member(trace->header, "id"), TRACE_ID_SIZE);
        output_append_column(out, json_member(trace->header, "time"), 0);
        output_append_column(out, json_member(trace->header, "mode"), strlen("exec"));
        if (trace->has_journal)
            output_append_toned(out, TONE_DOUBT, "(unclosed)  ");
        output_append_command(out, json_member(trace->header, "command"), COMMAND_BRIEF);
        const struct json *imported = json_member(trace->header, "imported");
        if (imported) {
            output_append_value(out, json_member(imported, "file"), COMMAND_BRIEF);
            buffer_append_string(out, ", entry ");
            output_append_value(out, json_member(imported, "entry"), COMMAND_BRIEF);
        }
    } else {
        output_append_toned(out, TONE_BAD, "unreadable: ");
        text_append_safe(out, span_of(trace->problem.message));
    }
    buffer_append_byte(out, '\n');
}

static void describe_in_json(struct buffer *out, const struct catalog_glance *trace)
{
    static const char *const members[] = { "id", "time", "mode", "user", "command", "labels" };

    AUTO(buffer_free) struct buffer line = { 0 };
    struct json_writer writer = { .out = &line };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "type", "trace");
    json_put_string(&writer, "trace", trace->path);
    for (size_t i = 0; trace->header && i < COUNT(members); i++)
        json_put_value(&writer, members[i], json_member(trace->header, members[i]));
    if (trace->header)
        json_put_boolean(&writer, "journal", trace->has_journal);
    else
        json_put_string(&writer, "problem", trace->problem.message);
    json_close_object(&writer);
    json_end_line(&writer);
    output_escape_json(out, buffer_span(&line));
}

static bool list(struct invocation *invocation, struct error *err)
{
    const char *named = flags_operand_or(invocation, invocation_value(invocation, "trace-dir"));
    AUTO_FREE char *folder = catalog_folder(named);
    if (named && !path_is_folder(folder)) {
        error_store(err, ERROR_INVALID, "%s is not a folder", folder);
        return error_advise(err, "Name a folder of traces, or none for the usual one.");
    }
    bool as_json = invocation_has(invocation, "json");
    AUTO(catalog_free)
    struct catalog catalog = { .describe = as_json ? describe_in_json : describe_in_text };
    if (!catalog_read(&catalog, folder, err))
        return false;

    bool is_run = run_is_folder(folder);
    AUTO(list_free) struct list runs = { 0 };
    AUTO(list_free) struct list scores = { 0 };
    AUTO(buffer_free) struct buffer line = { 0 };
    results_find(folder, &runs, &scores);
    for (size_t i = 0; i < catalog.count; i++) {
        AUTO_FREE char *run =
            is_run || runs.count == 0 ? NULL : results_run_of(catalog.entries[i].path);
        if (!run)
            catalog_append_description(&catalog, i, &line);
        output_text(&line);
    }
    for (size_t i = 0; i < runs.count; i++)
        results_print_run(runs.items[i], as_json);
    for (size_t i = 0; i < scores.count; i++)
        results_print_score(scores.items[i], as_json);
    if (catalog.count + runs.count + scores.count == 0) {
        AUTO(buffer_free) struct buffer place = { 0 };
        text_append_safe(&place, span_of(folder));
        fprintf(stderr, "No traces in %s. `bellglass run -- COMMAND` records one.\n",
                buffer_string(&place));
    }
    return true;
}

static const struct flag flags[] = {
    { "json", NULL, "Print a line of JSON for each", 0 },
    { "trace-dir", "DIR", "The same as naming DIR", 0 },
    { 0 },
};

const struct command list_command = {
    .name = "list",
    .usage = "[OPTIONS] [DIR]",
    .description =
        "List the traces in a folder, the newest last, and then its runs and scores.\n"
        "The usual folder is $XDG_STATE_HOME/bellglass/traces, or ~/.local/state/bellglass/traces.",
    .example = "bellglass list",
    .flags = flags,
    .max_operands = 1,
    .run = list,
};
