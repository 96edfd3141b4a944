/* `calls` searches traces, and says what could have hidden a match. */
#include "common/memory.h"
#include "common/text.h"
#include "replay/archive/search.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/store/catalog.h"

#include <stdio.h>

#define SERVERS_SHOWN ((size_t)20)

static bool read_outcomes(const struct invocation *invocation, unsigned *wanted, struct error *err)
{
    AUTO(list_free) struct list values = { 0 };
    flags_collect(invocation, "outcome", &values);
    for (size_t i = 0; i < values.count; i++) {
        struct span rest = span_of(*values.items[i] ? values.items[i] : ",");
        for (struct span name; span_split(&rest, ',', &name);) {
            enum outcome outcome = 0;
            while (outcome < OUTCOME_COUNT && !span_is(span_trim(name), outcome_name(outcome)))
                outcome++;
            if (outcome == OUTCOME_COUNT) {
                error_store(err, ERROR_USAGE, "\"%.*s\" is no outcome", (int)name.size, name.data);
                return error_advise(err,
                                    "Give ok, error, denied, timeout, cancelled or unanswered.");
            }
            *wanted |= 1U << outcome;
        }
    }
    return true;
}

static bool read_format(const struct invocation *invocation, enum row_format *format,
                        struct error *err)
{
    static const char *const names[] = {
        [ROWS_TABLE] = "table", [ROWS_JSON] = "json", [ROWS_CSV] = "csv"
    };

    const char *wanted = NULL;
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *given = &invocation->flags[i];
        struct span flag = span_of(given->flag->name);
        if (!span_is(flag, "format") && !span_is(flag, "json") && !span_is(flag, "csv"))
            continue;
        const char *name = given->value && *given->value ? given->value : given->flag->name;
        name = strcmp(name, "jsonl") == 0 ? "json" : name;
        if (wanted && strcmp(wanted, name) != 0) {
            error_store(err, ERROR_USAGE, "the result cannot be both %s and %s", wanted, name);
            return error_advise(err, "Choose one.");
        }
        wanted = name;
    }
    for (*format = 0; *format < COUNT(names); ++*format)
        if (!wanted || strcmp(wanted, names[*format]) == 0)
            return true;
    error_store(err, ERROR_USAGE, "\"%s\" is no format", wanted);
    return error_advise(err, "Give table, json or csv.");
}

static bool read_question(const struct invocation *invocation, struct search *search,
                          struct error *err)
{
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *given = &invocation->flags[i];
        struct span name = span_of(given->flag->name);
        if ((span_is(name, "path") && !touch_add_path(&search->touch, given->value, err))
            || (span_is(name, "host") && !touch_add_host(&search->touch, given->value, err)))
            return false;
    }
    search->reads_all = invocation_has(invocation, "read-all");
    return selection_read(&search->selection, invocation, err)
        && read_outcomes(invocation, &search->outcomes, err)
        && read_format(invocation, &search->rows.format, err);
}

static bool find_traces(const struct invocation *invocation, struct shelves *shelves,
                        struct error *err)
{
    const struct list *names = &invocation->operands;
    const char *named = invocation_value(invocation, "trace-dir");
    AUTO_FREE char *usual = catalog_folder(named);
    return (names->count > 0 ? shelves_gather(shelves, names, named, err)
                             : shelves_add_folder(shelves, usual, err))
        && shelves_require_some(shelves, "search", names->count > 0 ? names->items[0] : usual, err);
}

static void append_line(struct buffer *out, const char *words, const char *text)
{
    buffer_format(out, "bellglass: %s", words);
    text_append_safe(out, span_of(text));
    buffer_append_byte(out, '\n');
}

static void append_remarks(struct buffer *out, const struct search *search)
{
    static const char *const words[REMARK_COUNT] = {
        [REMARK_PASSED_OVER] = "outside the period by the ledger's word (--read-all reads them)",
        [REMARK_STOPS_EARLY] = "never closed, so later calls may be lacking",
        [REMARK_EXTRA] = "searched, but not listed in the ledger",
        [REMARK_OUTSIDE_CALLS] = "with the path or host in an effect outside any call",
        [REMARK_UNTRACED] = "without a tracer, so with effects that could not be searched",
        [REMARK_GAPPED] = "with calls whose lost effects could hide a match",
        [REMARK_MASKED] = "with calls whose masked text could hide a match",
    };

    for (enum remark remark = 0; remark < REMARK_COUNT; remark++) {
        const char *example = "";
        size_t count = 0;
        for (size_t i = 0; i < search->shelves.slot_count; i++)
            if (search->visits[i].remarks[remark] && count++ == 0 && remark != REMARK_PASSED_OVER)
                example = search->shelves.slots[i].path;
        const char *joint = count > 1 ? ", such as " : ": ";
        AUTO_FREE char *line = string_format("%zu trace%s %s%s", count, text_plural(count),
                                             words[remark], *example ? joint : "");
        if (count > 0)
            append_line(out, line, example);
    }
}

