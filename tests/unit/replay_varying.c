/* What varies between answers, and the oracles that are drafted from the rest. */
#include "common/memory.h"
#include "replay/gaps/draft.h"
#include "tests/unit/support/rehearsal.h"

#define PLAN "'plan':[{'stepId':'s','tool':'t'}]"
#define TEXT(text) "'result':{'content':[{'type':'text','text':'" text "'}]}"
#define BODY "/interactions/s/response-body"

/* Two clean answers and a third, with the place where that one counts as changed, if any. */
struct example {
    const char *answers[3];
    const char *change;
    const char *ignore;
};

static const struct example examples[] = {
    { { "{'a':1}", "{'a':1}", "{'a':1.0}" }, NULL, NULL },
    { { "{'a':1}", "{'a':1}", "{'a':2}" }, BODY "/a", NULL },
    { { "{'a':1}", "{'a':1}", "'error':{'code':1}" }, "/interactions/s/outcome", NULL },
    { { "{'id':'x1','n':1}", "{'id':'y2','n':1}", "{'id':'z3','n':1}" }, NULL, NULL },
    { { "{'id':'x1','n':1}", "{'id':'y2','n':1}", "{'id':'z3','n':2}" }, BODY "/n", NULL },
    { { "{'id':1}", "{'id':2}", "{'id':null}" }, BODY "/id", NULL },
    { { "{'id':1}", "{'id':2}", "{}" }, BODY "/id", NULL },
    { { "{'k1':1,'n':1}", "{'k2':1,'n':1}", "{'k3':1,'n':1}" }, NULL, NULL },
    { { "{'l':[1,2,3]}", "{'l':[1,2,3]}", "{'l':[3,2,1]}" }, BODY "/l/0", NULL },
    { { "{'l':[1,2,3]}", "{'l':[2,1,3]}", "{'l':[3,2,1]}" }, NULL, NULL },
    { { "{'l':[1,2,3]}", "{'l':[2,1,3]}", "{'l':[3,2,4]}" }, BODY "/l", NULL },
    { { "{'l':[1],'n':0}", "{'l':[1,2],'n':0}", "{'l':[5,6,7],'n':0}" }, NULL, NULL },
    { { "[{'k':'a','t':1,'v':1},{'k':'b','t':2,'v':2}]",
        "[{'k':'b','t':3,'v':2},{'k':'a','t':4,'v':1}]",
        "[{'k':'b','t':5,'v':2},{'k':'a','t':6,'v':1}]" },
      NULL,
      NULL },
    { { "[{'k':'a','t':1,'v':1},{'k':'b','t':2,'v':2}]",
        "[{'k':'b','t':3,'v':2},{'k':'a','t':4,'v':1}]",
        "[{'k':'b','t':5,'v':9},{'k':'a','t':6,'v':1}]" },
      BODY "/1/v",
      NULL },
    { { TEXT("made (a1) in 5 ms"), TEXT("made (b2) in 12 ms"), TEXT("made (c3) in 7 ms") },
      NULL,
      NULL },
    { { TEXT("made a1 here"), TEXT("made b2 here"), TEXT("lost c3 here") }, BODY, NULL },
    { { TEXT("got a, done"), TEXT("got b c, done"), TEXT("got d e f, done") }, NULL, NULL },
    { { TEXT("got a, done"), TEXT("got b c, done"), TEXT("got d, failed") }, BODY, NULL },
    { { TEXT("x 1\\ny 2\\nz 3"), TEXT("y 2\\nx 1\\nz 3"), TEXT("z 3\\ny 2\\nx 1") }, NULL, NULL },
    { { TEXT("{\\'t\\':1,\\'v\\':1}"), TEXT("{\\'t\\':2,\\'v\\':1}"),
        TEXT("{\\'t\\':3,\\'v\\':2}") },
      BODY "/v",
      NULL },
    { { "{'at':'2026-10-07'}", "{'at':'2026-10-07'}", "{'at':'2026-10-08'}" }, NULL, NULL },
    { { "{'at':'2020-10-07'}", "{'at':'2020-10-07'}", "{'at':'2020-10-08'}" }, BODY "/at", NULL },
    { { "{'at':'2020-10-07T09:10:47Z'}", "{'at':'2020-10-07T09:10:47Z'}",
        "{'at':'2020-10-07T10:10:47Z'}" },
      BODY "/at",
      NULL },
    { { "{'at':1791364247,'d':'Wednesday'}", "{'at':1791364247,'d':'Wednesday'}",
        "{'at':1791364249,'d':'Thursday'}" },
      NULL,
      NULL },
    { { TEXT("ok at Wed Oct 07 2026 09:10:47 GMT"), TEXT("ok at Wed Oct 07 2026 09:10:47 GMT"),
        TEXT("ok at Thu Oct 08 2026 00:00:01 GMT") },
      NULL,
      NULL },
    { { TEXT("ok at 9:10:47 AM"), TEXT("ok at 9:10:47 AM"), TEXT("no at 9:10:48 AM") },
      BODY,
      NULL },
    { { "{'l':[{'p':1,'v':1}]}", "{'l':[{'p':1,'v':1}]}", "{'l':[{'p':2,'v':1}]}" },
      NULL,
      "'/l/*/p'" },
    { { "{'l':[{'p':1,'v':1}]}", "{'l':[{'p':1,'v':1}]}", "{'l':[{'p':2,'v':2}]}" },
      BODY "/l/0/v",
      "'/l/*/p'" },
    { { TEXT("a") ",'x':1", TEXT("a") ",'x':1", TEXT("a") ",'x':2" },
      "/interactions/s/response/x",
      NULL },
    { { "{'a':1}", "{'a':1}",
        "'result':{'content':[{'type':'text','text':'other'}],'structuredContent':{'a':1}}" },
      "/interactions/s/response-text",
      NULL },
    { { "{'$at':'/x','p':'/home/me/a b'}", "{'$at':'/x','p':'/home/me/a b'}",
        "{'$at':'/x','p':'/home/me/a b'}" },
      NULL,
      NULL },
};

