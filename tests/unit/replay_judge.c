/* A judge in a score: its trust, its cache and its stamp. */
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/command/commands.h"
#include "replay/judge/stamp.h"
#include "replay/score/score.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/provider.h"
#include "tests/unit/support/sample.h"

#include <sys/stat.h>

#define RUN(command, status, ...) sample_run(&command##_command, status, __VA_ARGS__, NULL)
#define JUDGE "'judge':{'command':['sh','judge.sh']}"
#define GRADED "'oracles':[{'id':'o','tool':'ask','at':'/response-body/say','rubric':'Be right'}]"
#define EXAMPLES(last)                                                                             \
    ",'calibration':{'examples':[{'answer':'worth 1','label':1},{'answer':'worth "                 \
    "0.9','label':0.9},"                                                                           \
    "{'answer':'worth 0','label':0},{'answer':'worth 0.2','label':0.1},{'id':'last'," last "}]}"
#define FAIR EXAMPLES("'answer':'worth 0.8','label':0.8")

/* It gives an answer the score that the answer names, and logs each call. */
static const char script[] = "read -r line; echo >>calls; [ ! -e down ] || exit 1\n"
                             "worth=${line##*worth }\n"
                             "echo '{\"reason\":\"As named\",\"score\":'\"${worth%%[!0-9.]*}}\"\n";

static const char *prepare(const char *members)
{
    AUTO_FREE char *text = string_format("{%s}", members);
    setenv("XDG_CACHE_HOME", test_path("cache"), 1);
    test_file("judge.sh", span_of(script));
    return marking_write(text);
}

static const char *record(const char *name, const char *first, const char *second)
{
    struct trace_writer *trace = sample_start(name, FULLY_TRACED);
    for (const char *say = first; say; say = say == first ? second : NULL) {
        AUTO_FREE char *answer =
            string_format("'result':{'content':[],'structuredContent':{'say':'%s','n':1}}", say);
        sample_reply(trace, sample_call(trace, "ask", "{'facts':'The sky is blue.'}"), answer);
    }
    sample_close(trace);
    return test_path(name);
}

static size_t calls(void)
{
    struct stat status;
    return stat(test_path("calls"), &status) == 0 ? (size_t)status.st_size : 0;
}

static const char *score(int status, const char *flag)
{
    return RUN(score, status, test_path("t"), "--evaluation", test_path(""), "--json", flag);
}

static void assert_says(const char *output, const char *part)
{
    assert_contains(output, sample_json(part));
}

TEST(judge_has_five_states_and_three_cap_the_verdict)
{
    record("t", "worth 1", NULL);
    prepare(JUDGE ",'oracles':[{'id':'o','at':'/calls/0/outcome','equals':'ok'}]");
    assert_says(score(0, "--strict"), "'judgeStatus':{'state':'no-judge'}");

    const char *file = prepare(JUDGE "," GRADED FAIR);
    const char *output = score(0, "--trust");
    assert_says(output, "'verdict':'CONCERNS'");
    assert_says(output, "'judgeStatus':{'state':'uncalibrated'");

    assert_contains(RUN(calibrate, 0, file, "--trust"), "agreement 0.980");
    output = score(0, "--strict");
    assert_says(output, "'state':'calibrated','examples':5,'unusable':0,'agreement':0.980");
    assert_says(output, "'rulesChanged':['judge']");

    prepare("'judge':{'command':['sh','judge.sh'],'settings':{'seed':1}}," GRADED FAIR);
    output = score(0, "--trust");
    assert_says(output, "'verdict':'CONCERNS'");
    assert_says(output, "'state':'judge-mismatch'");
    ck_assert_ptr_null(strstr(output, "agreement"));

    prepare(JUDGE "," GRADED EXAMPLES("'answer':'worth 0.9','label':0"));
    assert_says(RUN(calibrate, 1, file, "--trust", "--json"),
                "'worst':[{'id':'last','label':0,'score':0.9");
    output = score(0, "--trust");
    assert_says(output, "'verdict':'CONCERNS'");
    assert_says(output, "'state':'failed-calibration','reason':'agreement is below 0.85, and bias");
    assert_says(output, "'agreement':0.800");
}

TEST(stamp_is_bound_to_the_script_the_scale_and_the_examples)
{
    record("t", "worth 1", NULL);
    RUN(calibrate, 0, prepare(JUDGE "," GRADED FAIR), "--trust");
    prepare("'judge':{'command':['sh','judge.sh'],'maxCalls':9}," GRADED FAIR);
    assert_says(score(0, "--trust"), "'verdict':'PASS'");
    prepare(JUDGE "," GRADED EXAMPLES("'answer':'worth 0.8','label':0.7"));
    assert_says(score(0, "--trust"), "'state':'uncalibrated'");
    prepare(JUDGE ",'oracles':[{'id':'o','at':'/calls/0/response-body','rubric':'Be kind'}]" FAIR);
    assert_says(score(0, "--trust"), "'state':'uncalibrated'");
    prepare(JUDGE "," GRADED FAIR);
    test_file("judge.sh", span_of("echo '{\"score\":1}'"));
    assert_says(score(0, "--trust"), "'state':'judge-mismatch'");
    test_file(STAMP_FILE, span_of("<<<<<<< HEAD"));
    assert_says(score(0, "--trust"), "is damaged");
}

