#include "common/memory.h"
#include "replay/model/dialect.h"
#include "tests/unit/support/provider.h"
#include "tests/unit/support/test.h"

#define KEY "dummy-key-0123456789"
#define SCRIPT(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define OPENAI(message, reason)                                                                    \
    "200\n\n{\"choices\":[{\"message\":{" message "},\"finish_reason\":\"" reason "\"}],"          \
    "\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2}}"
#define ANTHROPIC(blocks, reason)                                                                  \
    "200\n\n{\"type\":\"message\",\"content\":[" blocks "],\"stop_reason\":\"" reason "\"}"
#define OPENAI_ERROR(status, type, code)                                                           \
    status "\n\n{\"error\":{\"message\":\"No.\",\"type\":\"" type "\",\"code\":\"" code "\"}}"
#define ANTHROPIC_ERROR(status, type)                                                              \
    status "\n\n{\"type\":\"error\",\"error\":{\"type\":\"" type "\",\"message\":\"No.\"}}"
#define HELLO OPENAI("\"content\":\"hello\"", "stop")

struct rig {
    struct provider provider;
    struct model model;
    struct model_client client;
    struct model_request request;
    struct model_answer answer;
    struct document given;
    struct error err;
};

static int64_t pauses[16];
static size_t pause_count;

static void note_pause(int64_t ms)
{
    pauses[pause_count++ % COUNT(pauses)] = ms;
}

static void rig_open(struct rig *rig, const char *word)
{
    ck_assert_msg(model_parse(&rig->model, word, &rig->err), "%s", rig->err.message);
    ck_assert_msg(model_client_open(&rig->client, &rig->model, &rig->err), "%s", rig->err.message);
    rig->client.pause = note_pause;
    rig->request.prompt = span_of("Hi");
}

static void rig_start(struct rig *rig, const char *api, const char *more, const char *const *script)
{
    setenv("TEST_KEY", KEY "\n", 1);
    provider_start(&rig->provider, script);
    AUTO_FREE char *word = string_format(
        "{\"api\":\"%s\",\"model\":\"m\",\"url\":\"%s\",\"keyVariable\":\"TEST_KEY\"%s}", api,
        rig->provider.url, more);
    rig_open(rig, word);
}

static void rig_run(struct rig *rig, const char *script, const char *more)
{
    AUTO_FREE char *word = string_format("{\"command\":[\"sh\",\"%s\"]%s}",
                                         test_file("model.sh", span_of(script)), more);
    rig_open(rig, word);
}

static void rig_free(struct rig *rig)
{
    model_client_close(&rig->client);
    if (rig->provider.url[0])
        provider_stop(&rig->provider);
    model_free(&rig->model);
    model_answer_free(&rig->answer);
    document_free(&rig->given);
}

static bool ask(struct rig *rig)
{
    return model_ask(&rig->client, &rig->request, &rig->answer, &rig->err);
}

static void offer_tools(struct rig *rig)
{
    buffer_append_string(
        &rig->given.text,
        "[{\"name\":\"a.b\",\"description\":\"Dotted\"},"
        "{\"name\":\"a_b\",\"inputSchema\":{\"type\":\"object\",\"properties\":{}}}]");
    rig->request.tools = document_parse(&rig->given);
}