static void rehearse_example(struct rehearsal *rehearsal, const struct example *example,
                             const char *oracle)
{
    AUTO_FREE char *text = string_format("{" PLAN ",'ignore':[%s],'oracles':[%s]}",
                                         example->ignore ? example->ignore : "", oracle);
    struct script_cast script = { example->answers, 1 };
    rehearse(rehearsal, text, &(struct cast){ NULL, cast_answer_from_script, &script }, 3, 2);
}

TEST(only_a_difference_in_what_is_steady_is_a_change)
{
    for (const struct example *example = examples; example < examples + COUNT(examples);
         example++) {
        AUTO(rehearsal_free) struct rehearsal run;
        AUTO(answer_change_free) struct answer_change change = { 0 };
        AUTO(buffer_free) struct buffer place = { 0 };
        rehearse_example(&run, example, "");
        ck_assert(!varying_changed(&run.varying, run.trials, &run.trials[1], NULL));
        if (varying_changed(&run.varying, run.trials, &run.trials[2], &change))
            answer_change_spell(&change, &place);
        ck_assert_msg(span_is(buffer_span(&place), example->change ? example->change : ""),
                      "%s changed at '%s'", example->answers[2], buffer_string(&place));
    }
}

static char *draft_of(const struct example *example)
{
    AUTO(rehearsal_free) struct rehearsal run;
    AUTO(buffer_free) struct buffer oracle = { 0 };
    rehearse_example(&run, example, "");
    ck_assert(draft_oracle(&(struct json_writer){ .out = &oracle }, &run.varying,
                           run.trials->calls[0], "o", NULL));
    return span_copy(buffer_span(&oracle));
}

TEST(a_draft_passes_what_only_varies_and_fails_a_changed_body)
{
    for (const struct example *example = examples; example < examples + COUNT(examples);
         example++) {
        AUTO(rehearsal_free) struct rehearsal run;
        AUTO_FREE char *oracle = draft_of(example);
        rehearse_example(&run, example, oracle);
        assert_oracles_pass(&run, 0);
        assert_oracles_pass(&run, 1);
        if (!example->change)
            assert_oracles_pass(&run, 2);
        else if (strstr(example->change, BODY))
            ck_assert_msg(oracle_truth(run.evaluation.oracles, &run.trials[2]) == TRUTH_FAIL,
                          "%s passes %s", example->answers[2], oracle);
    }
}

TEST(a_draft_pins_no_local_path_and_stays_short)
{
    AUTO(buffer_free) struct buffer body = { 0 };
    buffer_append_string(&body, "{'note':'saved /home/me/p/a.txt today','rows':[");
    for (size_t i = 0; i < 3000; i++)
        buffer_format(&body, "%s{'id':%zu,'name':'row %zu'}", i ? "," : "", i, i);
    buffer_append_string(&body, "]}");
    const char *text = buffer_string(&body);
    AUTO_FREE char *oracle = draft_of(&(struct example){ .answers = { text, text, text } });
    assert_contains(oracle, "\"^saved /.* today$\"");
    assert_contains(oracle, "\"length\":3000");
    ck_assert_uint_lt(strlen(oracle), 1000);
}

TEST(a_draft_pins_the_start_of_a_word_too_long_to_spell_out)
{
    static const char *const cases[][2] = {
        { "file:///home/me/", "\"^file:/.*$\"" },
        { "file:///data/", "\"^file:///data/000000000000000000000000000.*$\"" },
        { "012345678901234567890123456789012345678é",
          "\"^012345678901234567890123456789012345678.*$\"" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *body = string_format("{'uri':'%s%0500d'}", cases[i][0], 0);
        AUTO_FREE char *oracle = draft_of(&(struct example){ .answers = { body, body, body } });
        assert_contains(oracle, cases[i][1]);
    }
}

TEST(one_trial_is_enough_to_compare_with)
{
    AUTO(rehearsal_free) struct rehearsal run;
    static const char *const answers[] = { "{'n':1,'at':'09:10:47'}", "{'n':1,'at':'09:10:48'}",
                                           "{'n':2,'at':'09:10:47'}" };
    struct script_cast script = { answers, 1 };
    rehearse(&run, "{" PLAN "}", &(struct cast){ NULL, cast_answer_from_script, &script }, 3, 1);
    ck_assert(!varying_changed(&run.varying, run.trials, &run.trials[1], NULL));
    ck_assert(varying_changed(&run.varying, run.trials, &run.trials[2], NULL));
    ck_assert(varying_at(&run.varying, run.trials->calls[0], span_of("/at")));
    ck_assert(!varying_at(&run.varying, run.trials->calls[0], span_of("/n")));
}
