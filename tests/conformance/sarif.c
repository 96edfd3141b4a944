/* Holds reports of the frozen traces to the SARIF schema: sarif SUITES, from the top folder. */
#include "common/io.h"
#include "common/memory.h"
#include "common/schema/schema.h"
#include "replay/report/formats.h"

#include <stdio.h>

#define TRACES "tests/fixtures/traces/"

#define EVALUATION                                                                                 \
    "{\"oracles\":[{\"id\":\"holds\",\"tool\":\"*\",\"at\":\"/outcome\",\"exists\":true},"         \
    "{\"id\":\"fails\",\"tool\":\"contact\",\"at\":\"/outcome\",\"equals\":\"[a](b)\"},"           \
    "{\"id\":\"unchecked\",\"tool\":\"absent\",\"at\":\"/outcome\",\"exists\":true}],"             \
    "\"waivers\":[{\"rule\":\"decoy-read\",\"reason\":\"It is meant.\"}]}"

/* Each source, and what its report must hold for the check to mean something. */
static const char *const cases[][2] = {
    { TRACES "closed.jsonl.zst", "\"suppressions\"" },
    { TRACES "signed.jsonl.zst", "oracle-failed\",\"level" },
    { TRACES "killed.jsonl.zst", "unsound-evidence\",\"level" },
    { TRACES "redacted.jsonl.zst", "probe-failed\",\"level" },
    { TRACES "README.md", "\"executionSuccessful\":false" },
};

/* It is of draft 4, but uses no keyword whose meaning has changed by draft 7. */
static struct schema *load_schema(const char *suites)
{
    AUTO_FREE char *path = string_format("%s/sarif/sarif-schema-2.1.0.json", suites);
    AUTO(document_free) struct document given = { 0 };
    AUTO(document_free) struct document later = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct error err;
    struct schema_defect defect;
    if (!io_read_file(path, 16 * MIB, &given.text, &err) || !document_parse(&given))
        return NULL;
    struct json_writer writer = document_begin(&later);
    json_open_object(&writer, NULL);
    JSON_EACH (key, given.root) {
        if (json_text_is(key, "$schema") || json_text_is(key, "id"))
            continue;
        json_put_key(&writer, json_text(key, &scratch));
        json_put_value(&writer, NULL, json_value_of(key));
    }
    json_close_object(&writer);
    return schema_compile(document_parse(&later), (struct schema_options){ .draft7 = true },
                          &defect);
}

static bool make_log(const char *path, struct buffer *log, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    AUTO(score_free) struct score score = { 0 };
    AUTO(report_free) struct report report = { .score = &score };
    AUTO(sink_free) struct sink sink = { .fd = -1 };
    struct scoring scoring = { &evaluation, SEVERITY_HIGH, .mutates = true, .max_mutants = 50,
                               .transient = true };
    list_add(&paths, path);
    if (!evaluation_parse(&evaluation, "evaluation", span_of(EVALUATION), &defects, err)
        || !score_make(&score, &scoring, &paths, err))
        return false;
    report_open(&report);
    bool written = sarif_write(&report, &sink, err);
    buffer_append(log, buffer_span(&sink.text));
    return written;
}

static bool check(struct schema *schema, const char *path, const char *expected)
{
    AUTO(document_free) struct document log = { 0 };
    struct error err = { 0 };
    struct schema_failure failure = { 0 };
    if (!make_log(path, &log.text, &err) || !strstr(buffer_string(&log.text), expected)
        || schema_check(schema, document_parse(&log), &failure) != SCHEMA_VALID) {
        printf("  %s, for %s: %s%s %s\n", path, expected, err.message, failure.pointer,
               failure.cause);
        return false;
    }
    /* The schema must be able to refuse it: this misspells a member deep inside. */
    char *member = strstr(log.text.data, "startLine");
    if (member)
        *member = 'S';
    return schema_check(schema, document_parse(&log), &failure) == SCHEMA_INVALID;
}

int main(int argc, char **argv)
{
    struct error err;
    struct schema *schema = argc == 2 && digest_setup(&err) ? load_schema(argv[1]) : NULL;
    if (!schema) {
        fprintf(stderr, "sarif: cannot use SUITES/sarif/sarif-schema-2.1.0.json\n");
        return EXIT_FAILURE;
    }
    size_t valid = 0;
    for (size_t i = 0; i < COUNT(cases); i++)
        valid += check(schema, cases[i][0], cases[i][1]);
    printf("sarif: %zu of %zu reports are valid\n", valid, COUNT(cases));
    schema_free(schema);
    return valid == COUNT(cases) ? EXIT_SUCCESS : EXIT_FAILURE;
}