TEST(openai_tool_calls_come_back_as_given)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", ",\"settings\":{\"temperature\":0,\"max_tokens\":7}",
              SCRIPT(OPENAI("\"content\":null,\"tool_calls\":["
                            "{\"function\":{\"name\":\"a_b_2\",\"arguments\":\"{\\\"x\\\": \"}},"
                            "{\"function\":{\"name\":\"made_up\",\"arguments\":{\"y\":1}}}]",
                            "tool_calls")));
    offer_tools(&rig);
    rig.request.system = span_of("Be brief");
    ck_assert(ask(&rig));
    const char *sent = rig.provider.requests.items[0];
    assert_contains(sent, "POST /v1/chat/completions ");
    assert_contains(sent, "\r\nAuthorization: Bearer " KEY "\r\n");
    assert_contains(
        sent, "{\"model\":\"m\",\"messages\":[{\"role\":\"system\",\"content\":\"Be brief\"}");
    assert_contains(
        sent, "{\"name\":\"a_b_2\",\"description\":\"Dotted\",\"parameters\":{\"type\":\"object\"");
    assert_contains(sent, "\"temperature\":0,\"max_tokens\":7}");
    ck_assert_uint_eq(rig.answer.call_count, 2);
    assert_span_is(buffer_span(&rig.answer.calls[0].tool), "a.b");
    assert_span_is(buffer_span(&rig.answer.calls[0].arguments), "{\"x\": ");
    assert_span_is(buffer_span(&rig.answer.calls[1].tool), "made_up");
    assert_span_is(buffer_span(&rig.answer.calls[1].arguments), "{\"y\":1}");
    ck_assert_int_eq(rig.answer.input_tokens, 9);
}

TEST(anthropic_tool_calls_come_back_without_the_thinking)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "anthropic", "",
              SCRIPT(ANTHROPIC(
                  "{\"type\":\"thinking\",\"thinking\":\"Hm\"},{\"type\":\"text\",\"text\":\"So\"},"
                  "{\"type\":\"tool_use\",\"name\":\"a_b\",\"input\":{\"x\":1}}",
                  "tool_use")));
    offer_tools(&rig);
    ck_assert(ask(&rig));
    const char *sent = rig.provider.requests.items[0];
    assert_contains(sent, "POST /v1/messages ");
    assert_contains(sent, "\r\nx-api-key: " KEY "\r\n");
    assert_contains(sent, "\r\nanthropic-version: 2023-06-01\r\n");
    assert_contains(sent, "\"max_tokens\":4096");
    assert_contains(sent,
                    "{\"name\":\"a_b\",\"input_schema\":{\"type\":\"object\",\"properties\":{}}}");
    assert_span_is(buffer_span(&rig.answer.text), "So");
    assert_span_is(buffer_span(&rig.answer.calls[0].tool), "a_b");
    assert_span_is(buffer_span(&rig.answer.calls[0].arguments), "{\"x\":1}");
}

TEST(schema_is_asked_for_unless_the_settings_remove_it)
{
    static const char *const rows[][3] = {
        { "openai", "", "\"json_schema\":{\"name\":\"reply\",\"strict\":true,\"schema\":{}}" },
        { "anthropic", "",
          "\"output_config\":{\"format\":{\"type\":\"json_schema\",\"schema\":{}}}" },
        { "openai", ",\"settings\":{\"response_format\":null}", "\"content\":\"Hi\"}]}" },
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO(rig_free) struct rig rig = { 0 };
        rig_start(&rig, rows[i][0], rows[i][1], SCRIPT(HELLO));
        buffer_append_string(&rig.given.text, "{}");
        rig.request.schema = document_parse(&rig.given);
        ask(&rig);
        assert_contains(rig.provider.requests.items[0], rows[i][2]);
    }
}

TEST(empty_cut_off_and_refused_replies_are_answers)
{
    static const struct {
        const char *api, *reply, *text;
        enum model_stop stop;
    } rows[] = {
        { "openai", OPENAI("\"content\":\"\"", "stop"), "", MODEL_FINISHED },
        { "openai", OPENAI("\"content\":null", "length"), "", MODEL_CUT_OFF },
        { "openai", OPENAI("\"content\":\"{\"", "length"), "{", MODEL_CUT_OFF },
        { "openai", OPENAI("\"content\":null", "content_filter"), "", MODEL_REFUSED },
        { "openai", OPENAI("\"refusal\":\"No\"", "stop"), "No", MODEL_REFUSED },
        { "anthropic", ANTHROPIC("", "end_turn"), "", MODEL_FINISHED },
        { "anthropic", ANTHROPIC("{\"type\":\"text\",\"text\":\"{\"}", "max_tokens"), "{",
          MODEL_CUT_OFF },
        { "anthropic", ANTHROPIC("", "model_context_window_exceeded"), "", MODEL_CUT_OFF },
        { "anthropic", ANTHROPIC("", "refusal"), "", MODEL_REFUSED },
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO(rig_free) struct rig rig = { 0 };
        rig_start(&rig, rows[i].api, "", SCRIPT(rows[i].reply));
        ck_assert_msg(ask(&rig) && rig.answer.stop == rows[i].stop, "%s", rows[i].reply);
        assert_span_is(buffer_span(&rig.answer.text), rows[i].text);
    }
}

