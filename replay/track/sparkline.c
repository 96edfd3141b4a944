/* A drift result for people. */
#include "common/json/number.h"
#include "replay/member.h"
#include "replay/output.h"
#include "replay/track/drift.h"

#include <math.h>

#define SPARKS_MAX ((size_t)50)

static void append_sparks(struct buffer *out, const struct json *values)
{
    static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

    double low = INFINITY;
    double high = -INFINITY;
    JSON_EACH (value, values) {
        low = fmin(low, json_to_double(value));
        high = fmax(high, json_to_double(value));
    }
    size_t left = json_count(values);
    JSON_EACH (value, values)
        if (left-- <= SPARKS_MAX)
            buffer_append_string(
                out,
                bars[high > low ? lround(7 * (json_to_double(value) - low) / (high - low)) : 3]);
    if (high > low)
        buffer_format(out, "  %.3g to %.3g", low, high);
    else
        buffer_format(out, "  %.3g", low);
}

static void append_series(struct buffer *out, const struct json *series, bool drifts)
{
    const struct json *oracle = json_member(series, "oracle");
    output_append_toned(out, drifts ? TONE_BAD : TONE_PLAIN,
                        drifts ? "  drifting  " : "            ");
    if (json_is(oracle, JSON_STRING))
        output_append_column(out, oracle, 16);
    else
        buffer_format(out, "%-18s", "the suite");
    output_append_column(out, json_member(series, "metric"), 9);
    append_sparks(out, json_member(series, "values"));
    if (drifts)
        buffer_format(out, "; by %+.3g, adjusted p %.2g", member_number(series, "change"),
                      member_number(series, "adjustedP"));
    buffer_append_byte(out, '\n');
}

static void append_caveat(struct buffer *out, const struct json *drift, const char *key,
                          const char *text)
{
    if (member_number(drift, key) > 0)
        buffer_format(out, "%s: %.0f.\n", text, member_number(drift, key));
}

void drift_append(struct buffer *out, const struct json *drift)
{
    JSON_EACH (series, json_member(drift, "series")) {
        bool drifts = json_text_is(json_member(series, "state"), "drifting");
        if (drifts || !json_is(json_member(series, "oracle"), JSON_STRING))
            append_series(out, series, drifts);
    }
    append_caveat(out, drift, "ruleChanges", "Changes of the rules in this time");
    append_caveat(out, drift, "skippedLines", "Lines of the history that are no entry");
    append_caveat(out, drift, "oraclesLeftOut", "Oracles past the first thousand, not tested");

    const struct json *state = json_member(drift, "state");
    double runs = member_number(drift, "runs");
    if (json_text_is(state, "too-few-runs")) {
        output_append_toned(out, TONE_DOUBT, "Too few runs");
        buffer_format(out, " to tell: a trend needs %zu, and there are %.0f.\n", DRIFT_RUNS_MIN,
                      runs);
        return;
    }
    bool drifts = json_text_is(state, "drifting");
    output_append_toned(out, drifts ? TONE_BAD : TONE_GOOD, drifts ? "DRIFTING" : "Stable");
    buffer_format(out, " over the last %.0f runs.\n", runs);
}
