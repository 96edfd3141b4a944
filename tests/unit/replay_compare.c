/* Comparisons of standings, and baselines. */
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/track/baseline.h"
#include "replay/track/comparison.h"
#include "tests/unit/support/sample.h"

#include <sys/stat.h>

/* A standing with a case for each letter: the oracle "o" passed, failed, or was not checked. */
static const char *standing(const char *results, bool keyed, const char *more)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_format(&text, "{'verdict':'PASS','ruleset':{'oracles':{'o':1}},%s'cases':[", more);
    for (size_t i = 0; results[i]; i++) {
        buffer_format(&text, "%s{'%s':['%s']", i ? "," : "",
                      results[i] == 'f' ? "failed" : "notChecked", results[i] == 'p' ? "" : "o");
        buffer_format(&text, keyed ? ",'key':'case %zu'}" : ",'place':%zu}", i);
    }
    buffer_append_string(&text, "]}");
    return sample_json(buffer_string(&text));
}

static void expect(const char *before, const char *after, const char *pointer, const char *wanted)
{
    AUTO(json_reader_free) struct json_reader left = { 0 };
    AUTO(json_reader_free) struct json_reader right = { 0 };
    AUTO(document_free) struct document comparison = { 0 };
    comparison_make(&comparison, json_parse(&left, span_of(before)),
                    json_parse(&right, span_of(after)));
    assert_span_is(json_source(json_at(comparison.root, span_of(pointer))), sample_json(wanted));
}

static void expect_direction(const char *before, const char *after, bool keyed, const char *wanted)
{
    expect(standing(before, keyed, ""), standing(after, keyed, ""), "/direction", wanted);
}

static bool is_told(const char *before, const char *after, bool keyed)
{
    AUTO(json_reader_free) struct json_reader left = { 0 };
    AUTO(json_reader_free) struct json_reader right = { 0 };
    AUTO(document_free) struct document comparison = { 0 };
    comparison_make(&comparison, json_parse(&left, span_of(standing(before, keyed, ""))),
                    json_parse(&right, span_of(standing(after, keyed, ""))));
    return !json_text_is(json_member(comparison.root, "direction"), "can't tell yet");
}

TEST(paired_cases_tell_sooner_than_unpaired_ones)
{
    const char *weak = "ffffffffffffffffpppppppppppppppp";
    const char *strong = "ppppppffffffffffpppppppppppppppp";
    expect_direction(weak, strong, true, "'better'");
    expect_direction(strong, weak, true, "'worse'");
    expect(standing(weak, true, ""), standing(strong, true, ""), "/rules/0/p", "0.031250");
    ck_assert(!is_told(weak, strong, false));
    ck_assert(!is_told("fffffp", "pppppp", true));
    expect_direction("ffff", "pppp", false, "'better'");
}

TEST(checking_less_is_never_better)
{
    expect_direction("ffffffff", "pppppppp", false, "'better'");
    ck_assert(!is_told("ffffffff", "pppppp--", false));
    ck_assert(!is_told("ffffffff", "pppppp", false));
    expect(standing("ffffffff", false, "'probes':[{'id':'a','kind':'source','state':'caught'}],"),
           standing("pppppppp", false, ""), "/fewerChecked", "true");
}