static void rewrite(const char *path, const char *from, const char *to)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    ck_assert(io_read_file(path, MIB, &text, &err));
    const char *old = buffer_string(&text), *at = strstr(old, from);
    ck_assert_ptr_nonnull(at);
    AUTO_FREE char *changed =
        string_format("%.*s%s%s", (int)(at - old), old, to, at + strlen(from));
    ck_assert(io_replace_file(path, span_of(changed), &err));
}

TEST(edited_stamp_or_head_lifts_no_cap)
{
    const char *file = prepare(JUDGE "," GRADED EXAMPLES("'answer':'worth 1','label':0"));
    RUN(calibrate, 1, file, "--trust");
    rewrite(test_path(STAMP_FILE), "failed-calibration", "calibrated");
    const char *into = test_path("kept");
    assert_contains(RUN(score, 0, record("t", "worth 1", NULL), "--evaluation", file, "--trust",
                        "--into", into),
                    "Judge: command:sh, failed-calibration");
    assert_contains(RUN(explain, 0, into), "CONCERNS");

    static const char *const edits[][2] = {
        { "CONCERNS", "PASS" },
        { "\"state\":\"failed-calibration\"", "\"state\":\"calibrated\"" },
    };
    for (size_t i = 0; i < COUNT(edits); i++) {
        AUTO(score_free) struct score loaded = { 0 };
        struct error err;
        rewrite(test_path("kept/score.json"), edits[i][0], edits[i][1]);
        ck_assert(!score_load(&loaded, into, &err));
        rewrite(test_path("kept/score.json"), edits[i][1], edits[i][0]);
    }
}

TEST(judge_is_asked_only_with_trust_and_only_once)
{
    record("t", "worth 1", "worth 0.5");
    const char *file = prepare(JUDGE "," GRADED FAIR);
    assert_says(score(0, "--json"), "asked only with --trust");
    RUN(calibrate, EXIT_USAGE, file);
    assert_contains(RUN(explain, 0, test_path("t"), "--evaluation", file), "not judged yet");
    ck_assert_uint_eq(calls(), 0);

    const char *output = score(1, "--trust");
    assert_says(output, "'evaluated':1");
    assert_says(output,
                "'reason':'it scores 0.5 against a threshold of 0.7: As named','score':0.750");
    assert_says(score(1, "--trust"), "'alreadyCurrent':1");
    assert_says(score(1, "--recheck"), "'score':0.750");
    assert_contains(RUN(explain, 0, test_path("t"), "--evaluation", file), "As named");
    ck_assert_uint_eq(calls(), 2);

    /* The same command in another folder may be another program. */
    prepare("'root':'other'," JUDGE "," GRADED FAIR);
    test_file("other/judge.sh", span_of(script));
    assert_says(score(0, "--recheck"), "'notChecked':1");
}

TEST(cache_that_others_may_write_is_not_believed)
{
    record("t", "worth 0", NULL);
    prepare(JUDGE "," GRADED);
    score(1, "--trust");
    ck_assert(chmod(test_path("cache/bellglass/judge"), 0777) == 0);
    assert_says(score(0, "--recheck"), "'notChecked':1");
    assert_says(score(1, "--trust"), "'failed':1");
}

TEST(failure_or_cap_is_not_checked_and_is_tried_again)
{
    record("t", "worth 1", "worth 0.9");
    const char *file = prepare("'judge':{'command':['sh','judge.sh'],'maxCalls':1}," GRADED FAIR);
    const char *down = test_file("down", span_of(""));
    assert_says(score(0, "--trust"), "'notChecked':1");
    RUN(calibrate, EXIT_HOST, file, "--trust");
    ck_assert(!path_is_file(test_path(STAMP_FILE)));
    unlink(down);
    assert_says(score(0, "--trust"), "the cap of 1 calls");
    assert_says(score(0, "--trust"), "'passed':1");
}

TEST(answer_mutants_ask_no_judge_and_survive_only_where_it_does_not_look)
{
    const char *file = prepare(JUDGE "," GRADED);
    const char *output = RUN(score, 0, record("t", "worth 1", NULL), "--evaluation", file,
                             "--trust", "--mutate", "--json");
    ck_assert_uint_eq(calls(), 1);
    assert_says(output, ":/say','state':'error','kind':'answer','reason':'only the judge");
    assert_says(output, ":/say','state':'caught'");
    assert_says(output, ":/n','state':'missed'");
    ck_assert_ptr_null(strstr(output, sample_json(":/say','state':'missed'")));
}