static void append_pruned(struct buffer *out, const struct search *search)
{
    size_t count = 0;
    for (size_t i = 0; i < search->shelves.count; i++) {
        const struct inventory *inventory = &search->shelves.items[i]->inventory;
        for (size_t n = 0; n < inventory->count; n++)
            count += inventory->holdings[n]->fate >= FATE_PRUNED
                && search_may_concern(search, inventory->holdings[n]);
    }
    if (count > 0)
        buffer_format(out, "bellglass: %zu pruned trace%s could have had calls in the period\n",
                      count, text_plural(count));
}

/* A misspelt name must not pass for a server that did nothing. */
static void append_servers(struct buffer *out, const struct search *search)
{
    AUTO(list_free) struct list names = { 0 };
    AUTO(buffer_free) struct buffer joined = { 0 };
    for (size_t i = 0; i < search->shelves.slot_count && names.count < SERVERS_SHOWN; i++)
        if (search->visits[i].server)
            list_unite(&names, search->visits[i].server);
    for (size_t i = 0; i < names.count; i++)
        buffer_format(&joined, "%s%s", i ? ", " : "", names.items[i]);
    if (names.count > 0)
        append_line(out,
                    "no trace fits the flags. Among the servers are: ", buffer_string(&joined));
}

static size_t append_problems(struct buffer *out, const struct search *search)
{
    size_t count = 0;
    for (size_t i = 0; i < search->shelves.count; i++) {
        const struct inventory *inventory = &search->shelves.items[i]->inventory;
        if (inventory->state == INVENTORY_INVALID && ++count)
            append_line(out, "", inventory->problem.message);
    }
    for (size_t i = 0; i < search->shelves.slot_count; i++)
        if (search->visits[i].problem && ++count)
            append_line(out, "", search->visits[i].problem);
    return count;
}

static void sum_up(const struct search *search, size_t found, struct invocation *invocation)
{
    size_t searched = 0;
    for (size_t i = 0; i < search->shelves.slot_count; i++)
        searched += search->visits[i].searched;
    AUTO(buffer_free) struct buffer out = { 0 };
    AUTO_FREE char *period = period_describe(search->selection.period);
    buffer_format(&out, "bellglass: %zu call%s in %zu trace%s searched, %s\n", found,
                  text_plural(found), searched, text_plural(searched), period);
    if (searched == 0)
        append_servers(&out, search);
    append_remarks(&out, search);
    append_pruned(&out, search);
    if (append_problems(&out, search) > 0) {
        buffer_append_string(&out,
                             "bellglass: this answer is INCOMPLETE, since evidence is missing, "
                             "altered or unreadable. `bellglass verify` says more.\n");
        invocation->status = EXIT_INVALID;
    }
    fflush(stdout);
    fputs(buffer_string(&out), stderr);
}

static bool calls(struct invocation *invocation, struct error *err)
{
    AUTO(search_free) struct search search = { 0 };
    if (!read_question(invocation, &search, err) || !find_traces(invocation, &search.shelves, err))
        return false;
    search_run(&search);
    sum_up(&search, rows_print(&search.rows), invocation);
    return true;
}

static const struct flag flags[] = {
    FLAGS_SELECTION,
    { "path", "PATH", "Take only calls that touched or named this file, or one below it", 0 },
    { "host", "HOST[:PORT]", "Take only calls that reached for or named this host", 0 },
    { "outcome", "ok|error|denied|timeout|cancelled|unanswered", "Take only calls that ended so",
      0 },
    { "read-all", NULL, "Read the traces that a ledger puts outside the period too", 0 },
    { "format", "table|json|csv", "Print in this format (table)", 0 },
    { "json", NULL, "Print a line of JSON for each call", 0 },
    { "csv", NULL, "Print CSV", 0 },
    { "trace-dir", "DIR", "Take DIR for the usual folder", 0 },
    { 0 },
};

const struct command calls_command = {
    .name = "calls",
    .usage = "[OPTIONS] [TRACE|DIR...]",
    .description =
        "Search traces for calls, by default in the usual folder. A repeated flag gives\n"
        "alternatives. Exits 3 if a trace that could hold a match is missing or "
        "altered.\n" HELP_TIMES,
    .example = "bellglass calls --on 'last tuesday' --path config/prod.yaml",
    .flags = flags,
    .max_operands = SIZE_MAX,
    .run = calls,
};