TEST(each_error_is_retried_reported_or_final)
{
    /* Of two requests with one retry each: 4 calls if it may pass, 2 if not, 1 if it halts. */
    static const struct {
        const char *api, *reply;
        int64_t calls;
    } rows[] = {
        { "openai", OPENAI_ERROR("400", "invalid_request_error", "context_length_exceeded"), 2 },
        { "openai", OPENAI_ERROR("401", "invalid_request_error", "invalid_api_key"), 1 },
        { "openai", OPENAI_ERROR("403", "request_forbidden", "unsupported_country"), 1 },
        { "openai", OPENAI_ERROR("404", "invalid_request_error", "model_not_found"), 1 },
        { "openai", OPENAI_ERROR("429", "requests", "rate_limit_exceeded"), 4 },
        { "openai", OPENAI_ERROR("429", "insufficient_quota", "credit_balance_exhausted"), 1 },
        { "openai", OPENAI_ERROR("429", "", "project_spend_limit_exceeded"), 1 },
        { "openai", OPENAI_ERROR("500", "server_error", ""), 4 },
        { "openai", OPENAI_ERROR("503", "server_error", "slow_down"), 4 },
        { "openai", OPENAI_ERROR("200", "server_error", ""), 4 },
        { "openai", "200\n\n{\"choices\":[]}", 4 },
        { "openai", "200\n\n{\"choices\":[{\"mess", 4 },
        { "openai", "200\n\n", 4 },
        { "openai", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{", 4 },
        { "openai", "502\n\n<html>", 4 },
        { "openai", "307\r\nLocation: /elsewhere\n\n", 1 },
        { "anthropic", ANTHROPIC_ERROR("400", "invalid_request_error"), 2 },
        { "anthropic", ANTHROPIC_ERROR("401", "authentication_error"), 1 },
        { "anthropic", ANTHROPIC_ERROR("402", "billing_error"), 1 },
        { "anthropic", ANTHROPIC_ERROR("403", "permission_error"), 1 },
        { "anthropic", ANTHROPIC_ERROR("404", "not_found_error"), 1 },
        { "anthropic", ANTHROPIC_ERROR("413", "request_too_large"), 2 },
        { "anthropic", ANTHROPIC_ERROR("429", "rate_limit_error"), 4 },
        { "anthropic", ANTHROPIC_ERROR("429\r\nRetry-After: 3600", "rate_limit_error"), 1 },
        { "anthropic",
          "429\n\n{\"error\":{\"details\":{\"error_code\":\"enforced_spend_limit_reached\"}}}", 1 },
        { "anthropic", ANTHROPIC_ERROR("500", "api_error"), 4 },
        { "anthropic", ANTHROPIC_ERROR("504", "timeout_error"), 4 },
        { "anthropic", ANTHROPIC_ERROR("529", "overloaded_error"), 4 },
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO(rig_free) struct rig rig = { 0 };
        rig_start(&rig, rows[i].api, ",\"retries\":1", SCRIPT(rows[i].reply));
        ck_assert(!ask(&rig));
        ck_assert(!ask(&rig));
        ck_assert_msg(rig.client.calls == rows[i].calls, "%s", rows[i].reply);
        ck_assert(rig.err.kind == ERROR_HOST && rig.err.recovery[0]);
    }
}

TEST(retries_wait_as_asked_or_else_back_off)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", "", SCRIPT("429\r\nRetry-After: 7\n\n", "500\n\n", "500\n\n", HELLO));
    ck_assert(ask(&rig));
    assert_span_is(buffer_span(&rig.answer.text), "hello");
    ck_assert(pause_count == 3 && pauses[0] == 7000 && pauses[1] >= 1000 && pauses[2] >= 2000);
}

TEST(provider_that_stays_down_is_left_alone)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", ",\"timeoutMs\":5", NULL);
    for (size_t i = 0; i < 20; i++)
        ck_assert(!ask(&rig));
    ck_assert_int_eq(rig.client.calls, 5);
    assert_contains(rig.err.recovery, "timeoutMs");
}

