/* Answer mutants, and the oracles that catch them. */
#include "replay/mutate/answers.h"
#include "tests/unit/support/rehearsal.h"

#define ONE_STEP "'plan':[{'stepId':'s','tool':'t'}]"
#define TWO_STEPS "'plan':[{'stepId':'s','tool':'t'},{'stepId':'u','tool':'t'}]"
#define BODY "'at':'/interactions/s/response-body"

static void note(void *lines, const struct answer_mutant *mutant)
{
    buffer_format(lines, "%s %.*s>%.*s", mutant->id, (int)mutant->before.size, mutant->before.data,
                  (int)mutant->after.size, mutant->after.data);
    for (size_t i = 0; i < mutant->caught_count; i++)
        buffer_format(lines, " %s", mutant->caught_by[i]);
    buffer_append_byte(lines, '\n');
}

/* A line for each mutant: its id, before>after, and the oracles that caught it. */
static char *mutate(const char *evaluation, struct script_cast script, size_t trials,
                    struct answer_mutation mutation)
{
    AUTO(rehearsal_free) struct rehearsal run;
    AUTO(buffer_free) struct buffer lines = { 0 };
    rehearse(&run, evaluation, &(struct cast){ NULL, cast_answer_from_script, &script }, trials,
             trials);
    mutation.evaluation = &run.evaluation;
    mutation.transcript = run.trials;
    mutation.varying = &run.varying;
    mutation.visit = note;
    mutation.context = &lines;
    struct answer_tally tally = answers_mutate(&mutation);
    ck_assert_uint_eq(tally.made, sample_count(buffer_string(&lines), "\n"));
    return span_copy(buffer_span(&lines));
}

static char *mutate_one(const char *evaluation, const char *answer)
{
    return mutate(evaluation, (struct script_cast){ &answer, 1 }, 1, (struct answer_mutation){ 0 });
}

TEST(each_alteration_is_made_and_only_oracles_that_passed_catch)
{
    AUTO_FREE char *lines = mutate_one("{" ONE_STEP ",'oracles':[{'id':'flag'," BODY "/ok',"
                                       "'equals':true},{'id':'broken'," BODY "/n','equals':0},"
                                       "{'id':'order','tool':'t','at':'/response-body/l',"
                                       "'sortedBy':'@'}]}",
                                       "{'ok':true,'n':1.5,'l':['a','b']}");
    assert_span_is(span_of(lines),
                   sample_json("s:drop-field:/ok true> flag\n"
                               "s:flip-boolean:/ok true>false flag\n"
                               "s:drop-field:/n 1.5>\n"
                               "s:shift-number:/n 1.5>2.5\n"
                               "s:drop-field:/l ['a','b']> order\n"
                               "s:drop-record:/l/0 'a'>\n"
                               "s:repeat-record:/l/0 >'a'\n"
                               "s:reorder-records:/l/0 'a'>'b' order\n"
                               "s:blank-string:/l/0 'a'>''\n"
                               "s:drop-record:/l/1 'b'>\n"
                               "s:repeat-record:/l/1 >'b'\n"
                               "s:blank-string:/l/1 'b'>'' order\n"));
}

TEST(a_twin_is_altered_alike_and_keeps_its_layout)
{
    AUTO_FREE char *lines =
        mutate_one("{" ONE_STEP ",'oracles':[{'id':'text','at':'/interactions/s/response-text',"
                   "'contains':'\\'a\\': 1'}]}",
                   "'result':{'structuredContent':{'wrap':{'a':1,'b':2}},"
                   "'content':[{'type':'text','text':'{ \\'a\\': 1, \\'b\\': 2 }'}]}");
    assert_contains(lines, "s:shift-number:/wrap/a 1>2 text\n");
    assert_contains(lines, "s:shift-number:/wrap/b 2>3\n");
    assert_contains(lines, "s:drop-field:/wrap/b 2>\n");
    assert_contains(lines, "}> text\n");
}

TEST(records_in_blocks_of_their_own_move_with_the_list)
{
    AUTO_FREE char *lines =
        mutate_one("{" ONE_STEP ",'oracles':[{'id':'text','at':'/interactions/s/response-text',"
                   "'equals':'a\\nb'}]}",
                   "'result':{'structuredContent':{'result':['a','b']},"
                   "'content':[{'type':'text','text':'a'},{'type':'text','text':'b'}]}");
    ck_assert_uint_eq(sample_count(lines, "\n"), 8);
    ck_assert_uint_eq(sample_count(lines, " text\n"), 8);
}

TEST(an_error_becomes_a_success_and_every_call_gets_one_answer)
{
    static const char *const errors[] = { "'error':{'code':1,'message':'no'}",
                                          "'result':{'isError':true,'content':[]}" };
    for (size_t i = 0; i < COUNT(errors); i++) {
        const char *answers[] = { "'result':{'content':[{'type':'text','text':'fine'}]}",
                                  errors[i] };
        AUTO_FREE char *lines = mutate(
            "{" TWO_STEPS ",'oracles':[{'id':'o','at':'/calls/1/outcome','equals':'error'}]}",
            (struct script_cast){ answers, 2 }, 1, (struct answer_mutation){ 0 });
        assert_span_is(span_of(lines),
                       sample_json("u:answer-alike 'error'>'ok' o\n"
                                   "s:blank-string 'fine'>''\n"
                                   "u:error-to-success 'error'>'ok' o\n"));
    }
}

