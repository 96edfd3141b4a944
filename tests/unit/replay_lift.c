/* When a lift counts as shown, and the tasks and checks of a study. */
#include "common/memory.h"
#include "replay/lift/contrast.h"
#include "replay/setup/study.h"
#include "tests/unit/support/test.h"

#include <math.h>

#define REGISTRY "'registry':[{'interfaceId':'a','target':'server.js','tools':['ask']}]"
#define HARNESS(members) REGISTRY ",'harness':{" members "}"
#define AGENT HARNESS("'command':['./agent','{prompt}']")
#define TASKS(members) "'tasks':[{'id':'t','prompt':'p'," members "}]"
#define CHECK(check) AGENT "," TASKS("'checks':[{'output':'x'}," check "]")

static struct contrast contrast(size_t before, size_t after, size_t count)
{
    struct contrast made;
    contrasts_make((struct share){ before, count }, &(struct share){ after, count }, 1, &made);
    return made;
}

TEST(four_clean_runs_show_an_effect_and_three_do_not)
{
    ck_assert_int_eq(contrast(0, 4, 4).effect, LIFT_HELPED);
    ck_assert_double_eq_tol(contrast(0, 4, 4).interval.low, 0.307, 0.0005);
    ck_assert_double_eq_tol(contrast(0, 4, 4).interval.high, 1, 0.0005);
    ck_assert_int_eq(contrast(4, 0, 4).effect, LIFT_HARMED);
    ck_assert_int_eq(contrast(0, 3, 3).effect, LIFT_UNKNOWN);
    ck_assert_uint_eq(contrast(0, 3, 3).runs_to_settle, 4);
    ck_assert_double_eq_tol(contrast(2, 2, 4).interval.low, -0.495, 0.0005);
    ck_assert_double_eq_tol(contrast(2, 2, 4).interval.high, 0.495, 0.0005);
}

TEST(a_side_with_under_four_attempts_shows_nothing_whatever_p_is)
{
    struct contrast made;
    contrasts_make((struct share){ 0, 3 }, &(struct share){ 40, 40 }, 1, &made);
    ck_assert(made.p < 0.001 && made.effect == LIFT_UNKNOWN);
    contrasts_make((struct share){ 0, 0 }, &(struct share){ 4, 4 }, 1, &made);
    ck_assert(!made.has_lift && made.effect == LIFT_UNKNOWN && !contrast_meets(&made, -1));
}

TEST(more_variants_need_more_runs)
{
    struct contrast made[2];
    contrasts_make((struct share){ 0, 4 }, (struct share[]){ { 4, 4 }, { 4, 4 } }, 2, made);
    ck_assert(made[0].effect == LIFT_UNKNOWN && made[0].runs_to_settle == 5);
    ck_assert_uint_eq(contrast_fewest_runs(1), 4);
    ck_assert_uint_eq(contrast_fewest_runs(2), 5);
    ck_assert_uint_eq(contrast_fewest_runs(16), 6);
}

TEST(the_runs_that_are_said_to_settle_it_do)
{
    for (size_t before = 0; before <= 8; before++) {
        for (size_t after = 0; after <= 8; after++) {
            struct contrast now = contrast(before, after, 8);
            size_t runs = now.runs_to_settle;
            ck_assert((now.effect == LIFT_UNKNOWN) == (runs > 8));
            ck_assert(now.settles_as_negligible == (before == after));
            if (runs > 0 && before != after)
                ck_assert(contrast((before * runs + 4) / 8, (after * runs + 4) / 8, runs).effect);
        }
    }
}

static double binomial(size_t passed, size_t runs, double rate)
{
    double k = (double)passed, n = (double)runs;
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)) * pow(rate, k)
        * pow(1 - rate, n - k);
}