TEST(key_that_the_provider_repeats_is_hidden)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", "",
              SCRIPT("400\n\n{\"error\":{\"message\":\"\\u001b bad " KEY "\"}}",
                     OPENAI("\"content\":\"" KEY "\"", "stop"),
                     "401\n\n{\"error\":{\"message\":\"dummy-k...6789\"}}"));
    ck_assert(!ask(&rig));
    ck_assert_str_eq(rig.err.message,
                     "the provider answered HTTP 400: \\x1b bad ********************");
    ck_assert(ask(&rig));
    assert_span_is(buffer_span(&rig.answer.text), "********************");
    ck_assert(!ask(&rig));
    ck_assert_str_eq(rig.err.message, "the provider answered HTTP 401");
}

TEST(vendors_key_goes_to_no_other_url_unasked)
{
    AUTO(rig_free) struct rig rig = { 0 };
    setenv("OPENAI_API_KEY", KEY, 1);
    provider_start(&rig.provider, SCRIPT(HELLO));
    AUTO_FREE char *word = string_format("openai:m@%s", rig.provider.url);
    rig_open(&rig, word);
    ck_assert(ask(&rig));
    ck_assert_ptr_null(strstr(rig.provider.requests.items[0], KEY));

    model_client_close(&rig.client);
    rig.model.key_variable = string_copy("UNSET_KEY");
    ck_assert(!model_client_open(&rig.client, &rig.model, &rig.err));
    assert_contains(rig.err.message, "UNSET_KEY is not set");
}

static bool count_answers(void *context, size_t index, const struct model_answer *answer,
                          const struct error *err)
{
    (void)index;
    *(size_t *)context += answer != NULL;
    return answer || strstr(err->message, "cap of 9 calls");
}

TEST(cap_holds_across_threads)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", ",\"maxCalls\":9", SCRIPT(HELLO));
    struct model_request requests[20] = { 0 };
    size_t answers = 0;
    model_ask_all(&rig.client, requests, COUNT(requests), count_answers, &answers);
    ck_assert(answers == 9 && rig.provider.requests.count == 9);
}

TEST(concurrency_is_reached_and_not_passed)
{
    /* Each takes one of two places or fails, and leaves only once both have been taken. */
    AUTO(rig_free) struct rig rig = { 0 };
    rig_run(&rig,
            "cd \"${0%/*}\"; for p in a b; do mkdir $p && break; p=; done; [ $p ] || exit\n"
            ": >$p.seen; until [ -e a.seen ] && [ -e b.seen ]; do :; done; rmdir $p",
            ",\"concurrency\":2");
    struct model_request requests[6] = { 0 };
    size_t answers = 0;
    model_ask_all(&rig.client, requests, COUNT(requests), count_answers, &answers);
    ck_assert_uint_eq(answers, COUNT(requests));
}

TEST(command_gets_the_request_on_stdin_alone)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_run(&rig, "echo $#; cat", "");
    rig.request.prompt = span_of("$(exit)\n");
    ck_assert(ask(&rig));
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
    ck_assert(!ask(&rig));
    assert_contains(rig.err.message, "status 12");
    ck_assert(access(ran, F_OK) < 0);
}

