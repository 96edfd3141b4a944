/* What comes of the clean control, and of each mutant. */
#include "common/clock.h"
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/score/card.h"
#include "tests/unit/support/staged.h"

#define AT(field) "'at':'/interactions/s/" field "'"
#define IS_FOUR AT("response-body/v") ",'equals':4"
#define IS_ERROR AT("outcome") ",'equals':'error'"
#define BLIND AT("tool") ",'equals':'t'"

struct example {
    const char *check;
    const char *clean;
    const char *mutant;
    const char *expected; /* Part of the JSON of the last probe. */
};

static void assert_probe(struct example example, enum arm_kind kind, const char *more)
{
    AUTO_FREE char *text =
        string_format("{" STAGED_PLAN ",'oracles':[{'id':'o',%s}]%s}", example.check, more);
    AUTO_FREE char *run = staged_run(text, example.clean, example.mutant, kind);
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    AUTO(card_free) struct card card;
    struct error err;
    ck_assert_msg(evaluation_load(&evaluation, run, &defects, &err), "%s", err.message);
    card_identify(&card, run);
    card_make(&card, &(struct scoring){ .evaluation = &evaluation });
    ck_assert_pstr_eq(card.problem, NULL);
    const struct json *probes = json_member(card.document.root, "probes");
    AUTO_FREE char *last = span_copy(json_source(json_element(probes, json_count(probes) - 1)));
    ck_assert_msg(strstr(last, sample_json(example.expected)), "%s and %s under %s give %s",
                  example.clean, example.mutant ? example.mutant : "none", example.check, last);
}

static void assert_probes(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_probe(examples[i], ARM_DECLARED, "");
}

TEST(the_clean_control_passes_only_if_every_trial_does)
{
    static const struct example examples[] = {
        { IS_FOUR, "rn", NULL, "'passed-clean-control'" },
        { IS_FOUR, "ww", NULL, "'failed-clean-control','kind':'clean','by':['o']" },
        { IS_FOUR, "rwr", NULL, "disagree: 2 passed-clean-control, 1 failed-clean-control" },
        { BLIND, "c", NULL, "'by':[],'reason':'the server crashed at the step s'" },
        { BLIND, "t", NULL, "'by':[],'reason':'the server timed out at the step s'" },
        { BLIND, "u", NULL, "'failed-clean-control'" },
        { BLIND, "s", NULL, "'failed-clean-control'" },
    };
    assert_probes(examples, COUNT(examples));
}

TEST(an_oracle_that_expects_an_error_excuses_no_crash_or_timeout)
{
    static const struct example examples[] = {
        { IS_ERROR, "e", NULL, "'passed-clean-control'" },
        { IS_ERROR, "c", NULL, "'failed-clean-control'" },
        { IS_ERROR, "e", "c", "'caught'" },
        { AT("response-body/code") ",'lt':0", "c", NULL, "'failed-clean-control'" },
        { "'not':{" AT("outcome") ",'equals':'ok'}", "t", NULL, "'failed-clean-control'" },
        { "'not':{" AT("outcome") ",'equals':'ok'}", "e", "t", "'caught'" },
        { AT("outcome") ",'equals':'timeout'", "t", NULL, "'passed-clean-control'" },
        { AT("response-body/data/reason") ",'equals':'server-exited'", "c", NULL,
          "'passed-clean-control'" },
    };
    assert_probes(examples, COUNT(examples));
}

TEST(a_tool_that_is_not_offered_fails_unless_an_oracle_checks_its_call)
{
    static const struct example examples[] = {
        { BLIND, "E", NULL, "the server does not offer the tool of the step s" },
        { BLIND, "R", NULL, "'failed-clean-control'" },
        { IS_ERROR, "E", NULL, "'passed-clean-control'" },
        { IS_FOUR, "R", NULL, "'passed-clean-control'" },
    };
    assert_probes(examples, COUNT(examples));
}

TEST(each_mutant_gets_its_state)
{
    static const struct example examples[] = {
        { IS_FOUR, "rr", "ww", "'caught','kind':'declared','by':['o']" },
        { IS_FOUR, "rr", "nn", "'missed'" },
        { IS_FOUR, "rr", "nn", "/response-body/note','before':'a','after':'b'" },
        { IS_FOUR, "rr", "rr", "'not-triggered'" },
        { IS_FOUR, "rn", "nn", "'not-triggered'" },
        { IS_FOUR, "rr", "wn", "disagree: 1 caught, 1 missed" },
        { IS_FOUR, "rr", "b", "'error','kind':'declared','reason':'it is broken'" },
        { IS_FOUR, "s", "w", "the clean control did not run" },
        { BLIND, "r", "c", "'caught'" },
        { BLIND, "r", "u", "'caught'" },
        { BLIND, "r", "t", "'caught'" },
        { BLIND, "r", "T", "'error'" },
    };
    assert_probes(examples, COUNT(examples));
}

TEST(what_is_wrong_with_the_clean_server_too_catches_nothing)
{
    static const struct example examples[] = {
        { IS_FOUR, "w", "w", "'not-triggered'" },
        { IS_FOUR, "rw", "ww", "'not-triggered'" },
        { BLIND, "c", "c", "'not-triggered'" },
    };
    assert_probes(examples, COUNT(examples));
}

TEST(only_an_automatic_mutant_is_set_apart_or_waived)
{
    static const char waiver[] = ",'waivers':[{'rule':'survivor','reason':'r','expires':'%s'}]";

    AUTO_FREE char *lasting = string_format(waiver, "2999-01-01");
    AUTO_FREE char *past = string_format(waiver, "1969-12-31");
    assert_probe((struct example){ IS_FOUR, "r", "b", "'setApart':true" }, ARM_AUTOMATIC, "");
    assert_probe((struct example){ IS_FOUR, "r", "s", "'setApart':true" }, ARM_AUTOMATIC, "");
    assert_probe((struct example){ IS_FOUR, "r", "s", "'diff':''}" }, ARM_DECLARED, "");
    assert_probe((struct example){ IS_FOUR, "r", "n", "'waived':true" }, ARM_AUTOMATIC, lasting);
    assert_probe((struct example){ IS_FOUR, "r", "n", "'diff':''}" }, ARM_AUTOMATIC, past);
    assert_probe((struct example){ IS_FOUR, "r", "n", "'diff':''}" }, ARM_DECLARED, lasting);
}

TEST(in_a_lone_trace_only_the_dates_of_its_own_time_are_clocks)
{
    AUTO_FREE char *answer =
        string_format("'result':{'structuredContent':{'born':'1815-12-10','now':'%.10s'}}",
                      clock_format(clock_wall()).text);
    struct trace_writer *trace = sample_start("t.jsonl.zst", SAMPLE_TRACED);
    sample_reply(trace, sample_call(trace, "t", "{}"), answer);
    sample_close(trace);
    const char *score =
        sample_run(&score_command, 0, "--mutate", "--json", test_path("t.jsonl.zst"), NULL);
    assert_contains(score, "blank-string:/born");
    ck_assert_ptr_null(strstr(score, "blank-string:/now"));
}
