/* The tools that report on suites and their runs. */
#include "common/json/members.h"
#include "common/json/number.h"
#include "common/path.h"
#include "replay/explain/explanation.h"
#include "replay/run/run.h"
#include "replay/score/obtain.h"
#include "replay/serve/query.h"
#include "replay/setup/setup.h"
#include "replay/track/baseline.h"
#include "replay/track/comparison.h"
#include "replay/track/drift.h"

/* Of a suite's cases, defects and runs. */
#define LISTED_MAX ((size_t)50)

static void put_ids(struct json_writer *writer, const struct json *root, const char *key,
                    const char *id)
{
    size_t count = 0;
    json_open_object(writer, key);
    json_open_array(writer, "ids");
    JSON_EACH (item, json_member(root, key))
        if (count++ < LISTED_MAX)
            json_put_value(writer, NULL, json_member(item, id));
    json_close_array(writer);
    json_put_integer(writer, "count", (int64_t)count);
    json_close_object(writer);
}

static void put_defects(struct json_writer *writer, const struct defects *defects)
{
    json_open_array(writer, "defects");
    for (size_t i = 0; i < size_min(defects->count, LISTED_MAX); i++) {
        json_open_object(writer, NULL);
        json_put_integer(writer, "line", (int64_t)defects->items[i].line);
        json_put_integer(writer, "column", (int64_t)defects->items[i].column);
        json_put_string(writer, "message", defects->items[i].message);
        json_put_string(writer, "recovery", defects->items[i].recovery);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static void put_thresholds(struct json_writer *writer, const struct setup *setup)
{
    json_open_object(writer, "thresholds");
    json_put_string(writer, "failOn", severity_name(SEVERITY_HIGH));
    json_put_decimal(writer, "minStrength", setup->evaluation.min_strength, 3);
    json_put_integer(writer, "trials", setup->trials);
    json_close_object(writer);
}

static void put_suite(struct query *query, const char *folder)
{
    struct json_writer *writer = &query->out;
    AUTO(setup_free) struct setup setup = { .trusted = query->service->trusts };
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(list_free) struct list runs = { 0 };
    AUTO_FREE char *baseline = path_join(folder, BASELINE_FOLDER);
    struct error problem;
    json_open_object(writer, NULL);
    json_put_string(writer, "suite", shelf_name(&query->service->shelf, folder));
    json_put_boolean(writer, "valid", setup_load(&setup, folder, &defects, &problem));
    put_defects(writer, &defects);
    const struct json *root = setup.evaluation.config.root;
    json_open_object(writer, "cases");
    put_ids(writer, root, "plan", "stepId");
    put_ids(writer, root, "oracles", "id");
    put_ids(writer, root, "mutants", "id");
    json_close_object(writer);
    put_thresholds(writer, &setup);
    json_put_boolean(writer, "hasBaseline", baseline_exists(baseline));
    shelf_list_runs(&query->service->shelf, folder, &runs);
    json_open_array(writer, "runs");
    for (size_t i = 0; i < size_min(runs.count, LISTED_MAX); i++)
        json_put_string(writer, NULL, path_name(runs.items[runs.count - 1 - i]));
    json_close_array(writer);
    query_put_judge_status(query, folder, &problem);
    json_close_object(writer);
}

bool tool_list_suites(struct query *query, struct error *err)
{
    AUTO(list_free) struct list folders = { 0 };
    if (!query_begin_page(query, err))
        return false;
    if (!shelf_list_suites(&query->service->shelf, &folders))
        json_put_boolean(&query->out, "incomplete", true);
    json_open_array(&query->out, "suites");
    for (size_t i = 0; i < folders.count; i++)
        if (query_page_takes(query, i))
            put_suite(query, folders.items[i]);
    json_close_array(&query->out);
    query_end_page(query, folders.count);
    return true;
}

bool tool_explain_result(struct query *query, struct error *err)
{
    AUTO(score_free) struct score score = { 0 };
    AUTO(document_free) struct document explanation = { 0 };
    const char *suite = query_suite(query, err);
    const char *run = suite ? query_run(query, suite, "run", err) : NULL;
    bool is_current = json_is_true(json_member(query->arguments, "currentRules"));
    if (!run || !query_begin_page(query, err)
        || !query_score(query, &score, run, is_current ? suite : NULL, err))
        return false;
    explanation_make(&explanation, &score, query_text(query, "only"));
    json_put_members(&query->out, explanation.root, "items");
    size_t count = 0;
    json_open_array(&query->out, "items");
    JSON_EACH (item, json_member(explanation.root, "items"))
        if (query_page_takes(query, count++))
            query_put(query, NULL, item);
    json_close_array(&query->out);
    query_end_page(query, count);
    return true;
}

/* Those that drift come first, so that the first page has the answer. */
static void put_series(struct query *query, const struct json *series)
{
    size_t count = 0;
    json_open_array(&query->out, "series");
    for (int round = 0; round < 2; round++)
        JSON_EACH (one, series)
            if (json_text_is(json_member(one, "state"), "drifting") == (round == 0)
                && query_page_takes(query, count++))
                json_put_value(&query->out, NULL, one);
    json_close_array(&query->out);
    query_end_page(query, count);
}

bool tool_check_drift(struct query *query, struct error *err)
{
    AUTO(history_free) struct history history = { 0 };
    AUTO(document_free) struct document drift = { 0 };
    int64_t last = DRIFT_RUNS_USUAL;
    json_to_integer(json_member(query->arguments, "last"), &last);
    const char *suite = query_suite(query, err);
    AUTO_FREE char *path =
        suite ? shelf_resolve_in(&query->service->shelf, suite, HISTORY_FILE, err) : NULL;
    if (!path || !query_begin_page(query, err)
        || (path_is_file(path) && !history_read(&history, path, (size_t)last, err)))
        return false;
    struct json_writer writer = document_begin(&drift);
    drift_put(&writer, &history, DRIFT_EFFECTS_USUAL);
    json_put_members(&query->out, document_parse(&drift), "series");
    put_series(query, json_member(drift.root, "series"));
    query_put_judge_status(query, suite, &(struct error){ 0 });
    return true;
}

bool tool_judge_status(struct query *query, struct error *err)
{
    const char *suite = query_suite(query, err);
    return suite && query_put_judge_status(query, suite, err);
}

static bool stand(struct query *query, struct document *standing, const char *run, bool is_after,
                  struct error *err)
{
    AUTO(score_free) struct score score = { 0 };
    if (!query_score(query, &score, run, NULL, err)
        || !score_require_valid(&score, path_name(run), err))
        return false;
    if (is_after)
        json_put_value(&query->out, "judgeStatus", json_member(score.head.root, "judgeStatus"));
    standing_make(standing, &score, false);
    return true;
}

static bool stand_at_previous(struct query *query, struct document *standing, const char *suite,
                              const char *after, struct error *err)
{
    AUTO(list_free) struct list runs = { 0 };
    shelf_list_runs(&query->service->shelf, suite, &runs);
    for (size_t i = 1; i < runs.count; i++)
        if (strcmp(runs.items[i], after) == 0) {
            json_put_string(&query->out, "before", path_name(runs.items[i - 1]));
            return stand(query, standing, runs.items[i - 1], false, err);
        }
    error_store(err, ERROR_USAGE, "there is no baseline and no earlier run to compare with");
    return error_advise(err, "Make another run with run_suite.");
}

static bool stand_before(struct query *query, struct document *standing, const char *suite,
                         const char *after, struct error *err)
{
    const char *name = query_text(query, "before");
    if (name && strcmp(name, "baseline") != 0) {
        const char *run = query_run(query, suite, "before", err);
        return run && stand(query, standing, run, false, err);
    }
    AUTO_FREE char *baseline =
        shelf_resolve_in(&query->service->shelf, suite, BASELINE_FOLDER "/" BASELINE_FILE, err);
    if (!baseline)
        return false;
    if (!name && !baseline_exists(baseline))
        return stand_at_previous(query, standing, suite, after, err);
    json_put_string(&query->out, "before", "baseline");
    return baseline_load(standing, baseline, err);
}

bool tool_compare_runs(struct query *query, struct error *err)
{
    AUTO(document_free) struct document before = { 0 };
    AUTO(document_free) struct document after = { 0 };
    AUTO(document_free) struct document comparison = { 0 };
    const char *suite = query_suite(query, err);
    const char *run = suite ? query_run(query, suite, "after", err) : NULL;
    if (!run || !query_begin_page(query, err) || !stand_before(query, &before, suite, run, err)
        || !stand(query, &after, run, true, err))
        return false;
    comparison_make(&comparison, before.root, after.root);
    json_put_members(&query->out, comparison.root, "moved");
    size_t count = 0;
    json_open_array(&query->out, "moved");
    JSON_EACH (move, json_member(comparison.root, "moved"))
        if (query_page_takes(query, count++))
            json_put_value(&query->out, NULL, move);
    json_close_array(&query->out);
    query_end_page(query, count);
    return true;
}
