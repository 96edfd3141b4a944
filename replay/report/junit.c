/* JUnit XML: a test for the verdict, and one for each item. Only what was checked can pass. */
#include "common/embed.h"
#include "replay/report/escape.h"
#include "replay/report/formats.h"
#include "replay/report/template.h"
#include "replay/report/values.h"

EMBED_TEXT(report_junit, "replay/report/junit.xml");

enum result {
    RESULT_PASS,
    RESULT_FAILURE,
    RESULT_ERROR,
    RESULT_SKIPPED,
    RESULT_COUNT,
};

struct counts {
    size_t of[RESULT_COUNT];
    size_t tests;
};

static enum result result_of(enum grade grade, bool strict)
{
    if (grade == GRADE_INVALID)
        return RESULT_ERROR;
    if (grade == GRADE_FAILED || (grade == GRADE_CONCERN && strict))
        return RESULT_FAILURE;
    return grade == GRADE_PASSED || grade == GRADE_NOTE ? RESULT_PASS : RESULT_SKIPPED;
}

static void put_counts(struct json_writer *writer, const struct counts *counts)
{
    json_put_integer(writer, "tests", (int64_t)counts->tests);
    json_put_integer(writer, "failures", (int64_t)counts->of[RESULT_FAILURE]);
    json_put_integer(writer, "errors", (int64_t)counts->of[RESULT_ERROR]);
    json_put_integer(writer, "skipped", (int64_t)counts->of[RESULT_SKIPPED]);
}

static void put_suite(struct json_writer *writer, const struct report *report, const char *name,
                      struct items cases, struct counts *all)
{
    static const char *const elements[RESULT_COUNT] = { NULL, "failure", "error", "skipped" };

    struct counts own = { .tests = cases.count };
    if (cases.count == 0)
        return;
    json_open_object(writer, NULL);
    json_put_string(writer, "suite", name);
    values_put_judge(writer, report);
    json_open_array(writer, "cases");
    for (size_t i = 0; i < cases.count; i++) {
        enum result result = result_of(cases.all[i].grade, report->strict);
        AUTO_FREE char *title = item_title(&cases.all[i]);
        own.of[result]++;
        all->of[result]++;
        json_open_object(writer, NULL);
        json_put_string(writer, "title", title);
        json_put_string(writer, "element", elements[result]);
        json_put_boolean(writer, "isSkipped", result == RESULT_SKIPPED);
        values_put_item(writer, report, &cases.all[i]);
        json_close_object(writer);
    }
    json_close_array(writer);
    put_counts(writer, &own);
    json_close_object(writer);
    all->tests += cases.count;
}

bool junit_write(const struct report *report, struct sink *sink, struct error *err)
{
    static const enum grade grades[] = {
        [VERDICT_PASS] = GRADE_PASSED,
        [VERDICT_CONCERNS] = GRADE_CONCERN,
        [VERDICT_FAIL] = GRADE_FAILED,
        [VERDICT_INVALID] = GRADE_INVALID,
    };
    char name[] = "verdict";
    struct item verdict = { ITEM_CHECK, grades[report->verdict], .name = name,
                            .label = verdict_name(report->verdict), .message = report->summary };
    AUTO(document_free) struct document values = { 0 };
    struct json_writer writer = document_begin(&values);
    struct counts all = { 0 };
    json_open_object(&writer, NULL);
    json_open_array(&writer, "suites");
    put_suite(&writer, report, name, (struct items){ &verdict, 1 }, &all);
    for (enum item_kind kind = 0; kind < ITEM_KINDS; kind++)
        put_suite(&writer, report, values_group_name(kind), items_of(&report->items, kind), &all);
    json_close_array(&writer);
    put_counts(&writer, &all);
    json_close_object(&writer);
    if (!values_finish(&values, err))
        return false;
    template_fill(&(struct template){ report_junit, .plain = escape_markup }, values.root,
                  &sink->text);
    return true;
}
