#include "tests/unit/support/marking.h"

#include "common/memory.h"
#include "replay/score/sheet.h"
#include "tests/unit/support/sample.h"

const char *marking_write(const char *text)
{
    return test_file("evaluation.json", span_of(sample_json(text)));
}

void marking_load(struct evaluation *evaluation, const char *text)
{
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err = { 0 };
    bool loaded = evaluation_load(evaluation, marking_write(text), &defects, &err);
    ck_assert_msg(loaded, "%s: %s", text, err.message);
}

static enum truth mark(const struct evaluation *evaluation, bool keeps_all)
{
    AUTO(transcript_free)
    struct transcript transcript = { .steps = &evaluation->steps, .keeps_all = keeps_all };
    AUTO(sheet_free) struct sheet sheet = { .evaluation = evaluation, .transcript = &transcript };
    AUTO(list_free) struct list paths = { 0 };
    struct error err;
    list_add(&paths, test_path("t"));
    transcript_start(&transcript);
    ck_assert(sheet_fill(&sheet, &paths, &err));
    return keeps_all ? oracle_truth(&evaluation->oracles[0], &transcript) : sheet.marks[0].truth;
}

void assert_truths(const char *plan, const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *text =
            string_format("{'plan':[%s],'oracles':[{'id':'o',%s}]}", plan, examples[i].oracle);
        AUTO(evaluation_free) struct evaluation evaluation = { 0 };
        marking_load(&evaluation, text);
        enum truth streamed = mark(&evaluation, false);
        enum truth kept = mark(&evaluation, true);
        ck_assert_msg(streamed == examples[i].truth && kept == streamed, "%s gave %s, and %s",
                      examples[i].oracle, truth_name(streamed), truth_name(kept));
    }
}

void marking_write_usual_trace(void)
{
    struct trace_writer *trace = sample_start("t", FULLY_TRACED);
    int64_t call = sample_call(trace, "get", "{'key':'k','like':'^h','bad':'('}");
    sample_read(trace, "/w/a", "workspace");
    sample_reply(trace, call,
                 "'result':{'content':[{'type':'text','text':'héllo'},{'type':'image'},"
                 "{'type':'text','text':'there'}],'structuredContent':{'n':1.0,'key':'k',"
                 "'none':null,'a/b':2,'list':[1,{'x':1,'y':{'z':2,'w':3}}]}}");
    sample_reply(trace, sample_call(trace, "get", "{}"),
                 "'result':{'content':[{'type':'text','text':'{\\'n\\':2}'}]}");
    sample_reply(trace, sample_call(trace, "put", "{}"), "'error':{'code':-1}");
    sample_call(trace, "hang", "{}");
    sample_close(trace);
}
