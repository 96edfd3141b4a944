#include "replay/track/conclude.h"

#include "common/front/main.h"
#include "common/io.h"
#include "common/json/members.h"
#include "common/path.h"
#include "replay/output.h"
#include "replay/score/print.h"
#include "replay/track/baseline.h"
#include "replay/track/comparison.h"
#include "replay/track/history.h"

/* A run answers to the baseline of the evaluation that scores it, wherever the run now lies. */
static char *usual_baseline(const struct score *score, const struct scoring *scoring,
                            const char *home)
{
    const char *file = scoring->evaluation->config.name;
    bool is_one_run = score->card_count == 1 && score->cards->is_run;
    AUTO_FREE char *folder = file && is_one_run ? path_parent(file) : NULL;
    AUTO_FREE char *beside = folder ? path_join(folder, BASELINE_FOLDER) : NULL;
    if (beside && baseline_exists(beside))
        return take_string(&beside);
    return home ? path_join(home, BASELINE_FOLDER) : NULL;
}

/* Leaves it empty where there is no baseline. */
static bool compare(struct document *comparison, const struct score *score,
                    const struct scoring *scoring, const char *home, struct error *err)
{
    AUTO_FREE char *usual = usual_baseline(score, scoring, home);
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
    return comparison->root || error_set(err, ERROR_INVALID, "%s cannot be compared with", place);
}

static bool add_history(const struct score *score, const struct scoring *scoring, const char *home,
                        struct error *err)
{
    if (!scoring->adds_history || score->verdict == VERDICT_INVALID)
        return true;
    if (!scoring->history) {
        AUTO_FREE char *usual = home ? path_join(home, HISTORY_FILE) : NULL;
        return !usual || history_append(score, usual, false, err);
    }
    AUTO_FREE char *folder = path_parent(scoring->history);
    return io_make_folders(folder, err) && history_append(score, scoring->history, true, err);
}

static void put_error(struct json_writer *writer, const struct error *err)
{
    AUTO(document_free) struct document line = { 0 };
    main_append_error(&line.text, err, &(struct defects){ 0 });
    json_put_members(writer, document_parse(&line), NULL);
}

static void print(const struct score *score, const struct json *comparison,
                  const struct error *trouble, bool as_json)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    if (as_json) {
        json_open_object(&writer, NULL);
        score_put_members(&writer, score);
        json_put_value(&writer, "baseline", comparison);
        if (trouble)
            put_error(&writer, trouble);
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

/* A verdict may have taken hours, so it is printed even if the history or the baseline fails. */
int conclude_score(const struct scoring *scoring, const struct score *score)
{
    AUTO(document_free) struct document comparison = { 0 };
    AUTO_FREE char *home = baseline_home(score);
    struct error trouble = { 0 };
    bool noted = add_history(score, scoring, home, &trouble);
    bool compared = compare(&comparison, score, scoring, home, &trouble);
    print(score, comparison.root, noted && compared ? NULL : &trouble, scoring->as_json);
    if (!noted || !compared)
        return main_fail(&trouble, (char *[]){ NULL });
    if (scoring->shard.count > 0 && tally_is_sound_part(&score->tally))
        return tally_has_failure(&score->tally) ? EXIT_GATE_FAILED : EXIT_DONE;
    if (comparison.root && comparison_regressed(comparison.root))
        return EXIT_GATE_FAILED;
    return (int)verdict_status(score->verdict, scoring->strict);
}

bool conclude_sources(const struct scoring *scoring, const struct list *paths, int *status,
                      struct error *err)
{
    AUTO(score_free) struct score score = { 0 };
    if (!score_make(&score, scoring, paths, err))
        return false;
    *status = conclude_score(scoring, &score);
    return true;
}
