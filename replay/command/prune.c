/* `prune` retires old traces, and says which. */
#include "common/text.h"
#include "replay/archive/pruning.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/store/catalog.h"
#include "replay/store/period.h"

#include <inttypes.h>

static bool read_age(const char *typed, int64_t *before, struct error *err)
{
    struct span text = span_trim(span_of(typed));
    int64_t now = clock_wall(), count;
    struct period period;

    /* Whoever meant months by it would lose everything. */
    if (span_ends_with(text, "m")
        && span_to_count(span_trim(span_head(text, text.size - 1)), &count)) {
        error_store(err, ERROR_USAGE, "\"%s\" could be minutes or months", typed);
        return error_advise(err, "Write %" PRId64 "min or %" PRId64 "mo.", count, count);
    }
    if (!period_parse(text, now, &period, err))
        return false;
    *before = period.first;
    if (period.first <= now)
        return true;
    error_store(err, ERROR_USAGE, "%s lies ahead", period_local_time(period.first).text);
    return error_advise(err, "To prune all that has ended, write --older-than now.");
}

static bool read_flags(const struct invocation *invocation, struct pruning *pruning,
                       struct error *err)
{
    const char *age = invocation_value(invocation, "older-than");
    const char *size = invocation_value(invocation, "max-size");
    pruning->bytes_max = PRUNING_NO_LIMIT;
    pruning->writes_off = invocation_has(invocation, "missing");
    pruning->dry_run = invocation_has(invocation, "dry-run");
    if (!age && !size && !pruning->writes_off && !invocation_has(invocation, "recover")) {
        error_store(err, ERROR_USAGE, "nothing says which traces to prune");
        return error_advise(err, "Give --older-than 90d, --max-size 2G, or both.");
    }
    return (!age || read_age(age, &pruning->before, err))
        && (!size || pruning_parse_size(span_of(size), &pruning->bytes_max, err));
}

struct totals {
    size_t pruned;
    int64_t bytes;
    size_t kept;
    size_t live;
};

static struct totals add_up(const struct pruning *pruning)
{
    struct totals totals = { 0 };
    for (size_t i = 0; i < pruning->count; i++) {
        const struct retiree *each = &pruning->retirees[i];
        totals.pruned += each->reason != NULL;
        totals.bytes += each->reason ? each->bytes : 0;
        totals.kept += !each->reason && !slot_is_missing(each->slot);
        totals.live += each->live;
    }
    return totals;
}

static void print_json(const struct pruning *pruning, const char *folder)
{
    struct totals totals = add_up(pruning);
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "folder", folder);
    json_put_boolean(&writer, "dryRun", pruning->dry_run);
    json_open_array(&writer, "pruned");
    for (size_t i = 0; i < pruning->count; i++) {
        const struct retiree *each = &pruning->retirees[i];
        if (!each->reason)
            continue;
        json_open_object(&writer, NULL);
        json_put_string(&writer, "trace", each->slot->path);
        json_put_string(&writer, "last", clock_format(each->last).text);
        json_put_integer(&writer, "bytes", each->bytes);
        json_put_string(&writer, "reason", each->reason);
        json_close_object(&writer);
    }
    json_close_array(&writer);
    json_put_integer(&writer, "prunedBytes", totals.bytes);
    json_put_integer(&writer, "kept", (int64_t)totals.kept);
    json_put_integer(&writer, "keptBytes", pruning->bytes_left);
    json_put_integer(&writer, "live", (int64_t)totals.live);
    json_put_integer(&writer, "unlisted", (int64_t)pruning->unlisted);
    json_open_array(&writer, "problems");
    for (size_t i = 0; i < pruning->count; i++)
        if (pruning->retirees[i].problem)
            json_put_string(&writer, NULL, pruning->retirees[i].problem);
    json_close_array(&writer);
    json_close_object(&writer);
    output_json(&writer);
}

static void append_amount(struct buffer *out, size_t traces, int64_t bytes)
{
    static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };

    size_t unit = 0;
    while (unit + 1 < COUNT(units) && bytes >> (10 * (unit + 1)) > 0)
        unit++;
    buffer_format(out, "%zu trace%s (%.*f %s)", traces, text_plural(traces), unit > 0,
                  (double)bytes / (double)(INT64_C(1) << (10 * unit)), units[unit]);
}

static void print_text(const struct pruning *pruning)
{
    struct totals totals = add_up(pruning);
    AUTO(buffer_free) struct buffer out = { 0 };
    for (size_t i = 0; i < pruning->count; i++) {
        const struct retiree *each = &pruning->retirees[i];
        if (!each->reason)
            continue;
        buffer_format(&out, "%s  %-10s  ", period_local_time(each->last).text, each->reason);
        text_append_safe(&out, span_of(each->slot->path));
        buffer_append_byte(&out, '\n');
    }
    buffer_append_string(&out, pruning->dry_run ? "Would prune " : "Pruned ");
    append_amount(&out, totals.pruned, totals.bytes);
    buffer_append_string(&out, pruning->dry_run ? ", and keep " : ", and kept ");
    append_amount(&out, totals.kept, pruning->bytes_left);
    buffer_format(&out, ", %zu of them live.\n", totals.live);
    if (pruning->unlisted > 0)
        buffer_format(&out, "Left alone, since this folder's ledger does not list them: %zu.\n",
                      pruning->unlisted);
    if (pruning->bytes_left > pruning->bytes_max)
        buffer_append_string(&out, "That is above --max-size: live and altered traces stay.\n");
    output_text(&out);
}

static bool prune(struct invocation *invocation, struct error *err)
{
    AUTO(pruning_free) struct pruning pruning = { 0 };
    AUTO_FREE char *folder =
        catalog_folder(flags_operand_or(invocation, invocation_value(invocation, "trace-dir")));
    bool done = read_flags(invocation, &pruning, err) && pruning_run(&pruning, folder, err);
    for (size_t i = 0; i < pruning.notices.count; i++)
        output_warn("%s", pruning.notices.items[i]);
    if (!done)
        return false;

    for (size_t i = 0; i < pruning.count; i++) {
        if (pruning.retirees[i].problem) {
            output_warn("%s", pruning.retirees[i].problem);
            invocation->status = EXIT_INVALID;
        }
    }
    if (invocation_has(invocation, "json"))
        print_json(&pruning, folder);
    else
        print_text(&pruning);
    return true;
}

static const struct flag flags[] = {
    { "older-than", "TIME", "Prune the traces that ended before TIME, such as 90d or 2026-01-01",
      0 },
    { "max-size", "SIZE", "Prune the oldest until the rest fit in SIZE, such as 500M or 2G", 0 },
    { "missing", NULL, "Note in the ledger that the missing traces are lost", 0 },
    { "recover", NULL, "Recover what crashes have left, which any pruning does first", 0 },
    { "dry-run", NULL, "Say what would go, and change nothing", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { "trace-dir", "DIR", "The same as naming DIR", 0 },
    { 0 },
};

const struct command prune_command = {
    .name = "prune",
    .usage = "[OPTIONS] [DIR]",
    .description =
        "Delete old traces, by default in the usual folder, and note each in its ledger.\n"
        "A trace that is live, altered, not in the ledger or in a subfolder stays.",
    .example = "bellglass prune --older-than 90d --max-size 2G --dry-run",
    .flags = flags,
    .max_operands = 1,
    .run = prune,
};
