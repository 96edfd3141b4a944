/* One call of one of `serve`'s tools, and what the tools share. tools.json has their definitions.
 */
#pragma once

#include "replay/score/score.h"
#include "replay/serve/shelf.h"

struct service {
    struct shelf shelf;
    bool allows_rescore;
    bool trusts;
};

/* The arguments fit the tool's schema. A tool writes members into the open object of `out`. */
struct query {
    struct service *service;
    const struct json *arguments;
    struct json_writer out;
    struct defects defects;
    struct list texts; /* What the functions below have handed out. */
    size_t page_start;
    size_t page_size;
};

/* reading.c */
bool tool_list_suites(struct query *query, struct error *err);
bool tool_explain_result(struct query *query, struct error *err);
bool tool_check_drift(struct query *query, struct error *err);
bool tool_judge_status(struct query *query, struct error *err);
bool tool_compare_runs(struct query *query, struct error *err);

/* traces.c */
bool tool_get_traces(struct query *query, struct error *err);

/* scoring.c */
bool tool_run_suite(struct query *query, struct error *err);
bool tool_evaluate_output(struct query *query, struct error *err);
bool tool_evaluate_runs(struct query *query, struct error *err);

/* These give text that lasts as long as the query, or NULL. */
const char *query_keep(struct query *query, char *owned);
const char *query_text(struct query *query, const char *name);

/* The folder of the suite that `suite` names, which it also writes into the result. */
const char *query_suite(struct query *query, struct error *err);

/* The path of the run that an argument names, which it also writes into the result. */
const char *query_run(struct query *query, const char *suite, const char *name, struct error *err);

/* The path of the trace that `trace` names: in the folder, or in a run in scratch space. */
const char *query_trace(struct query *query, struct error *err);

/* Scores a run with its own evaluation, or anything with a suite's. It stores nothing. */
bool query_score(struct query *query, struct score *score, const char *path, const char *suite,
                 struct error *err);

/* Reads `cursor` and `limit`. Call it before the next two. */
bool query_begin_page(struct query *query, struct error *err);

/* Whether the item with this index belongs on the page. Ask for each in turn. */
bool query_page_takes(struct query *query, size_t index);

/* Writes `total`, and `nextCursor` if the page is not the last. */
void query_end_page(struct query *query, size_t total);

/* Writes a value, with the paths of traces in it as a client names them. */
void query_put(struct query *query, const char *key, const struct json *value);

/* Writes the `judgeStatus` of a suite as it now is, even where it fails for the suite's defects. */
bool query_put_judge_status(struct query *query, const char *suite, struct error *err);

/* Writes the `judgeStatus` of a result in which no judge has a part. */
void query_put_no_judge(struct query *query);
