/* `report` writes a score with its evidence, or sends its spans to a collector. */
#include "replay/report/report.h"

#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/report/collector.h"
#include "replay/score/obtain.h"
#include "replay/score/sources.h"
#include "replay/select/page.h"
#include "replay/select/result.h"
#include "replay/store/period.h"

#include <stdio.h>

/* What the command line asks for. All of it is checked before any trace is read. */
struct order {
    const struct report_format *format; /* NULL where nothing is written. */
    const char *path;                   /* NULL for stdout. */
    struct collector collector;
    struct public_key key;
};

static void order_free(struct order *order)
{
    collector_free(&order->collector);
}

static const struct report_format *choose_format(const struct invocation *invocation,
                                                 const char *path, struct error *err)
{
    const char *name = invocation_value(invocation, "format");
    if (!name && invocation_has(invocation, "endpoint"))
        name = "otlp";
    return name || !path ? report_format_named(name ? name : "markdown", err)
                         : report_format_for_file(path, err);
}

static bool read_order(struct order *order, const struct invocation *invocation, struct error *err)
{
    const char *output = invocation_value(invocation, "output");
    const char *endpoint = invocation_value(invocation, "endpoint");
    const char *key = invocation_value(invocation, "key");
    bool as_json = invocation_has(invocation, "json");
    order->path = output && strcmp(output, "-") != 0 ? output : NULL;
    order->format = choose_format(invocation, order->path, err);
    if (!order->format)
        return false;
    if ((endpoint || invocation_has(invocation, "with-content"))
        && strcmp(order->format->name, "otlp") != 0)
        return flags_refuse("--endpoint and --with-content are for spans", "Give --format otlp.",
                            err);
    if (!output && (endpoint || (as_json && !invocation_has(invocation, "format"))))
        order->format = NULL;
    if (order->format && !order->path && as_json)
        return flags_refuse("--json and the report would both go to stdout", "Give -o FILE.", err);
    return (!key || public_key_load(&order->key, key, err))
        && (!endpoint || collector_open(&order->collector, endpoint, err));
}

static bool check_stored(const struct invocation *invocation, struct error *err)
{
    static const char *const rescoring[] = { "evaluation",   "fail-on", "mutate",
                                             "min-strength", "server",  "tool",
                                             "with-label",   "since",   "until" };
    if (invocation->operands.count > 1)
        return flags_refuse("a stored score is reported alone",
                            "Join scores with `bellglass merge`.", err);
    for (size_t i = 0; i < COUNT(rescoring); i++) {
        if (!invocation_has(invocation, rescoring[i]))
            continue;
        error_store(err, ERROR_USAGE, "--%s cannot change a stored score", rescoring[i]);
        return error_advise(err, "Name its run or its traces instead.");
    }
    return true;
}

/* An altered score still gets a report, which says so, and replaces yesterday's good one. */
static bool load_stored(struct score *score, const char *path, struct error *err)
{
    if (score_load(score, path, err))
        return true;
    if (err->kind != ERROR_INVALID)
        return false;
    score_free(score);
    *score = (struct score){ .cards = memory_new(1, sizeof(struct card)),
                             .card_count = 1,
                             .verdict = VERDICT_INVALID };
    score->cards[0] =
        (struct card){ string_copy(path), .problem = string_copy(err->message), .trace_count = 1 };
    tally_add(&score->tally, score->cards);
    return true;
}

static bool names_score(const struct list *operands)
{
    for (size_t i = 0; i < operands->count; i++)
        if (score_is_folder(operands->items[i]))
            return true;
    return false;
}

static void print_json(const struct report *report, const struct order *order)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    struct items evidence = items_of(&report->items, ITEM_EVIDENCE);
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", 1);
    json_put_string(&writer, "verdict", verdict_name(report->verdict));
    json_put_string(&writer, "summary", report->summary);
    json_put_string(&writer, "report", order->path);
    if (order->collector.url)
        json_put_integer(&writer, "spansSent", (int64_t)order->collector.sent);
    json_open_array(&writer, "evidence");
    for (size_t i = 0; i < evidence.count; i++) {
        const struct exhibit *exhibit = evidence.all[i].exhibit;
        json_open_object(&writer, NULL);
        json_put_string(&writer, "name", exhibit->name);
        json_put_string(&writer, "trace", exhibit->path);
        json_put_string(&writer, "state", integrity_name(exhibit->integrity));
        json_put_string(&writer, "signature", exhibit->signature);
        json_put_string(&writer, "problem", exhibit->problem);
        json_close_object(&writer);
    }
    json_close_array(&writer);
    json_close_object(&writer);
    output_json(&writer);
}

