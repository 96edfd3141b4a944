/* A ruleset's hash, and the verdict over cards. */
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/explain/explanation.h"
#include "replay/score/card.h"
#include "replay/score/ruleset.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/sample.h"

static bool same_digest(const char *left, const char *right)
{
    AUTO(evaluation_free) struct evaluation a = { 0 };
    AUTO(evaluation_free) struct evaluation b = { 0 };
    marking_load(&a, left);
    marking_load(&b, right);
    AUTO(document_free) struct document one = { 0 };
    AUTO(document_free) struct document other = { 0 };
    ruleset_make(&one, &(struct scoring){ .evaluation = &a });
    ruleset_make(&other, &(struct scoring){ .evaluation = &b });
    return memcmp(ruleset_hash(&one).bytes, ruleset_hash(&other).bytes, DIGEST_SIZE) == 0;
}

#define RULES(plan, value)                                                                         \
    "{'plan':[" plan "],'oracles':[{'id':'a','at':'/calls/0/tool','equals':" value "},"            \
    "{'id':'b','not':" HOLDS "}]}"

TEST(ruleset_hash_follows_meaning_and_not_spelling)
{
    const char *rules = RULES("{'stepId':'s','tool':'t','arguments':{'x':10}}", "[0.5,'A']");
    ck_assert(
        same_digest(rules,
                    "// a comment\n{'trials':9,'operations':{'op':'t'},'oracles':[{'not':" HOLDS
                    ",'id':'b'},{'equals':[5e-1,'\\u0041',],'description':'x','id':'a',"
                    "'at':'/calls/0/tool'}],'plan':[{'stepId':'s','operationId':'op',"
                    "'inputBinding':{'arguments':{'x':{'literal':1e1}}}}]}"));
    ck_assert(!same_digest(rules, RULES("{'stepId':'s','tool':'t'}", "[0.5,'A']")));
    ck_assert(!same_digest(RULES("", "0.1"), RULES("", "0.10000000000000000001")));
    ck_assert(!same_digest(RULES("", "{'description':1}"), RULES("", "{'description':2}")));
}

TEST(verdict_is_the_worst_that_applies)
{
    marking_write_usual_trace();
    const char *trace = test_path("t");
    const char *rules = marking_write("{'oracles':[{'id':'a','all':[" HOLDS "]}]}");
    assert_contains(sample_run(&score_command, 0, "--strict", "--evaluation", rules, trace, NULL),
                    "PASS: 1 passed");

    struct trace_writer *live = sample_start("live", SAMPLE_TRACED);
    sample_reply(live, sample_call(live, "a", "{}"), "'result':{}");
    assert_contains(sample_run(&score_command, 0, "--evaluation", rules, test_path("live"), NULL),
                    "CONCERNS: 1 passed");
    sample_run(&score_command, 1, "--strict", "--evaluation", rules, test_path("live"), NULL);
    sample_close(live);

    marking_write("{'oracles':[{'id':'a','all':[" FAILS "]}]}");
    assert_contains(sample_run(&score_command, 1, "--evaluation", rules, trace, NULL), "FAIL: ");
    assert_contains(sample_run(&score_command, EXIT_INVALID, "--evaluation", rules,
                               test_file("junk", span_of("junk")), trace, NULL),
                    "INVALID: 0 passed, 1 failed");
}

TEST(a_forged_card_names_no_file_outside_its_run)
{
    static const char *const rows[][2] = {
        { "{'files':['traces/a']}", "/run/traces/a" },
        { "{'files':['/etc/a']}", "/run" },
        { "{'files':['traces/../../a']}", "/run" },
    };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(card_free) struct card card = { .path = string_copy("/run"), .is_run = true };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const struct json *sheet = json_parse(&reader, span_of(sample_json(rows[i][0])));
        AUTO_FREE char *path = card_trace_path(&card, sheet, NULL);
        ck_assert_str_eq(path, rows[i][1]);
    }
}

TEST(no_crowd_of_doubts_hides_a_failure_from_its_explanation)
{
    AUTO(score_free) struct score score = { .card_count = EXPLANATION_ITEMS_MAX + 1 };
    AUTO(document_free) struct document explanation = { 0 };
    score.cards = memory_new(score.card_count, sizeof(struct card));
    for (size_t i = 0; i < score.card_count; i++) {
        struct document *card = &score.cards[i].document;
        buffer_format(&card->text, "{\"sheets\":[{\"checks\":[{\"state\":\"%s\"}]}]}",
                      i < EXPLANATION_ITEMS_MAX ? "not-checked" : "fail");
        document_parse(card);
    }
    explanation_make(&explanation, &score, NULL);
    ck_assert(json_text_is(json_at(explanation.root, span_of("/items/0/check/state")), "fail"));
    assert_span_is(json_source(json_member(explanation.root, "more")), "1");
}