/* The greatest chance, over true rates in steps of 5%, that any variant is given an effect. */
static double false_alarms(size_t runs, size_t variants)
{
    double chances[20] = { 0 }, worst = 0;
    size_t outcomes = (size_t)lround(pow((double)runs + 1, (double)variants + 1));
    for (size_t outcome = 0; outcome < outcomes; outcome++) {
        struct share shares[4];
        struct contrast made[3];
        for (size_t i = 0, rest = outcome; i <= variants; i++, rest /= runs + 1)
            shares[i] = (struct share){ rest % (runs + 1), runs };
        contrasts_declare(shares[0], shares + 1, variants, made);
        bool alarms = false;
        for (size_t i = 0; i < variants; i++)
            alarms |= made[i].effect != LIFT_UNKNOWN;
        for (size_t step = 1; alarms && step < COUNT(chances); step++) {
            double chance = 1;
            for (size_t i = 0; i <= variants; i++)
                chance *= binomial(shares[i].successes, runs, (double)step / 20);
            worst = fmax(worst, chances[step] += chance);
        }
    }
    return worst;
}

TEST(identical_arms_are_called_different_at_most_one_time_in_twenty)
{
    static const size_t most_runs[] = { [1] = 30, [2] = 12, [3] = 7 };

    ck_assert_double_eq_tol(false_alarms(4, 1), 2.0 / 256, 1e-9);
    for (size_t variants = 1; variants < COUNT(most_runs); variants++)
        for (size_t runs = 1; runs <= most_runs[variants]; runs++)
            ck_assert_double_le(false_alarms(runs, variants), 0.05);
}

TEST(a_gate_above_zero_needs_a_declared_effect)
{
    struct contrast sure = contrast(0, 4, 4), unsure = contrast(0, 3, 3), even = contrast(2, 2, 4);
    ck_assert(contrast_meets(&sure, 1) && !contrast_meets(&unsure, 0.1));
    ck_assert(contrast_meets(&even, 0) && !contrast_meets(&even, 0.01));
}

/* The members are written with ' for ". Gives the messages of all defects. */
static char *load(struct setup *setup, const char *members)
{
    setenv("HOME", test_path("home"), 1);
    test_file("home/p/server.js", span_of(""));
    AUTO_FREE char *text = string_format("{%s}", members);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(buffer_free) struct buffer messages = { 0 };
    struct error err;
    setup_load(setup, test_file("home/p/evaluation.json", span_of(text)), &defects, &err);
    for (size_t i = 0; i < defects.count; i++)
        buffer_format(&messages, "%s\n", defects.items[i].message);
    return string_copy(buffer_string(&messages));
}