/* Returns whether the report lacks evidence that it needs. */
static bool warn_of_evidence(const struct report *report, bool needs_traces)
{
    struct items evidence = items_of(&report->items, ITEM_EVIDENCE);
    bool lacks = report->verdict == VERDICT_INVALID;
    if (lacks)
        fprintf(stderr, "bellglass: INVALID: %s\n", report->summary);
    for (size_t i = 0; i < evidence.count; i++) {
        const struct item *item = &evidence.all[i];
        if (item->grade != GRADE_INVALID && (!needs_traces || exhibit_is_readable(item->exhibit)))
            continue;
        fprintf(stderr, "bellglass: %s: %s\n", item->name, item->message);
        lacks = true;
    }
    return lacks;
}

static bool deliver(const struct report *report, struct order *order, struct invocation *invocation,
                    struct error *err)
{
    if ((order->format && !report_write(report, order->format, order->path, err))
        || (order->collector.url && !collector_send(&order->collector, report, err)))
        return false;
    if (invocation_has(invocation, "json"))
        print_json(report, order);
    else if (order->collector.url)
        fprintf(stderr, "bellglass: spans sent: %zu\n", order->collector.sent);

    bool needs_traces = order->collector.url || (order->format && order->format->needs_traces);
    if (warn_of_evidence(report, needs_traces))
        invocation->status = EXIT_INVALID;
    else if (report->strict || invocation_has(invocation, "gate"))
        invocation->status = (int)verdict_status(report->verdict, report->strict);
    return true;
}

static bool report_selection(const struct order *order, const struct invocation *invocation,
                             struct error *err)
{
    bool is_plain = invocation->operands.count == 1;
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const char *name = invocation->flags[i].flag->name;
        is_plain &= strcmp(name, "format") == 0 || strcmp(name, "output") == 0;
    }
    if (!is_plain || !order->format)
        return flags_refuse("a result of `select` is reported alone, with only --format and -o",
                            "To gate on it, use `bellglass compare`.", err);
    return select_page_write(invocation->operands.items[0], order->format->name, order->path, err);
}

static bool run_report(struct invocation *invocation, struct error *err)
{
    AUTO(order_free) struct order order = { 0 };
    AUTO(score_free) struct score score = { 0 };
    AUTO(report_free)
    struct report report = {
        .score = &score,
        .stored = names_score(&invocation->operands),
        .key = invocation_has(invocation, "key") ? &order.key : NULL,
        .evaluation = invocation_value(invocation, "evaluation"),
        .location = invocation_value(invocation, "location"),
        .history = invocation_value(invocation, "history"),
        .with_content = invocation_has(invocation, "with-content"),
        .strict = invocation_has(invocation, "strict"),
    };
    if (!read_order(&order, invocation, err))
        return false;
    if (select_result_is_file(invocation->operands.items[0]))
        return report_selection(&order, invocation, err);
    bool scored = report.stored
        ? check_stored(invocation, err) && load_stored(&score, invocation->operands.items[0], err)
        : score_afresh(&score, invocation, &invocation->defects, err);
    if (!scored)
        return false;
    report_open(&report);
    return deliver(&report, &order, invocation, err);
}

static const struct flag flags[] = {
    { "format", "html|sarif|junit|markdown|otlp|csv",
      "Write this format, whatever FILE's ending says", 0 },
    { "output", "FILE", "Write FILE, which only you can read, not stdout", 'o' },
    { "evaluation", "DIR", "Take the oracles from DIR/evaluation.json, not from the run", 0 },
    { "key", "PUBLIC", "Require each trace to be signed by this key", 0 },
    { "history", "FILE", "html: chart this history, not that of the run's evaluation", 0 },
    { "location", "FILE", "sarif: show findings at FILE, not at the server's own", 0 },
    { "endpoint", "URL", "otlp: send the spans to this collector's HTTP port", 0 },
    { "with-content", NULL, "otlp: include arguments, results and error messages", 0 },
    { "gate", NULL, "Exit 1 for FAIL, as `score` does", 0 },
    FLAGS_SOURCES,
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command report_command = {
    .name = "report",
    .usage = "[OPTIONS] RUN|SCORE|TRACE|DIR...",
    .description =
        "Write a verdict with its evidence, as a page or for another tool. It stores no score.\n"
        "Exits 0 once the report is written, whatever it says, or 3 where evidence is altered\n"
        "or missing. A saved result of `select` can be written as html or "
        "markdown.\n" HELP_TRACE_NAMES "\n" HELP_TIMES,
    .example = "bellglass report latest -o report.html",
    .flags = flags,
    .more_flags = scoring_flag,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_report,
};
