/* Asking models for the answers that the outputs lack. */
#include "common/memory.h"
#include "tests/unit/support/choosing.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/provider.h"

#include <fcntl.h>
#include <sys/file.h>

#define CALL(arguments)                                                                            \
    "200\n\n{\"choices\":[{\"message\":{\"tool_calls\":[{\"function\":{\"name\":\"list_issues\","  \
    "\"arguments\":\"" arguments "\"}}]}}]}"
#define GOOD CALL("{\\\"owner\\\":\\\"a\\\"}")

static struct provider provider;

static void start(const char *const *script)
{
    provider_start(&provider, script);
    choosing_start();
    choosing_add_cases("c", 3, "{'tool':'list_issues'}", NULL);
}

/* Runs `select` with one more flag, and checks how many requests the provider has had in all. */
static const char *ask(int status, const char *flag, size_t requests)
{
    AUTO_FREE char *model = string_format("--model=m=openai:mock@%s", provider.url);
    const char *output = sample_run(&select_command, status, "--cases", CASES, "--outputs", OUTPUTS,
                                    "--tools", TOOLS, model, "--jobs=1", "--json", flag, NULL);
    ck_assert_uint_eq(provider.requests.count, requests);
    return output;
}

TEST(only_the_answers_that_are_lacking_are_asked_for)
{
    start((const char *const[]){ GOOD, NULL });
    assert_at(ask(EXIT_HOST, "--max-calls=2", 2), "/models/m/cases", "2");
    assert_contains(provider.requests.items[1], "Ask c1");
    assert_contains(provider.requests.items[1], "search_issues");
    assert_at(ask(EXIT_DONE, NULL, 3), "/models/m/arguments/allRequired", "1");
    ask(EXIT_DONE, NULL, 3);
    assert_at(ask(EXIT_DONE, "--repeats=3", 9), "/models/m/answers", "9");
    assert_at(choosing_score("offline"), "/models/m/answers", "9");
    provider_stop(&provider);
}

TEST(a_providers_error_is_set_apart_and_bad_arguments_are_not)
{
    start((const char *const[]){ GOOD, "400\n\n{\"error\":{\"message\":\"too long\"}}",
                                 CALL("{owner"), GOOD, NULL });
    const char *result = ask(EXIT_HOST, NULL, 3);
    assert_at(result, "/models/m/accuracy", "1");
    assert_at(result, "/models/m/errors/0/id", "'c1'");
    assert_at(result, "/models/m/arguments/unparsable", "0.5");
    assert_contains(choosing_at(result, "/models/m/errors/0/message"), "too long");
    assert_at(ask(EXIT_DONE, NULL, 4), "/models/m/errors", "[]");
    provider_stop(&provider);
}

TEST(a_refused_key_ends_the_run_at_once)
{
    start((const char *const[]){ "401\n\n{}", NULL });
    assert_at(ask(EXIT_HOST, NULL, 1), "/error/code", "'host-failure'");
    provider_stop(&provider);
}

TEST(answers_about_other_tools_or_prompts_are_not_reused)
{
    start(
        (const char *const[]){ GOOD, GOOD, GOOD, "200\n\n{\"choices\":[{\"message\":{}}]}", NULL });
    assert_at(ask(EXIT_DONE, NULL, 3), "/models/m/accuracy", "1");
    choosing_add(TOOLS, "{'name':'new'}");
    const char *result = ask(EXIT_DONE, NULL, 6);
    assert_at(result, "/models/m/accuracy", "0");
    assert_at(result, "/models/m/stale", "3");
    result = sample_run(&select_command, 0, "--cases", CASES, "--outputs", OUTPUTS, "--json", NULL);
    assert_at(result, "/models/m/accuracy", "0");

    test_file("cases", span_of(""));
    choosing_add(CASES, "{'id':'c0','prompt':'Reworded','expect':{'tool':null}}");
    assert_at(ask(EXIT_DONE, NULL, 7), "/models/m/stale", "6");
    provider_stop(&provider);
}

TEST(a_line_that_was_cut_anywhere_is_asked_for_again)
{
    start((const char *const[]){ CALL("{\\\"owner\\\":[true,-1.5,\\\"é\\\\u0001\\\"]}"), NULL });
    ask(EXIT_DONE, NULL, 3);
    struct span whole = folder_bytes(OUTPUTS);
    size_t requests = 3;
    for (size_t size = whole.size / 3 * 2; size < whole.size / 3 * 2 + 100; size++) {
        test_file("outputs", span_head(whole, size));
        ask(EXIT_DONE, NULL, ++requests);
        assert_span_is(folder_bytes(OUTPUTS), whole.data);
    }
    provider_stop(&provider);
}

TEST(a_file_that_cannot_be_added_to_is_left_alone_and_nothing_is_asked)
{
    static const char *const files[] = { "[]", "my notes", "{\"id\":\"c0\",oops}" };
    start((const char *const[]){ GOOD, NULL });
    for (size_t i = 0; i < COUNT(files); i++) {
        test_file("outputs", span_of(files[i]));
        ask(EXIT_DEFECTS, NULL, 0);
        assert_span_is(folder_bytes(OUTPUTS), files[i]);
    }
    test_file("outputs", span_of(sample_json("{'id':'c0','model':'m','calls':[]}")));
    AUTO_CLOSE int fd = open(OUTPUTS, O_RDONLY | O_CLOEXEC);
    ck_assert(flock(fd, LOCK_EX) == 0);
    assert_contains(ask(EXIT_HOST, NULL, 0), "another `select` is writing");
    close_fd(&fd);
    assert_at(ask(EXIT_DONE, NULL, 2), "/models/m/answers", "3");
    provider_stop(&provider);
}
