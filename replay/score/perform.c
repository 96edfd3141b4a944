/* The end of `score` and `eval`: the score, its baseline and its line in the history. */
#include "common/memory.h"
#include "common/path.h"
#include "replay/output.h"
#include "replay/score/print.h"
#include "replay/track/baseline.h"
#include "replay/track/comparison.h"
#include "replay/track/history.h"

/* Leaves it empty where there is no baseline. */
static bool compare(struct document *comparison, const struct score *score,
                    const struct scoring *scoring, const char *home, struct error *err)
{
    AUTO_FREE char *usual = home ? path_join(home, BASELINE_FOLDER) : NULL;
    const char *place = scoring->baseline ? scoring->baseline : usual;
    if (scoring->no_baseline || score->verdict == VERDICT_INVALID || !place
        || (!scoring->baseline && !baseline_exists(place)))
        return true;
    AUTO(document_free) struct document before = { 0 };
    AUTO(document_free) struct document after = { 0 };
    if (!baseline_load(&before, place, err))
        return false;
    standing_make(&after, score, true);
    comparison_make(comparison, before.root, after.root);
    return true;
}

static bool add_history(const struct score *score, const struct scoring *scoring, const char *home,
                        struct error *err)
{
    AUTO_FREE char *usual = home ? path_join(home, HISTORY_FILE) : NULL;
    const char *path = scoring->history ? scoring->history : usual;
    return !scoring->adds_history || !path || score->verdict == VERDICT_INVALID
        || history_append(score, path, path == scoring->history, err);
}

static void print(const struct score *score, const struct json *comparison, bool as_json)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    if (as_json) {
        json_open_object(&writer, NULL);
        score_put_members(&writer, score);
        json_put_value(&writer, "baseline", comparison);
        json_close_object(&writer);
        output_json(&writer);
        return;
    }
    score_print_text(score);
    if (comparison) {
        buffer_append_string(&out, "\nAgainst the baseline:\n");
        comparison_append(&out, comparison);
        output_text(&out);
    }
}

bool scoring_perform(const struct scoring *scoring, const struct list *paths, int *status,
                     struct error *err)
{
    AUTO(score_free) struct score score = { 0 };
    AUTO(document_free) struct document comparison = { 0 };
    if (!score_make(&score, scoring, paths, err))
        return false;
    AUTO_FREE char *home = baseline_home(&score);
    if (!add_history(&score, scoring, home, err)
        || !compare(&comparison, &score, scoring, home, err))
        return false;
    print(&score, comparison.root, scoring->as_json);
    *status = (int)(comparison_regressed(comparison.root)
                        ? EXIT_GATE_FAILED
                        : verdict_status(score.verdict, scoring->strict));
    return true;
}