TEST(an_oracle_catches_once_and_in_its_order_however_it_sees_the_call)
{
    static const char *const answers[] = { "{'a':true}", "{'a':true}" };
    AUTO_FREE char *lines = mutate(
        "{" TWO_STEPS ",'oracles':[{'id':'pair'," BODY
        "/a','equals':{'$at':'/calls/1/response-body/a'}},"
        "{'id':'both','all':[{" BODY
        "/a','equals':true},{'at':'/calls','each':{'at':'@/response-body/a','equals':true}}]},"
        "{'id':'twice','all':[{" BODY
        "/a','equals':true},{'at':'/calls/0/response-body/a','equals':true}]},"
        "{'id':'each','tool':'t','at':'/response-body/a','equals':true}]}",
        (struct script_cast){ answers, 2 }, 1, (struct answer_mutation){ 0 });
    assert_contains(lines, "s:flip-boolean:/a true>false pair both twice each\n");
    assert_contains(lines, "u:flip-boolean:/a true>false pair both each\n");
}

TEST(an_alteration_is_seen_from_around_it_from_within_it_and_from_a_later_record)
{
    AUTO_FREE char *lines = mutate_one(
        "{" ONE_STEP ",'oracles':[{'id':'second'," BODY "/l/1/n','equals':2},"
        "{'id':'around'," BODY "/o','all':[{'contains':{'a':true}}]},"
        "{'id':'text','at':'/interactions/s/"
        "response','contains':{'result':{'structuredContent':{'z':1}}}}]}",
        "'result':{'structuredContent':{'l':[{'n':1},{'n':2}],'o':{'a':true},'z':1},'content':[]}");
    assert_contains(lines, sample_json("s:drop-record:/l/0 {'n':1}> second\n"));
    assert_contains(lines, sample_json("s:drop-field:/l [{'n':1},{'n':2}]> second\n"));
    assert_contains(lines, "s:shift-number:/l/0/n 1>2\n");
    assert_contains(lines, "s:flip-boolean:/o/a true>false around\n");
    assert_contains(lines, "s:shift-number:/z 1>2 text\n");
}

TEST(what_varies_or_is_ignored_is_left_alone)
{
    static const char *const answers[] = { "{'id':1,'meta':{'t':'a'},'skip':1,'l':[1,2]}",
                                           "{'id':2,'meta':{'t':'b'},'skip':1,'l':[2,1]}" };
    AUTO_FREE char *lines =
        mutate("{" ONE_STEP ",'ignore':['/skip']}", (struct script_cast){ answers, 1 }, 2,
               (struct answer_mutation){ 0 });
    ck_assert_uint_eq(sample_count(lines, "\n"), 7);
    ck_assert_uint_eq(sample_count(lines, ":/l"), 7);
    ck_assert_uint_eq(sample_count(lines, "reorder"), 0);
}

TEST(a_masked_value_is_left_alone)
{
    struct trace_writer *trace = sample_start("t", SAMPLE_TRACED);
    sample_add(trace, "message",
               "'from':'server','to':'client','action':'forwarded','request':%d,"
               "'masked':[{'field':'msg','at':'/result/structuredContent/key'}],"
               "'msg':{'id':1,'result':{'structuredContent':{'key':'hidden','n':1}}}",
               (int)sample_call(trace, "t", "{}"));
    sample_close(trace);

    struct error err;
    struct evaluation evaluation = { 0 };
    AUTO(transcript_free) struct transcript trial = { &evaluation.steps, .keeps_all = true };
    AUTO(varying_free) struct varying varying = { 0 };
    AUTO(buffer_free) struct buffer lines = { 0 };
    transcript_start(&trial);
    ck_assert(transcript_read(&trial, test_path("t"), NULL, &err));
    transcript_finish(&trial);
    varying_learn(&varying, &trial, 1, NULL);
    answers_mutate(&(struct answer_mutation){ &evaluation, &trial, &varying, 0, 0, note, &lines });
    assert_span_is(buffer_span(&lines), "call-0:drop-field:/n 1>\ncall-0:shift-number:/n 1>2\n");
}

TEST(a_sample_is_seeded_and_spares_the_small_answer)
{
    AUTO(buffer_free) struct buffer large = { 0 };
    for (size_t i = 0; i < 500; i++)
        buffer_format(&large, "%c%zu%s", i ? ',' : '[', i, i == 499 ? "]" : "");
    const char *answers[] = { buffer_string(&large), "{'n':1}" };
    struct script_cast script = { answers, 2 };
    AUTO_FREE char *first =
        mutate("{" TWO_STEPS "}", script, 1, (struct answer_mutation){ .most = 20 });
    AUTO_FREE char *again =
        mutate("{" TWO_STEPS "}", script, 1, (struct answer_mutation){ .most = 20 });
    AUTO_FREE char *other =
        mutate("{" TWO_STEPS "}", script, 1, (struct answer_mutation){ .most = 20, .seed = 1 });
    ck_assert_uint_eq(sample_count(first, "\n"), 20);
    ck_assert_uint_eq(sample_count(first, "\nu:"), 2);
    ck_assert(strcmp(first, again) == 0 && strcmp(first, other) != 0);
}
