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
