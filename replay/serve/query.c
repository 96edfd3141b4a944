#include "replay/serve/query.h"

#include "common/json/members.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/judge/stamp.h"
#include "replay/run/run.h"
#include "replay/score/obtain.h"

#define PAGE_ITEMS_USUAL ((size_t)20)

/* A page ends after the item that takes it past this, to spare a model's context. */
#define PAGE_BYTES (32 * KIB)

#define UNKNOWN_JUDGE "{\"state\":\"uncalibrated\",\"reason\":\"the evaluation has defects\"}"

const char *query_keep(struct query *query, char *owned)
{
    if (owned)
        list_take(&query->texts, owned);
    return owned;
}

const char *query_text(struct query *query, const char *name)
{
    return query_keep(query, json_copy_text(json_member(query->arguments, name)));
}

const char *query_suite(struct query *query, struct error *err)
{
    const struct shelf *shelf = &query->service->shelf;
    const char *suite = query_keep(query, shelf_find_suite(shelf, query_text(query, "suite"), err));
    if (suite)
        json_put_string(&query->out, "suite", shelf_name(shelf, suite));
    return suite;
}

const char *query_run(struct query *query, const char *suite, const char *name, struct error *err)
{
    const char *run = query_keep(
        query, shelf_find_run(&query->service->shelf, suite, query_text(query, name), err));
    if (run)
        json_put_string(&query->out, name, path_name(run));
    return run;
}

/* A trace in scratch space goes by its path from there, after this. */
#define SCRATCH_PREFIX "scratch:"

const char *query_trace(struct query *query, struct error *err)
{
    const struct shelf *shelf = &query->service->shelf;
    const char *name = query_text(query, "trace");
    bool in_scratch = shelf->scratch && span_starts_with(span_of(name), SCRATCH_PREFIX);
    const char *path =
        query_keep(query,
                   in_scratch ? shelf_resolve(&(struct shelf){ .folder = shelf->scratch },
                                              name + strlen(SCRATCH_PREFIX), err)
                              : shelf_resolve(shelf, name, err));
    if (!path || (path_is_file(path) && span_ends_with(span_of(path), TRACE_SUFFIX)))
        return path;
    error_store(err, ERROR_USAGE, "there is no trace \"%.200s\"", name);
    error_store_recovery(err, "Call get_traces without `trace` for their names.");
    return NULL;
}

bool query_score(struct query *query, struct score *score, const char *path, const char *suite,
                 struct error *err)
{
    static const struct flag evaluation = FLAG_EVALUATION;

    struct invocation invocation = { .flags = &(struct given_flag){ &evaluation, suite },
                                     .flag_count = suite != NULL };
    bool scored = score_obtain(score, path, &invocation, err);
    defects_free(&query->defects);
    query->defects = invocation.defects;
    return scored;
}

bool query_begin_page(struct query *query, struct error *err)
{
    const char *cursor = query_text(query, "cursor");
    int64_t start = 0;
    int64_t limit = PAGE_ITEMS_USUAL;
    json_to_integer(json_member(query->arguments, "limit"), &limit);
    if (cursor && *cursor && !span_to_count(span_of(cursor), &start)) {
        error_store(err, ERROR_USAGE, "\"%.100s\" is no cursor", cursor);
        return error_advise(err, "Pass the last page's `nextCursor`, or leave it out.");
    }
    query->page_start = (size_t)start;
    query->page_size = (size_t)limit;
    return true;
}

bool query_page_takes(struct query *query, size_t index)
{
    if (index < query->page_start || index - query->page_start >= query->page_size)
        return false;
    if (index > query->page_start && query->out.out->size > PAGE_BYTES)
        query->page_size = index - query->page_start;
    return index - query->page_start < query->page_size;
}

void query_end_page(struct query *query, size_t total)
{
    AUTO_FREE char *next = string_format("%zu", query->page_start + query->page_size);
    json_put_integer(&query->out, "total", (int64_t)total);
    if (query->page_start + query->page_size < total)
        json_put_string(&query->out, "nextCursor", next);
}

static void put_trace(struct query *query, const struct json *value)
{
    const struct shelf *shelf = &query->service->shelf;
    AUTO_FREE char *path = json_copy_text(value);
    if (path && shelf->scratch && path_within(span_of(path), shelf->scratch))
        string_replace(&path,
                       string_format(SCRATCH_PREFIX "%s", path + strlen(shelf->scratch) + 1));
    json_put_string(&query->out, "trace",
                    path && shelf_holds(shelf, path) ? shelf_name(shelf, path) : path);
}

void query_put(struct query *query, const char *key, const struct json *value)
{
    if (!json_member(value, "trace")) {
        json_put_value(&query->out, key, value);
        return;
    }
    json_open_object(&query->out, key);
    JSON_EACH (name, value) {
        if (json_text_is(name, "trace")) {
            put_trace(query, json_value_of(name));
            continue;
        }
        json_put_member(&query->out, name);
    }
    json_close_object(&query->out);
}

bool query_put_judge_status(struct query *query, const char *suite, struct error *err)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    defects_free(&query->defects);
    bool loaded = evaluation_load(&evaluation, suite, &query->defects, err);
    if (loaded && judge_is_used(evaluation.judge))
        stamp_put_status(&query->out, "judgeStatus", evaluation.judge);
    else if (loaded || !json_member(evaluation.config.root, "judge"))
        query_put_no_judge(query);
    else
        json_put_source(&query->out, "judgeStatus", span_of(UNKNOWN_JUDGE));
    return loaded;
}

void query_put_no_judge(struct query *query)
{
    json_put_source(&query->out, "judgeStatus", tally_judge_status(&(struct tally){ 0 }));
}