TEST(explain_shows_the_single_claim)
{
    static const char *const replies[] = {
        "200\n\n{\"content\":[{\"type\":\"text\",\"text\":\"{\\\"claims\\\":["
        "{\\\"claim\\\":\\\"It is blue\\\",\\\"quote\\\":\\\"sky is "
        "blue\\\",\\\"verdict\\\":\\\"supported\\\"},"
        "{\\\"claim\\\":\\\"It sings\\\\u001b\\\",\\\"quote\\\":\\\"sky "
        "sings\\\",\\\"verdict\\\":\\\"supported\\\"}]}\"}]}",
        NULL,
    };
    AUTO(provider_stop) struct provider provider;
    provider_start(&provider, replies);
    AUTO_FREE char *members =
        string_format("'judge':'anthropic:m@%s#TEST_KEY','oracles':[{'id':'o','tool':'ask',"
                      "'at':'/response-body/say','grounded':{'$at':'/call-inputs/facts'}}]",
                      provider.url);
    prepare(members);
    record("t", "It is blue and sings", NULL);
    assert_says(score(0, "--trust"), "TEST_KEY is not set");
    setenv("TEST_KEY", "dummy-key-0123456789", 1);
    RUN(score, 1, test_path("t"), "--evaluation", test_path(""), "--trust", "--into",
        test_path("s"));
    const char *output = RUN(explain, 0, test_path("s"));
    assert_contains(output, "score 0.500");
    assert_contains(output, "claim     unsupported: It sings\\x1b\n");
    assert_contains(output, "quote   sky sings (not in the sources)");
    ck_assert_uint_eq(provider.requests.count, 1);
}

TEST(judged_checks_nest_and_send_nothing_that_is_missing_or_huge)
{
    static const struct example examples[] = {
        { "'at':'/calls','each':{'at':'@/response-body/say','rubric':'s'}", FAIL },
        { "'at':'/calls','some':{'at':'@/response-body/say','rubric':'s'}", PASS },
        { "'at':'/calls/1/response-body/say','not':{'rubric':'s'}", PASS },
        { "'at':'/calls/1/response-body/say','rubric':{'scale':'s','threshold':0.5}", PASS },
        { "'at':'/calls/0/response-body/gone','rubric':'s'", FAIL },
        { "'at':'/calls/0/response-body/say','grounded':{'$at':'/calls/0/call-inputs/gone'}",
          FAIL },
        { "'at':'/calls/0/response-body/say','grounded':{'$at':'/calls/9/call-inputs'}", OPEN },
    };
    record("t", "worth 1", "worth 0.5");
    for (size_t i = 0; i < COUNT(examples); i++) {
        AUTO_FREE char *members =
            string_format(JUDGE ",'oracles':[{'id':'o',%s}]", examples[i].oracle);
        AUTO_FREE char *state =
            string_format("'oracle':'o','state':'%s'", truth_name(examples[i].truth));
        prepare(members);
        assert_says(score(examples[i].truth == FAIL, "--trust"), state);
    }
    ck_assert_uint_eq(calls(), 2);

    AUTO_FREE char *huge = string_format("worth 1%*s", (int)QUESTION_BYTES_MAX, "");
    assert_contains(RUN(score, 0, record("huge", huge, NULL), "--evaluation",
                        prepare(JUDGE "," GRADED), "--trust"),
                    "more than 512 KiB");
    ck_assert_uint_eq(calls(), 2);
}

TEST(defects_of_judges_and_examples_are_named)
{
    static const char *const rows[][2] = {
        { GRADED, "has no \"judge\"" },
        { "'judge':'gpt'", "no API" },
        { JUDGE "," GRADED, "5 labelled examples" },
        { JUDGE ",'oracles':[{'id':'o','tool':'*','at':'/response','rubric':{'$at':'/response'}}]",
          "no written scale" },
        { JUDGE ",'oracles':[{'id':'o','tool':'*','at':'/"
                "response','rubric':{'scale':'s','threshold':7}}]",
          "from 0 to 1" },
        { JUDGE ",'oracles':[{'id':'o','tool':'*','at':'/response','grounded':[]}]", "0 sources" },
        { JUDGE "," GRADED EXAMPLES("'answer':'a'"), "no \"label\"" },
        { JUDGE "," GRADED EXAMPLES("'answer':'a','label':1,'oracle':'x'"), "0 judged checks" },
        { JUDGE
          ",'oracles':[{'id':'o','tool':'*','at':'/response','grounded':{'$at':'/tool'}}]" FAIR,
          "no \"sources\"" },
        { JUDGE ",'calibration':{'minAgreement':0.5}", "from 0.85 to 1" },
        { JUDGE "," GRADED
                ",'calibration':{'examples':[{'answer':1,'label':1},{'answer':2,'label':1},"
                "{'answer':3,'label':1},{'answer':4,'label':1},{'answer':5,'label':0.5}]}",
          "below 0.5" },
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_contains(RUN(calibrate, EXIT_DEFECTS, prepare(rows[i][0]), "--trust"), rows[i][1]);
    ck_assert_uint_eq(calls(), 0);
}