TEST(command_may_return_calls)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_run(&rig,
            "echo '{\"calls\":[{\"tool\":\"a.b\",\"arguments\":\"{\"}],\"stop\":\"cut-off\"}'", "");
    offer_tools(&rig);
    ck_assert(ask(&rig) && rig.answer.stop == MODEL_CUT_OFF);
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
        ck_assert(!ask(&rig) && rig.client.calls == rows[i].calls);
        assert_contains(rig.err.message, rows[i].message);
    }
    AUTO(rig_free) struct rig rig = { 0 };
    rig_open(&rig, "command:./no-such-model --fast");
    ck_assert(!ask(&rig) && rig.client.halted);
    assert_contains(rig.err.message, "No such file");
}

TEST(a_key_that_a_command_repeats_is_starred_out)
{
    setenv("MY_API_KEY", "dummy-0123456789", 1);
    AUTO(rig_free) struct rig failing = { 0 }, answering = { 0 };
    rig_run(&failing, "echo Bearer $MY_API_KEY >&2; exit 1", "");
    ck_assert(!ask(&failing));
    assert_contains(failing.err.message, "Bearer ****************");
    rig_run(&answering, "echo Heard $MY_API_KEY", "");
    ck_assert(ask(&answering));
    assert_span_is(buffer_span(&answering.answer.text), "Heard ****************");
}

TEST(short_form_names_a_model_and_its_endpoint)
{
    static const char *const rows[][3] = {
        { "openai:q:7b@http://a.test/v1/#K", "openai:q:7b", "http://a.test/v1/chat/completions" },
        { "openai:m@https://a.test/chat/completions?v=1", "openai:m",
          "https://a.test/chat/completions?v=1" },
        { "anthropic:c@2@http://a.test", "anthropic:c@2", "http://a.test/v1/messages" },
    };
    struct error err;
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO(model_free) struct model model = { 0 };
        ck_assert(model_parse(&model, rows[i][0], &err));
        AUTO_FREE char *label = model_label(&model), *endpoint = dialect_endpoint(&model);
        ck_assert_str_eq(label, rows[i][1]);
        ck_assert_str_eq(endpoint, rows[i][2]);
        ck_assert_pstr_eq(model.key_variable, i == 0 ? "K" : NULL);
    }
}

TEST(bad_model_is_refused_without_quoting_a_key)
{
    static const char *const bad[] = {
        "gpt",
        "other:m",
        "openai:",
        "command:",
        "openai:m@http://u:sk-1@a.test",
        "openai:m@http://a.test#sk-1",
        "{\"api\":\"openai\",\"model\":\"m\",\"url\":\"a.test\"}",
        "{\"command\":[\"x\"],\"retries\":99}",
        "{\"command\":\"x\"}",
        "{\"command\":[\"x\"],\"key\":\"sk-1\"}",
        "{",
        "missing.json",
    };
    struct error err;
    for (size_t i = 0; i < COUNT(bad); i++) {
        AUTO(model_free) struct model model = { 0 };
        ck_assert_msg(!model_parse(&model, bad[i], &err), "%s", bad[i]);
        ck_assert(err.recovery[0] && !strstr(err.message, "sk-1"));
    }
}

TEST(only_a_whole_object_is_the_models_own)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    ck_assert(model_text_object(span_of(" {}\n"), &reader));
    ck_assert(model_text_object(span_of("<think>{\"a\":1}</think>\n```json\n{}\n```"), &reader));
    ck_assert(!model_text_object(span_of("It says {\"score\":1}"), &reader));
    ck_assert(!model_text_object(span_of("{\"score\":1} {\"score\":0}"), &reader));
    ck_assert(!model_text_object(span_of("{\"score\":0,\"score\":1}"), &reader));
    ck_assert(!model_text_object(span_of("```"), &reader));
}
