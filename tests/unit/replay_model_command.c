/* A model that is a command. */
#include "common/memory.h"
#include "tests/unit/support/rig.h"

TEST(command_gets_the_request_on_stdin_alone)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_run(&rig, "echo $#; cat", "");
    rig.request.prompt = span_of("$(exit)\n");
    ck_assert(rig_ask(&rig));
    assert_span_is(buffer_span(&rig.answer.text),
                   "0\n{\"maxTokens\":4096,\"system\":\"\",\"prompt\":\"\\u0024(exit)\\n\"}");
}

TEST(command_that_runs_its_input_runs_nothing_of_the_prompt)
{
    AUTO(rig_free) struct rig rig = { 0 };
    const char *ran = test_path("ran");
    AUTO_FREE char *prompt = string_format("\";: >%s;$(: >%s)`: >%s`\n: >%s", ran, ran, ran, ran);
    rig_open(&rig, "command:sh");
    rig.request.prompt = span_of(prompt);
    ck_assert(!rig_ask(&rig));
    assert_contains(rig.err.message, "status 12");
    ck_assert(access(ran, F_OK) < 0);
}

TEST(command_may_return_calls)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_run(&rig,
            "echo '{\"calls\":[{\"tool\":\"a.b\",\"arguments\":\"{\"}],\"stop\":\"cut-off\"}'", "");
    rig_offer_tools(&rig);
    ck_assert(rig_ask(&rig) && rig.answer.stop == MODEL_CUT_OFF);
    assert_span_is(buffer_span(&rig.answer.calls[0].tool), "a.b");
    assert_span_is(buffer_span(&rig.answer.calls[0].arguments), "{");
}

TEST(command_that_fails_is_an_error)
{
    static const struct {
        const char *script, *more, *message;
        int64_t calls;
    } rows[] = {
        { "echo broken >&2; exit 3", "", "status 3: broken", 1 },
        { "exit 75", "", "status 75", 4 },
        { "sleep 30", ",\"timeoutMs\":20", "no reply in 20 ms", 1 },
        { "head -c 5000000 /dev/zero", "", "more than", 1 },
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO(rig_free) struct rig rig = { 0 };
        rig_run(&rig, rows[i].script, rows[i].more);
        ck_assert(!rig_ask(&rig) && rig.client.calls == rows[i].calls);
        assert_contains(rig.err.message, rows[i].message);
    }
    AUTO(rig_free) struct rig rig = { 0 };
    rig_open(&rig, "command:./no-such-model --fast");
    ck_assert(!rig_ask(&rig) && rig.client.halted);
    assert_contains(rig.err.message, "No such file");
}

TEST(a_key_that_a_command_repeats_is_starred_out)
{
    setenv("MY_API_KEY", "dummy-0123456789", 1);
    AUTO(rig_free) struct rig failing = { 0 }, answering = { 0 };
    rig_run(&failing, "echo Bearer $MY_API_KEY >&2; exit 1", "");
    ck_assert(!rig_ask(&failing));
    assert_contains(failing.err.message, "Bearer ****************");
    rig_run(&answering, "echo Heard $MY_API_KEY", "");
    ck_assert(rig_ask(&answering));
    assert_span_is(buffer_span(&answering.answer.text), "Heard ****************");
}