TEST(a_regression_needs_no_statistics)
{
    static const char *const cases[][3] = {
        { "ppp", "ppf", "['o always passed, and now fails']" },
        { "ppp", "---", "['o is no longer checked']" },
        { "ppp", "pp-", "['o is no longer checked in every case']" },
        { "ppp", "p", "[]" },
        { "ppf", "pff", "[]" },
        { "fff", "ppp", "[]" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(standing(cases[i][0], false, ""), standing(cases[i][1], false, ""), "/regressions",
               cases[i][2]);
    expect(standing("p", false, ""), sample_json("{'ruleset':{},'cases':[{}]}"), "/regressions",
           "['o is no longer checked']");
}

TEST(only_a_declared_mutant_is_missed_by_its_absence)
{
    const char *before = standing("p", false,
                                  "'probes':[{'id':'a','kind':'declared','state':'caught'},"
                                  "{'id':'b','kind':'source','state':'caught'},"
                                  "{'id':'c','kind':'source','state':'caught'}],");
    const char *after =
        standing("p", false, "'probes':[{'id':'c','kind':'source','state':'missed'}],");
    expect(before, after, "/regressions",
           "['the mutant a is no longer caught','the mutant c is no longer caught']");
}

TEST(what_varies_on_either_side_has_not_moved)
{
    const char *before = standing("p", false,
                                  "'observations':[{'call':'s','answer':{'id':{'$varies':true},"
                                  "'at':{'x':1},'n':1},'effects':[{'kind':'read'}]}],");
    const char *after =
        standing("p", false,
                 "'observations':[{'call':'s','answer':{'id':7,'at':{'$varies':true},"
                 "'n':2},'effects':[{'kind':'read'},{'kind':'exec'}]}],");
    expect(before, after, "/moved",
           "[{'call':'s','in':'answer','at':'/n','before':1,'after':2},"
           "{'call':'s','in':'effects','after':{'kind':'exec'}}]");
}

#define WHOLE_CASES "'cases':[{'failed':[],'notChecked':[]}]"
#define WHOLE_RULESET "'ruleset':{'oracles':{'o':1},'rules':{}}"

static const char *write_baseline(const char *name, const char *members)
{
    AUTO_FREE char *text = string_format("{'format':1,'verdict':'PASS',%s}", members);
    return test_file(name, span_of(sample_json(text)));
}

static void expect_refusal(const char *place, const char *cause)
{
    AUTO(document_free) struct document loaded = { 0 };
    struct error err = { 0 };
    ck_assert(baseline_load(&loaded, place, &err) == !cause);
    assert_contains(err.message, cause ? cause : "");
}

TEST(a_baseline_that_lacks_a_part_holds_nothing_and_is_refused)
{
    static const char *const damaged[] = {
        WHOLE_CASES "," WHOLE_RULESET,
        "'probes':[],'cases':[]," WHOLE_RULESET,
        "'probes':[],'cases':[7]," WHOLE_RULESET,
        "'probes':[]," WHOLE_CASES ",'ruleset':{}",
    };
    expect_refusal(write_baseline("old.json", "'probes':[]," WHOLE_CASES "," WHOLE_RULESET), NULL);
    for (size_t i = 0; i < COUNT(damaged); i++)
        expect_refusal(write_baseline("old.json", damaged[i]), "lacks a part");
}

TEST(a_strangers_baseline_is_neither_followed_nor_waited_for)
{
    const char *real =
        write_baseline("a/baseline.json", "'probes':[]," WHOLE_CASES "," WHOLE_RULESET);
    ck_assert(symlink("a", test_path("chosen")) == 0 && symlink("a", test_path("baseline")) == 0);
    expect_refusal(test_path("chosen"), NULL);
    expect_refusal(test_path("baseline"), "is a link");
    ck_assert(unlink(real) == 0 && mkfifo(real, 0600) == 0);
    expect_refusal(test_path("a"), "no plain file");
}

TEST(a_baseline_that_would_take_minutes_is_refused)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_append_string(&text, "'probes':[],'ruleset':{'rules':{},'oracles':{'o':1");
    for (size_t i = 0; i < 10000; i++)
        buffer_format(&text, ",'%zu':1", i);
    buffer_append_string(&text, "}},'cases':[{'notChecked':[],'failed':['o'");
    for (size_t i = 0; i < 30000; i++)
        buffer_append_string(&text, ",'o'");
    buffer_append_string(&text, "]}]");
    expect_refusal(write_baseline("baseline.json", buffer_string(&text)), "too many");
}
