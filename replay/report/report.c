#include "replay/report/report.h"

#include "common/disk.h"
#include "common/path.h"
#include "replay/report/csv.h"
#include "replay/report/formats.h"
#include "replay/run/run.h"

#include <strings.h>

static bool csv_write(const struct report *report, struct sink *sink, struct error *err)
{
    return csv_write_calls(&report->exhibits, sink, err);
}

static const struct report_format formats[] = {
    { "html", { ".html", ".htm" }, false, html_write },
    { "sarif", { ".sarif", ".sarif.json" }, false, sarif_write },
    { "junit", { ".xml", ".junit" }, false, junit_write },
    { "markdown", { ".md", ".markdown" }, false, markdown_write },
    { "otlp", { ".otlp", ".otlp.json" }, true, otlp_write },
    { "csv", { ".csv" }, true, csv_write },
};

static bool advise_format(struct error *err)
{
    AUTO(buffer_free) struct buffer names = { 0 };
    for (size_t i = 0; i < COUNT(formats); i++)
        buffer_format(&names, "%s%s (%s)", i ? ", " : "", formats[i].name, formats[i].endings[0]);
    return error_advise(err, "Give --format one of: %s.", buffer_string(&names));
}

const struct report_format *report_format_named(const char *name, struct error *err)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0
            || strcasecmp(name, formats[i].endings[0] + 1) == 0)
            return &formats[i];
    error_store(err, ERROR_USAGE, "there is no format \"%s\"", name);
    advise_format(err);
    return NULL;
}

const struct report_format *report_format_for_file(const char *path, struct error *err)
{
    size_t size = strlen(path);
    for (size_t i = 0; i < COUNT(formats); i++)
        for (const char *const *ending = formats[i].endings; *ending; ending++)
            if (strcasecmp(path + size - size_min(size, strlen(*ending)), *ending) == 0)
                return &formats[i];
    error_store(err, ERROR_USAGE, "the name %s does not tell the format", path);
    advise_format(err);
    return NULL;
}

/* It is worked out again, so a stored score's own words never stand in for ours. */
static char *summarise(const struct report *report)
{
    const struct json *settings = json_member(report->score->ruleset.root, "settings");
    AUTO_FREE char *floor = span_copy(json_source(json_member(settings, "minStrength")));
    AUTO(buffer_free) struct buffer text = { 0 };
    size_t invalid = report->exhibits.tally[INTEGRITY_INVALID];
    if (invalid > 0)
        buffer_format(&text, "%zu source%s altered, unreadable or not signed as required; ",
                      invalid, invalid == 1 ? " is" : "s are");
    tally_append_summary(&report->score->tally, strtod(floor, NULL), &text);
    return span_copy(buffer_span(&text));
}

void report_open(struct report *report)
{
    exhibits_gather(&report->exhibits, report->score, report->stored, report->key);
    items_gather(&report->items, report->score, &report->exhibits);
    bool holds = report->exhibits.tally[INTEGRITY_INVALID] == 0;
    report->verdict = holds ? report->score->verdict : VERDICT_INVALID;
    report->summary = summarise(report);
}

void report_free(struct report *report)
{
    items_free(&report->items);
    exhibits_free(&report->exhibits);
    free(report->summary);
}

static bool is_source(const struct report *report, const char *real)
{
    for (size_t i = 0; i < report->score->card_count; i++) {
        const char *path = report->score->cards[i].path;
        AUTO_FREE char *source = path ? disk_real_path(path) : NULL;
        AUTO_FREE char *scores = source ? path_join(source, RUN_SCORES) : NULL;
        if (source && path_within(span_of(real), source) && !path_within(span_of(real), scores))
            return true;
    }
    return false;
}

static bool check_destination(const struct report *report, const char *path, struct error *err)
{
    AUTO_FREE char *here = disk_current_folder();
    AUTO_FREE char *absolute = path_join(here ? here : "/", path);
    AUTO_FREE char *real = path_resolve_existing(absolute);
    if (!span_ends_with(span_of(real), TRACE_SUFFIX) && !is_source(report, real))
        return true;
    error_store(err, ERROR_USAGE, "writing %s would replace a trace or break a run's seal", path);
    return error_advise(err, "Name another file with -o.");
}

bool report_write(const struct report *report, const struct report_format *format, const char *path,
                  struct error *err)
{
    AUTO(sink_free) struct sink sink = { .fd = -1 };
    return (!path || check_destination(report, path, err)) && sink_open(&sink, path, err)
        && format->write(report, &sink, err) && sink_finish(&sink, err);
}
