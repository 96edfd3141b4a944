/* A stranger's evaluation.json: what it may reach, and what its oracles make of a sound trace. */
#include "common/path.h"
#include "replay/score/sheet.h"
#include "replay/setup/registry.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/scored.h"
#include "tests/fuzz/support/traces.h"

#define TRACE "sample" TRACE_SUFFIX

void fuzz_prepare(void)
{
    AUTO(buffer_free) struct buffer records = { 0 };
    fuzz_read(FUZZ_PROJECT "records.jsonl", &records);
    traces_forge(TRACE, buffer_span(&records));
    REQUIRE(traces_read(TRACE, NULL) == TRACE_WHOLE, "the sample trace is whole");

    /* Where the folder is unfit for a root, no input would get as far as its registry. */
    AUTO(setup_free) struct setup setup = { 0 };
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err;
    REQUIRE(setup_load(&setup, FUZZ_PROJECT, &defects, &err), err.message);
}

static void check_inside(const struct setup *setup, const char *path)
{
    REQUIRE(!path || (path_within(span_of(path), setup->root) && !strstr(path, "/../")),
            "nothing outside the root is granted");
}

static void check_reach(struct setup *setup)
{
    const struct policy *policy;
    for (size_t i = 0; (policy = registry_policy(setup, i)); i++) {
        REQUIRE(policy->hosts.count == 0 && policy->untrusted, "no host is granted");
        for (size_t j = 0; j < policy->read.count; j++)
            check_inside(setup, policy->read.items[j]);
        for (size_t j = 0; j < policy->write.count; j++)
            check_inside(setup, policy->write.items[j]);
        check_inside(setup, policy->state);
        check_inside(setup, policy->workspace);
    }
    for (size_t i = 0; i < setup->declared.count; i++) {
        AUTO_FREE char *path = path_join(setup->root, setup->declared.items[i].file);
        check_inside(setup, path);
    }
}

/* A stream keeps only the calls that pointers need, which must make no difference. */
static void check_streaming(const struct evaluation *evaluation)
{
    AUTO(transcript_free) struct transcript stream = { .steps = &evaluation->steps };
    AUTO(transcript_free) struct transcript all = { .steps = stream.steps, .keeps_all = true };
    AUTO(sheet_free) struct sheet sheet = { .evaluation = evaluation, .transcript = &stream };
    AUTO(list_free) struct list paths = { 0 };
    struct error err;
    list_add(&paths, TRACE);
    transcript_start(&stream);
    transcript_start(&all);
    REQUIRE(sheet_fill(&sheet, &paths, &err) && transcript_read(&all, TRACE, NULL, &err),
            err.message);
    transcript_finish(&all);
    for (size_t i = 0; i < evaluation->oracle_count; i++)
        REQUIRE(sheet.marks[i].truth == oracle_truth(&evaluation->oracles[i], &all),
                "a stream and a whole transcript give one truth");
}

static void check_scoring(struct span text)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err;
    if (!evaluation_parse(&evaluation, FUZZ_PROJECT "fuzzed.json", text, &defects, &err))
        return;
    check_streaming(&evaluation);
    AUTO(card_free) struct card card = { 0 };
    scored_make(&card, TRACE, &evaluation);
    REQUIRE(!card.problem, card.problem);
}

void fuzz_one(struct span input)
{
    AUTO(setup_free) struct setup setup = { 0 };
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err = { 0 };
    fuzz_write(FUZZ_PROJECT "fuzzed.json", input);
    if (setup_load(&setup, FUZZ_PROJECT "fuzzed.json", &defects, &err))
        check_reach(&setup);
    else
        REQUIRE(err.message[0] && defects.total > 0, "a refusal names a defect");
    check_scoring(input);
}