TEST(each_defect_of_a_lift_is_named_once)
{
    static const char *const cases[][2] = {
        { HARNESS(""), "no command that takes" },
        { HARNESS("'command':'./agent {prompt}'"), "\"command\"" },
        { HARNESS("'command':['{prompt}']"), "names no program" },
        { HARNESS("'command':['sh','-c','agent {prompt}']"), "part of a script" },
        { HARNESS("'command':['/bin/bash','-lc','{prompt}']"), "part of a script" },
        { HARNESS("'command':['a','{prompt}','{mcpconfig}']"), "no placeholder" },
        { HARNESS("'command':['a','{prompt}'],'model':'m'"), "with a \"preset\"" },
        { HARNESS("'preset':'claude'"), "no preset" },
        { HARNESS("'preset':'codex','args':['{prompt}']"), "passes the prompt itself" },
        { HARNESS("'preset':'codex','polcy':{}"), "polcy" },
        { HARNESS("'preset':'codex','policy':{'hosts':['a']}"), "not a host and port" },
        { HARNESS("'preset':'codex','policy':{'noWorkspace':true}"), "always works in the root" },
        { HARNESS("'preset':'codex','policy':'./none.json'"), "cannot read the policy" },
        { REGISTRY "," TASKS("'checks':[{'output':'x'}]"), "no \"harness\"" },
        { "'harness':{'preset':'codex'}," TASKS("'checks':[{'output':'x'}]"), "no server" },
        { AGENT "," TASKS("'runs':0,'checks':[{'output':'x'}]"), "\"runs\" cannot be 0" },
        { AGENT "," TASKS("'runs':'4','checks':[{'output':'x'}]"), "\"runs\" cannot be" },
        { AGENT "," TASKS("'checks':[]"), "has 0 items" },
        { AGENT "," TASKS("'runs':4"), "nothing can be compared" },
        { AGENT "," TASKS("'checks':[{'called':'ask','arm':'variant'}]"), "nothing can be" },
        { AGENT ",'tasks':[{'id':'t','checks':[{'output':'x'}]}]", "prompt" },
        { AGENT ",'variants':[{'id':'baseline','servers':['a']}]", "another arm" },
        { AGENT ",'variants':[{'id':'v','servers':['b']}]", "no registry entry" },
        { AGENT ",'variants':[{'id':'v'}]", "no \"servers\"" },
        { AGENT ",'serverFiles':['servr.js']", "servr.js to hide" },
        { AGENT ",'serverFiles':['servr/*.js']", "servr to hide" },
        { AGENT ",'checkFiles':['verfy']", "verfy is no file" },
        { AGENT ",'checkFiles':['..']", "inside the project" },
        { AGENT ",'serverFiles':['.']", "whole project" },
        { CHECK("{'fil':'x'}"), "does not say what to look at" },
        { CHECK("{'file':'../x'}"), "outside the attempt's copy" },
        { CHECK("{'file':'x','match':'y'}"), "match" },
        { CHECK("{'file':'x','matches':'y','exists':false}"), "cannot match" },
        { CHECK("{'output':'('}"), "parenthesis" },
        { CHECK("{'command':[]}"), "names no command" },
        { CHECK("{'called':'mcp__a__ask'}"), "not among the \"tools\"" },
        { CHECK("{'called':'ask','atLeast':3,'atMost':2}"), "\"atLeast\" cannot be 3" },
        { CHECK("{'called':'ask','arm':'v'}"), "no arm \"v\"" },
        { CHECK("{'order':['ask']}"), "fewer than two" },
        { CHECK("{'oracle':'O-1'}"), "no oracle has this id" },
        { CHECK("{'at':'/calls'}"), "no operator" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(setup_free) struct setup setup = { 0 };
        AUTO_FREE char *defects = load(&setup, cases[i][0]);
        assert_contains(defects, cases[i][1]);
        ck_assert_msg(strchr(defects, '\n')[1] == '\0', "%s", defects);
    }
}

TEST(the_harness_policy_needs_trust_except_to_take_away)
{
    for (int trusted = 0; trusted <= 1; trusted++) {
        AUTO(setup_free) struct setup setup = { .trusted = trusted };
        AUTO_FREE char *defects =
            load(&setup,
                 HARNESS("'preset':'codex','policy':{'environmentKeys':['K'],'read':['.'],"
                         "'hide':['*.key'],'maxSessionMs':7}"));
        const struct policy *policy = &setup.study->harness.policy;
        ck_assert_str_eq(defects, "");
        ck_assert(list_has(&policy->hosts, "api.openai.com:443") == trusted);
        ck_assert((policy->environment.count + policy->read.count > 0) == trusted);
        ck_assert(list_has(&policy->hide, "*.key") && policy->max_session_ms == 7);
    }
}

TEST(a_prompt_is_one_argument_and_is_not_read_again)
{
    AUTO(setup_free) struct setup setup = { 0 };
    AUTO_FREE char *defects =
        load(&setup, HARNESS("'command':['a','--ask={prompt}','{mcpConfig}']"));
    struct harness *harness = &setup.study->harness;
    harness_aim(harness, "$(x) {mcpConfig} 'y z'", &(struct list){ 0 });
    ck_assert_str_eq(defects, "");
    ck_assert_uint_eq(harness->policy.target_args.count, 2);
    ck_assert_str_eq(harness->policy.target_args.items[0], "--ask=$(x) {mcpConfig} 'y z'");
    ck_assert_str_eq(harness->policy.target_args.items[1], "/sandbox/mcp.json");
}

TEST(calls_that_may_be_missing_pass_no_upper_bound)
{
    AUTO(setup_free) struct setup setup = { 0 };
    AUTO_FREE char *defects = load(&setup, CHECK("{'notCalled':'ask'},{'called':'ask'}"));
    struct criterion *criteria = setup.study->tasks[0].criteria;
    ck_assert_str_eq(defects, "");
    ck_assert(!criterion_needs_server(&criteria[1]) && criterion_needs_server(&criteria[2]));
    struct evidence cut = { .calls = &(struct transcript){ .unclosed = true } };
    ck_assert_int_eq(criterion_judge(&criteria[1], &cut), TRUTH_NOT_CHECKED);
    ck_assert_int_eq(criterion_judge(&criteria[2], &cut), TRUTH_NOT_CHECKED);
}
