/* Appending fixes to an evaluation. */
#include "common/io.h"
#include "replay/command/commands.h"
#include "replay/gaps/amend.h"
#include "tests/unit/support/staged.h"

#define IS_FOUR "'oracles':[{'id':'o','at':'/interactions/s/response-body/v','equals':4}]"
#define EVALUATION "// Mine.\n{" STAGED_PLAN "," IS_FOUR "}"

TEST(items_go_after_the_last_and_every_comment_stays_with_its_own)
{
    static const char *const cases[][2] = {
        { "{'l': [\n    0 // é\n  ]}", "{'l': [\n    0, // é\n    1,\n    [2]\n  ]}" },
        { "{'l': [\n    0, // a\n  ],}", "{'l': [\n    0, // a\n    1,\n    [2]\n  ],}" },
        { "{'l': [0 /* ] */]}", "{'l': [0, /* ] */\n    1,\n    [2]\n  ]}" },
        { "\xEF\xBB\xBF{'l': []}\r\n", "\xEF\xBB\xBF{'l': [\r\n    1,\r\n    [2]\r\n  ]}\r\n" },
        { "{\n  'k': 0,\n}", "{\n  'k': 0,\n  'l': [\n    1,\n    [2]\n  ],\n}" },
    };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(buffer_free) struct buffer file = { 0 };
        buffer_append_string(&file, sample_json(cases[i][0]));
        ck_assert(amend_list(&file, "l", json_parse(&reader, span_of("[1,[2]]"))));
        assert_span_is(buffer_span(&file), sample_json(cases[i][1]));
    }
}

static void save(const char *text)
{
    test_file("e/evaluation.json", span_of(sample_json(text)));
}

static const char *saved(void)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    ck_assert(io_read_file(test_path("e/evaluation.json"), MIB, &text, &err));
    return sample_json(buffer_string(&text));
}

#define FIX(status, ...) sample_run(&fix_command, status, test_path("e"), __VA_ARGS__)

TEST(the_chosen_fixes_are_appended_once)
{
    save(EVALUATION);
    AUTO_FREE char *run = staged_run(EVALUATION, "rr", NULL, ARM_CLEAN);
    assert_contains(sample_run(&score_command, 0, run, NULL), "1 of these fixes; `bellglass fix");
    assert_contains(FIX(0, "--dry-run", NULL), "Would append 1 fix to");
    assert_contains(FIX(0, "--rule=per-*", NULL), "Appended 0 fixes");
    assert_contains(FIX(0, "--tool=other", NULL), "Appended 0 fixes");
    assert_contains(FIX(EXIT_USAGE, "--rule=body", NULL), "no kind of gap");
    ck_assert_str_eq(saved(), sample_json(EVALUATION));

    assert_contains(FIX(0, "--json", "--tool=other", "--tool=t", NULL), "\"appended\":[{\"rule\"");
    assert_contains(saved(), "// Mine.");
    assert_contains(FIX(0, NULL), "Appended 0 fixes");
    assert_contains(
        sample_run(&score_command, 0, run, "--json", "--evaluation", test_path("e"), NULL),
        "\"gaps\":[]");
}

TEST(a_fix_that_was_not_seen_to_work_waits_for_all)
{
    save("{" STAGED_PLAN "}");
    free(staged_run("{" STAGED_PLAN "}", "e", NULL, ARM_CLEAN));
    assert_contains(FIX(0, NULL), "Left out 1 fix that was not seen to work");
    assert_contains(FIX(0, "--all", NULL), "Appended 1 fix");
    assert_contains(FIX(EXIT_INVALID, "--all", NULL), "was made with another plan");
}

TEST(no_fix_comes_from_a_run_that_is_missing_or_fails)
{
    save(EVALUATION);
    assert_contains(FIX(EXIT_INVALID, NULL), "there is no run");
    AUTO_FREE char *run = staged_run(EVALUATION, "rw", NULL, ARM_CLEAN);
    ck_assert_ptr_null(strstr(sample_run(&score_command, 0, run, NULL), "bellglass fix"));
    assert_contains(FIX(EXIT_INVALID, NULL), "does not pass");
    ck_assert_str_eq(saved(), sample_json(EVALUATION));
}
