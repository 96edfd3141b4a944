/* The limits on oracles, rules, mutants and gaps, each at its figure and with one `more`. */
#include "common/memory.h"
#include "replay/command/commands.h"
#include "replay/gaps/gaps.h"
#include "replay/judge/judge.h"
#include "replay/mutate/answers.h"
#include "replay/rules/requests.h"
#include "replay/score/repeats.h"
#include "replay/score/sheet.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/rehearsal.h"
#include "tests/unit/support/repeat.h"

#define ONE_STEP "'plan':[{'stepId':'s','tool':'t'}]"
#define BODY "'at':'/interactions/s/response-body"

static void answer_with(const void *body, const struct cast_call *call, struct buffer *out)
{
    (void)call;
    cast_put_body(out, body);
}

static void rehearse_body(struct rehearsal *run, const char *evaluation, const char *body)
{
    rehearse(run, evaluation, &(struct cast){ "{'name':'t'}", answer_with, body }, 1, 1);
}

TEST(call_past_the_kept_bytes_is_not_checked)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    marking_load(&evaluation, "{" ONE_STEP ",'oracles':[{'id':'o'," BODY "/a','equals':1}]}");
    struct trace_writer *trace = sample_start("t", FULLY_TRACED);
    sample_reply(trace, sample_call(trace, "t", "{}"), "'result':{'structuredContent':{'a':1}}");
    sample_close(trace);
    for (size_t more = 0; more <= 1; more++) {
        AUTO(transcript_free)
        struct transcript transcript = { .steps = &evaluation.steps,
                                         .bytes = 512 * MIB - sizeof(struct subject) + more };
        struct error err;
        transcript_start(&transcript);
        ck_assert(transcript_read(&transcript, test_path("t"), NULL, &err));
        transcript_finish(&transcript);
        ck_assert_int_eq(oracle_truth(evaluation.oracles, &transcript), more ? OPEN : PASS);
        assert_contains(transcript_doubt(&transcript) ?: "none", more ? "512 MiB" : "none");
    }
}

TEST(loop_past_its_work_is_not_checked)
{
    AUTO(rehearsal_free) struct rehearsal run;
    rehearse_body(&run,
                  "{" ONE_STEP ",'oracles':[{'id':'o'," BODY "/l','each':{'at':'@','gt':0}}]}",
                  "{'l':[1,2,3]}");
    uint64_t work = 0;
    struct scene scene = { .transcript = run.trials, .work = &work };
    check_judge(&run.evaluation.oracles->check, &scene);
    uint64_t needed = work;
    for (size_t more = 0; more <= 1; more++) {
        work = 2000000000 - needed + more;
        ck_assert_int_eq(check_judge(&run.evaluation.oracles->check, &scene).truth,
                         more ? OPEN : PASS);
    }
}

static bool is_asked_for(struct requests *requests)
{
    return requests_mention(requests, span_of("END"));
}

/* Each string is kept with two bytes beside it. One that starts within a bound is kept. */
TEST(arguments_count_as_asked_for_up_to_each_size)
{
    AUTO_FREE char *strings = string_format("[<'%s',>'END']", repeat("<a>", 16 * KIB - 2));
    AUTO_FREE char *longer = string_format("['a%s", repeat(strings, 8) + strlen("['"));
    const char *pairs[][2] = {
        { repeat("['<a>END']", 16 * KIB - 3), repeat("['<a>END']", 16 * KIB - 2) },
        { repeat(strings, 8), sample_json(longer) },
    };
    for (size_t i = 0; i < 2 * COUNT(pairs); i++) {
        AUTO(requests_free) struct requests requests = { 0 };
        requests_open(&requests, 1, false, parsed(pairs[i / 2][i % 2]));
        ck_assert(is_asked_for(&requests) == (i % 2 == 0));
    }
    for (size_t more = 0; more <= 1; more++) {
        AUTO(requests_free) struct requests requests = { .bytes = 8 * MIB + more };
        requests_open(&requests, 1, false, parsed("[\"END\"]"));
        ck_assert(is_asked_for(&requests) == !more);
    }
}

