/* get_traces: the traces of a run or of the whole folder, and the calls of one. */
#include "replay/run/run.h"
#include "replay/score/sheet.h"
#include "replay/script/footprint.h"
#include "replay/serve/query.h"
#include "replay/store/catalog.h"

static void put_entry(struct query *query, const char *path, const struct arm *arm, size_t trial)
{
    AUTO(document_free) struct document entry = { 0 };
    struct json_writer writer = document_begin(&entry);
    json_open_object(&writer, NULL);
    json_put_string(&writer, "trace", path);
    if (arm) {
        json_put_string(&writer, "arm", arm->id);
        json_put_integer(&writer, "trial", (int64_t)trial + 1);
    }
    json_close_object(&writer);
    query_put(query, NULL, document_parse(&entry));
}

static bool list_run(struct query *query, struct error *err)
{
    AUTO(run_free) struct run run = { 0 };
    const char *suite = query_suite(query, err);
    const char *path = suite ? query_run(query, suite, "run", err) : NULL;
    if (!path || !run_open(&run, path, err))
        return false;
    size_t count = 0;
    json_open_array(&query->out, "traces");
    for (const struct arm *arm = run.arms; arm < run.arms + run.arm_count; arm++)
        for (size_t trial = 0; trial < arm->trial_count; trial++)
            for (size_t i = 0; i < arm->trials[trial].trace_count; i++)
                if (query_page_takes(query, count++))
                    put_entry(query,
                              query_keep(query, run_path(&run, arm->trials[trial].traces[i].file)),
                              arm, trial);
    json_close_array(&query->out);
    query_end_page(query, count);
    query_put_judge_status(query, suite, &(struct error){ 0 });
    return true;
}

static bool list_folder(struct query *query, struct error *err)
{
    AUTO(list_free) struct list found = { 0 };
    AUTO(list_free) struct list folder = { 0 };
    list_add(&folder, query->service->shelf.folder);
    if (!catalog_gather(&folder, NULL, &found, err))
        return false;
    json_open_array(&query->out, "traces");
    for (size_t i = 0; i < found.count; i++)
        if (query_page_takes(query, i))
            put_entry(query, found.items[found.count - 1 - i], NULL, 0);
    json_close_array(&query->out);
    query_end_page(query, found.count);
    query_put_no_judge(query);
    return true;
}

struct pager {
    struct query *query;
    size_t count;
    struct footprint_rules rules;
    struct subject call;
};

static void put_effects(struct json_writer *writer, struct pager *pager, const struct call *call)
{
    AUTO(footprint_free) struct footprint footprint = { .rules = &pager->rules };
    AUTO(document_free) struct document effects = { 0 };
    struct json_writer own = document_begin(&effects);
    footprint_add_effects(&footprint, &call->effects, OCCASION_CALL);
    footprint_put(&footprint, &own, NULL);
    excerpt_put(writer, "effects", document_parse(&effects));
}

static void on_call(void *context, const struct call *call)
{
    struct pager *pager = context;
    struct json_writer *writer = &pager->query->out;
    if (!query_page_takes(pager->query, pager->count++))
        return;
    subject_capture(&pager->call, call, 1U << FIELD_INPUTS | 1U << FIELD_BODY,
                    (struct coverage){ 0 });
    json_open_object(writer, NULL);
    json_put_integer(writer, "seq", call->seq);
    json_put_text(writer, "tool", span_head(call->tool, EXCERPT_MAX));
    json_put_string(writer, "outcome", outcome_name(call->outcome));
    call_put_elapsed(writer, "elapsedMs", call);
    excerpt_put(writer, "arguments", subject_value(&pager->call, FIELD_INPUTS));
    excerpt_put(writer, "answer", subject_value(&pager->call, FIELD_BODY));
    put_effects(writer, pager, call);
    json_close_object(writer);
}

static bool list_calls(struct query *query, struct error *err)
{
    const char *path = query_trace(query, err);
    struct pager pager = { .query = query,
                           .rules.omitted = &(struct omissions){ .targets = { 0 } } };
    AUTO(transcript_free) struct transcript transcript = { .steps = &(struct steps){ 0 } };
    transcript_start(&transcript);
    json_open_array(&query->out, "calls");
    bool sound =
        path
        && transcript_read(
            &transcript, path,
            &(struct transcript_observer){ .calls = { .context = &pager, .ended = on_call } }, err);
    json_close_array(&query->out);
    json_put_boolean(&query->out, "closed", !transcript.unclosed);
    query_end_page(query, pager.count);
    query_put_no_judge(query);
    subject_free(&pager.call);
    return sound;
}

bool tool_get_traces(struct query *query, struct error *err)
{
    if (!query_begin_page(query, err))
        return false;
    if (json_member(query->arguments, "trace"))
        return list_calls(query, err);
    bool of_run = json_member(query->arguments, "suite") || json_member(query->arguments, "run");
    return of_run ? list_run(query, err) : list_folder(query, err);
}
