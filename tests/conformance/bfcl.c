/* Two models' recorded answers to the Berkeley Function Calling Leaderboard give known counts. */
#include "common/digest.h"
#include "common/memory.h"
#include "replay/select/result.h"
#include "replay/select/view.h"

#include <math.h>
#include <stdio.h>

static const char *const columns[] = {
    "cases",    "right choice", "rightly no call", "no call expected", "right tool called",
    "invented", "all expected", "all required",    "exact values",
};

static const struct row {
    const char *model;
    double counts[COUNT(columns)];
} rows[] = {
    { "gpt-4o-mini-2024-07-18-FC", { 440, 382, 187, 240, 195, 0, 194, 194, 180 } },
    { "mistral-large-2407-FC-Auto", { 440, 290, 97, 240, 193, 0, 191, 193, 173 } },
};

static bool check_row(const struct row *row, const struct json *model)
{
    const struct json *arguments = json_member(model, "arguments");
    double called = view_number(arguments, "cases");
    double counts[COUNT(columns)] = {
        view_number(model, "cases"),
        view_number(model, "cases") * view_number(model, "accuracy"),
        view_number(json_member(model, "noCall"), "right"),
        view_number(json_member(model, "noCall"), "expected"),
        called,
        called * view_number(arguments, "hallucinated"),
        called * view_number(arguments, "allExpected"),
        called * view_number(arguments, "allRequired"),
        called * view_number(arguments, "exactValues"),
    };
    bool agrees = true;
    printf("bfcl: %s", row->model);
    for (size_t i = 0; i < COUNT(columns); i++) {
        printf("%s %s %.0f", i ? "," : ":", columns[i], counts[i]);
        if (fabs(counts[i] - row->counts[i]) > 1e-6) {
            printf(" (WRONG: not %.0f)", row->counts[i]);
            agrees = false;
        }
    }
    putchar('\n');
    return agrees;
}

static bool score_suite(struct document *result, const char *suites, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(cases_free) struct cases cases = { 0 };
    AUTO(outputs_free) struct outputs outputs = { .cases = &cases };
    AUTO_FREE char *cases_path = string_format("%s/bfcl/cases.jsonl", suites);
    cases_read(&cases, cases_path, &defects);
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO_FREE char *path = string_format("%s/bfcl/%s.jsonl", suites, rows[i].model);
        AUTO(records_free) struct records records;
        records_open(&records, path, &defects);
        outputs_read(&outputs, &records);
    }
    return defects_none(&defects, err) && select_result_make(result, &outputs, err);
}

int main(int argc, char **argv)
{
    AUTO(document_free) struct document result = { 0 };
    struct error err;
    if (!digest_setup(&err) || !score_suite(&result, argc == 2 ? argv[1] : "", &err)) {
        fprintf(stderr, "bfcl: %s\n", err.message);
        return EXIT_FAILURE;
    }
    bool agrees = true;
    for (size_t i = 0; i < COUNT(rows); i++)
        agrees &=
            check_row(&rows[i], json_member(json_member(result.root, "models"), rows[i].model));
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