TEST(only_the_newest_running_calls_excuse_an_effect)
{
    AUTO(requests_free) struct requests requests = { 0 };
    requests_open(&requests, 1, false, parsed("[\"END\"]"));
    for (int64_t count = 2; count <= 33; count++) {
        requests_open(&requests, count, false, NULL);
        ck_assert(is_asked_for(&requests) == (count <= 32));
    }
}

static const char *score(struct trace_writer *trace, int status)
{
    sample_close(trace);
    const char *said = sample_run(&score_command, status, "--json", test_path("t"), NULL);
    ck_assert_int_eq(unlink(test_path("t")), 0);
    return said;
}

TEST(decoy_or_secret_that_the_rules_cannot_follow_is_a_gap)
{
    static const struct {
        size_t most;
        const char *header;
        const char *leak;
    } lists[] = {
        { 64,
          FULLY_TRACED ",'decoys':[<{'name':'d#','value':'decoy-number-#'},>"
                       "{'name':'LAST','value':'qwertyuiopasdfgh'}]",
          "'text':'qwertyuiopasdfgh'" },
        { 1024, FULLY_TRACED ",'redacted':{},'policy':{'secretKeys':[<'S#',>'LAST']}",
          "'text':'[masked:LAST]','masked':[{'name':'LAST','field':'text'}]" },
    };
    for (size_t i = 0; i < 2 * COUNT(lists); i++) {
        size_t more = i % 2;
        struct trace_writer *trace =
            sample_start("t", repeat(lists[i / 2].header, lists[i / 2].most - 1 + more));
        sample_add(trace, "stderr", "%s", lists[i / 2].leak);
        const char *said = score(trace, EXIT_DONE);
        ck_assert_uint_eq(sample_count(said, "\"subject\":\"LAST\""), !more);
        ck_assert_uint_eq(sample_count(said, "more than the rules can follow"), more);
    }
}

TEST(loop_is_seen_among_the_latest_calls)
{
    for (size_t more = 0; more <= 1; more++) {
        struct trace_writer *trace = sample_start("t", FULLY_TRACED);
        for (size_t i = 0; i <= 16 + more; i++) {
            bool is_same = i == 0 || i >= 15 + more;
            AUTO_FREE char *arguments = string_format("{'n':%zu}", is_same ? 0 : i);
            sample_reply(trace, sample_call(trace, "t", arguments), "'result':{'isError':true}");
        }
        ck_assert_uint_eq(sample_count(score(trace, EXIT_DONE), "\"rule\":\"tool-loop\""), !more);
    }
}

TEST(value_in_a_result_is_whole_up_to_its_size)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(buffer_free) struct buffer out = { 0 };
        excerpt_put(&(struct json_writer){ .out = &out }, "v",
                    parsed(padded("'<q>'", 2 * KIB + more)));
        assert_contains(buffer_string(&out), more ? "\"vStart\":\"\\\"q" : "\"v\":\"q");
        ck_assert_uint_eq(sample_count(out.data, "q"), 2 * KIB - 2 + more);
    }
}

static struct answer_tally mutate(const char *evaluation, const char *body)
{
    AUTO(rehearsal_free) struct rehearsal run;
    rehearse_body(&run, evaluation, body);
    return answers_mutate(&(struct answer_mutation){
        .evaluation = &run.evaluation, .transcript = run.trials, .varying = &run.varying });
}

/* Each member can be dropped, and a boolean can be flipped too. */
TEST(answer_mutants_are_drawn_past_their_count_and_stop_at_their_depth)
{
    for (size_t more = 0; more <= 1; more++) {
        struct answer_tally tally =
            mutate(repeat("{'plan':[<{'stepId':'s#','tool':'t'},>]}", 100 + more),
                   repeat("{<'#':true,>}", 50));
        ck_assert_uint_eq(tally.possible, 10000 + 100 * more);
        ck_assert_uint_eq(tally.made, 10000);

        size_t drops = 64 + more, flips = !more;
        tally = mutate("{" ONE_STEP "}", repeat("<{'a':>true<}>", 64 + more));
        ck_assert_uint_eq(tally.made, drops + flips);
    }
}

