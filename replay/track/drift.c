#include "replay/track/drift.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/stats/exact.h"
#include "replay/stats/trend.h"

#include <math.h>

#define DRIFT_FORMAT 1
#define ORACLES_MAX ((size_t)1000)

/* A latency that grows by less than this is the scheduler's doing. */
#define LATENCY_MS_MIN 2.0

static const struct metric {
    const char *name;
    bool rises_when_worse;
} metrics[] = {
    { "passRate", false }, { "score", false }, { "strength", false }, { "latencyMs", true }
};

struct series {
    const struct json *oracle; /* Its id; NULL for the suite. */
    const struct metric *metric;
    double *values;
    size_t count;
    struct trend trend;
    double *p; /* NULL where it was not tested. */
};

struct survey {
    struct series *items;
    size_t count;
    double *p;
};

static void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        free(survey->items[i].values);
    free(survey->items);
    free(survey->p);
}

static void add_series(struct survey *survey, const struct history *history,
                       const struct json *oracle)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    for (const struct metric *metric = metrics; metric < metrics + COUNT(metrics); metric++) {
        struct series series = { .oracle = oracle, .metric = metric };
        for (size_t i = 0; i < history->count; i++) {
            const struct json *holder = history->entries[i].root;
            if (oracle)
                holder =
                    json_member_named(json_member(holder, "oracles"), json_text(oracle, &scratch));
            const struct json *value = json_member(holder, metric->name);
            if (json_is(value, JSON_NUMBER) && fabs(json_to_double(value)) < 1e15)
                *ARRAY_PUSH(series.values, series.count) = json_to_double(value);
        }
        if (series.count > 0)
            *ARRAY_PUSH(survey->items, survey->count) = series;
    }
}

static bool is_constant(const struct series *series)
{
    for (size_t i = 1; i < series->count; i++)
        if (islessgreater(series->values[i], series->values[0]))
            return false;
    return true;
}

/* Holm's correction keeps the chance of any false alarm at 2.5%, however many oracles there are. */
static void test_all(struct survey *survey)
{
    size_t tested = 0;
    survey->p = memory_new(survey->count + 1, sizeof(double));
    for (struct series *series = survey->items; series < survey->items + survey->count; series++) {
        if (series->count < DRIFT_RUNS_MIN || is_constant(series))
            continue;
        series->trend = trend_of(series->values, series->count);
        series->p = &survey->p[tested++];
        *series->p = 2
            * (series->metric->rises_when_worse ? series->trend.p_rising : series->trend.p_falling);
    }
    holm(survey->p, tested);
}

static double change_of(const struct series *series)
{
    return series->trend.slope * (double)(series->count - 1);
}

static bool declines(const struct series *series, struct drift_effects least)
{
    if (!series->p || *series->p >= SIGNIFICANCE)
        return false;
    if (!series->metric->rises_when_worse)
        return -change_of(series) >= least.share;
    return change_of(series) >= fmax(LATENCY_MS_MIN, least.latency * series->trend.median);
}

static const char *state_name(bool drifts, bool has_enough)
{
    return drifts ? "drifting" : has_enough ? "stable" : "too-few-runs";
}

static void put_series(struct json_writer *writer, const struct series *series, bool drifts)
{
    json_open_object(writer, NULL);
    json_put_value(writer, "oracle", series->oracle);
    json_put_string(writer, "metric", series->metric->name);
    json_put_string(writer, "state", state_name(drifts, series->count >= DRIFT_RUNS_MIN));
    if (series->count >= DRIFT_RUNS_MIN) {
        json_put_decimal(writer, "slope", series->trend.slope, 6);
        json_put_decimal(writer, "change", change_of(series), 3);
        json_put_decimal(writer, "adjustedP", series->p ? *series->p : 1, 6);
    }
    json_open_array(writer, "values");
    for (size_t i = 0; i < series->count; i++)
        json_put_decimal(writer, NULL, series->values[i], 4);
    json_close_array(writer);
    json_close_object(writer);
}

static size_t count_rule_changes(const struct history *history)
{
    size_t count = 0;
    for (size_t i = 1; i < history->count; i++)
        count +=
            !span_equals(json_source(json_member(history->entries[i].root, "rulesetHash")),
                         json_source(json_member(history->entries[i - 1].root, "rulesetHash")));
    return count;
}

void drift_put(struct json_writer *writer, const struct history *history,
               struct drift_effects least)
{
    AUTO(survey_free) struct survey survey = { 0 };
    const struct json *oracles =
        history->count ? json_member(history->entries[history->count - 1].root, "oracles") : NULL;
    size_t oracle_count = 0;
    add_series(&survey, history, NULL);
    JSON_EACH (oracle, json_is(oracles, JSON_OBJECT) ? oracles : NULL)
        if (oracle_count++ < ORACLES_MAX)
            add_series(&survey, history, oracle);
    test_all(&survey);

    bool drifts = false;
    bool has_enough = false;
    json_open_object(writer, NULL);
    json_put_integer(writer, "format", DRIFT_FORMAT);
    json_open_array(writer, "series");
    for (const struct series *series = survey.items; series < survey.items + survey.count;
         series++) {
        put_series(writer, series, declines(series, least));
        drifts |= declines(series, least);
        has_enough |= series->count >= DRIFT_RUNS_MIN;
    }
    json_close_array(writer);
    json_put_string(writer, "state", state_name(drifts, has_enough));
    json_put_integer(writer, "runs", (int64_t)history->count);
    json_put_integer(writer, "runsNeeded", DRIFT_RUNS_MIN);
    json_put_integer(writer, "ruleChanges", (int64_t)count_rule_changes(history));
    json_put_integer(writer, "skippedLines", (int64_t)history->skipped);
    json_put_integer(writer, "oraclesLeftOut",
                     (int64_t)(oracle_count - size_min(oracle_count, ORACLES_MAX)));
    json_close_object(writer);
}
