/* A small chart for each series of an evaluation's history. */
#include "common/json/number.h"
#include "common/path.h"
#include "replay/report/values.h"
#include "replay/track/baseline.h"
#include "replay/track/drift.h"

#include <math.h>

#define CHARTS_MAX ((size_t)48)

/* The viewBox in page.html. */
#define CHART_WIDTH 200.0
#define CHART_HEIGHT 50.0

/* The scale starts at 0, so that noise looks like noise. */
static void put_chart(struct json_writer *writer, const struct json *series)
{
    const struct json *values = json_member(series, "values");
    bool is_time = json_text_is(json_member(series, "metric"), "latencyMs");
    double top = 1;
    double last = 0;
    JSON_EACH (value, values)
        top = fmax(top, last = json_to_double(value));

    AUTO(buffer_free) struct buffer points = { 0 };
    double step = CHART_WIDTH / fmax((double)json_count(values) - 1, 1);
    size_t place = 0;
    JSON_EACH (value, values)
        buffer_format(&points, "%.1f,%.1f ", step * (double)place++,
                      CHART_HEIGHT * (1 - fmax(json_to_double(value), 0) / top));
    json_open_object(writer, NULL);
    json_put_value(writer, "oracle", json_member(series, "oracle"));
    json_put_value(writer, "metric", json_member(series, "metric"));
    json_put_value(writer, "label", json_member(series, "state"));
    json_put_decimal(writer, "first", json_to_double(json_first(values)), is_time ? 1 : 2);
    json_put_decimal(writer, "last", last, is_time ? 1 : 2);
    json_put_text(writer, "points", span_trim(buffer_span(&points)));
    json_close_object(writer);
}

/* Those that drift come first. */
static void put_charts(struct json_writer *writer, const struct json *all)
{
    size_t count = 0;
    json_open_array(writer, "charts");
    for (int drifts = 1; drifts >= 0; drifts--)
        JSON_EACH (series, all)
            if (json_text_is(json_member(series, "state"), "drifting") == drifts
                && json_count(json_member(series, "values")) > 1 && count++ < CHARTS_MAX)
                put_chart(writer, series);
    json_close_array(writer);
    json_put_integer(writer, "moreCharts", (int64_t)(count - size_min(count, CHARTS_MAX)));
}

/* A history that nobody named is an extra, and its faults do not stop the report. */
bool values_put_drift(struct json_writer *writer, const struct report *report, struct error *err)
{
    AUTO_FREE char *home = baseline_home(report->score);
    AUTO_FREE char *own = home ? path_join(home, HISTORY_FILE) : NULL;
    AUTO(history_free) struct history history = { 0 };
    if (!report->history && (!own || !path_is_file(own)))
        return true;
    if (!history_read(&history, report->history ? report->history : own, DRIFT_RUNS_USUAL, err))
        return !report->history;
    if (history.count < 2)
        return true;

    AUTO(document_free) struct document drift = { 0 };
    struct json_writer of_drift = document_begin(&drift);
    drift_put(&of_drift, &history, DRIFT_EFFECTS_USUAL);
    document_parse(&drift);
    json_open_object(writer, "drift");
    json_put_value(writer, "label", json_member(drift.root, "state"));
    json_put_value(writer, "runs", json_member(drift.root, "runs"));
    json_put_value(writer, "ruleChanges", json_member(drift.root, "ruleChanges"));
    put_charts(writer, json_member(drift.root, "series"));
    json_close_object(writer);
    return true;
}