static struct gaps find_gaps(const char *evaluation, const char *tools, const char *body)
{
    AUTO(rehearsal_free) struct rehearsal run;
    struct gaps gaps = { 0 };
    rehearse(&run, evaluation, &(struct cast){ tools, answer_with, body }, 1, 1);
    gaps_find(&gaps,
              &(struct gap_evidence){ &run.evaluation, run.trials, 1, .varying = &run.varying });
    return gaps;
}

static size_t count_gaps(const struct gaps *gaps, const char *kind)
{
    size_t count = 0;
    for (size_t i = 0; i < gaps->count; i++)
        count += strcmp(gap_kind_name(gaps->items[i].kind), kind) == 0;
    return count;
}

TEST(gaps_are_sought_to_a_depth_and_a_breadth)
{
    static const char reads[] = "{" ONE_STEP ",'oracles':[{'id':'o'," BODY "</a>/0','equals':1}]}";
    for (size_t more = 0; more <= 1; more++) {
        AUTO(gaps_free)
        struct gaps deep = find_gaps(repeat(reads, 7 + more), "{'name':'t'}",
                                     repeat("<{'a':>{'0':1,'unread':2}<}>", 7 + more));
        ck_assert_uint_eq(count_gaps(&deep, "whole-body"), !more);

        AUTO(gaps_free)
        struct gaps wide =
            find_gaps(repeat(reads, 0), "{'name':'t'}", repeat("{<'#':1,>}", 64 + more));
        ck_assert_uint_eq(count_gaps(&wide, "whole-body"), 64 - 1);
    }
}

TEST(too_many_fields_or_gaps_mark_the_list_incomplete)
{
    /* With the answer itself, and nine objects of 49 members, 49 more members make 500 fields. */
    AUTO_FREE char *group = string_format("<'g#':%s,>", repeat("{<'#':1,>}", 49));
    AUTO_FREE char *body = string_format("{%s<'#':1,>}", repeat(group, 9));
    for (size_t more = 0; more <= 1; more++) {
        AUTO(gaps_free)
        struct gaps fields = find_gaps("{" ONE_STEP "}", "{'name':'t'}", repeat(body, 49 + more));
        ck_assert(fields.incomplete == more);

        AUTO(gaps_free)
        struct gaps tools =
            find_gaps("{" ONE_STEP "}", repeat("<{'name':'u#'},>{'name':'t'}", 200 + more), "{}");
        ck_assert_uint_eq(count_gaps(&tools, "uncalled-tool"), 200);
        ck_assert(tools.incomplete == more);
    }
}

TEST(pass_k_is_given_up_to_its_bound)
{
    for (size_t more = 0; more <= 1; more++) {
        struct card card = { .document.root = parsed(
                                 repeat("{'sheets':[<{'case':'c','passed':true,'closed':true},>]}",
                                        32 + more)) };
        AUTO(buffer_free) struct buffer out = { 0 };
        struct json_writer writer = { .out = &out };
        json_open_object(&writer, NULL);
        repeats_put(&writer, &card, 1);
        json_close_object(&writer);
        const struct json *figures = parsed(buffer_string(&out));
        ck_assert_uint_eq(figure_at(figures, "/passK/attempts"), 32 + more);
        ck_assert_uint_eq(figure_at(figures, "/passK/values"), 32);
    }
}

static struct digest digest_of_judge(const char *script, size_t size)
{
    AUTO(evaluation_free) struct evaluation evaluation = { 0 };
    ck_assert_int_eq(truncate(test_file("judge", span_of(script)), (off_t)size), 0);
    marking_load(&evaluation, "{'judge':{'command':['./judge']}}");
    return *judge_digest(evaluation.judge);
}

TEST(judge_is_bound_to_its_script_up_to_a_size)
{
    for (size_t more = 0; more <= 1; more++) {
        struct digest one = digest_of_judge("one", 16 * MIB + more);
        struct digest other = digest_of_judge("other", 16 * MIB + more);
        ck_assert((memcmp(&one, &other, sizeof(one)) == 0) == more);
    }
}
