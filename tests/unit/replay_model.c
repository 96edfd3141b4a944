/* Asking a provider: its dialects, its errors, and the bounds on calls. */
#include "common/memory.h"
#include "tests/unit/support/rig.h"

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

static void rig_start(struct rig *rig, const char *api, const char *more, const char *const *script)
{
    setenv("TEST_KEY", RIG_KEY "\n", 1);
    provider_start(&rig->provider, script);
    AUTO_FREE char *word = string_format(
        "{\"api\":\"%s\",\"model\":\"m\",\"url\":\"%s\",\"keyVariable\":\"TEST_KEY\"%s}", api,
        rig->provider.url, more);
    rig_open(rig, word);
}

TEST(openai_tool_calls_come_back_as_given)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", ",\"settings\":{\"temperature\":0,\"max_tokens\":7}",
              SCRIPT(OPENAI("\"content\":null,\"tool_calls\":["
                            "{\"function\":{\"name\":\"a_b_2\",\"arguments\":\"{\\\"x\\\": \"}},"
                            "{\"function\":{\"name\":\"made_up\",\"arguments\":{\"y\":1}}}]",
                            "tool_calls")));
    rig_offer_tools(&rig);
    rig.request.system = span_of("Be brief");
    ck_assert(rig_ask(&rig));
    const char *sent = rig.provider.requests.items[0];
    assert_contains(sent, "POST /v1/chat/completions ");
    assert_contains(sent, "\r\nAuthorization: Bearer " RIG_KEY "\r\n");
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
    rig_offer_tools(&rig);
    ck_assert(rig_ask(&rig));
    const char *sent = rig.provider.requests.items[0];
    assert_contains(sent, "POST /v1/messages ");
    assert_contains(sent, "\r\nx-api-key: " RIG_KEY "\r\n");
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
        rig_ask(&rig);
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
        ck_assert_msg(rig_ask(&rig) && rig.answer.stop == rows[i].stop, "%s", rows[i].reply);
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
        ck_assert(!rig_ask(&rig));
        ck_assert(!rig_ask(&rig));
        ck_assert_msg(rig.client.calls == rows[i].calls, "%s", rows[i].reply);
        ck_assert(rig.err.kind == ERROR_HOST && rig.err.recovery[0]);
    }
}

TEST(retries_wait_as_asked_or_else_back_off)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", "", SCRIPT("429\r\nRetry-After: 7\n\n", "500\n\n", "500\n\n", HELLO));
    ck_assert(rig_ask(&rig));
    assert_span_is(buffer_span(&rig.answer.text), "hello");
    ck_assert(rig_pause_count == 3 && rig_pauses[0] == 7000 && rig_pauses[1] >= 1000
              && rig_pauses[2] >= 2000);
}

TEST(provider_that_stays_down_is_left_alone)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", ",\"timeoutMs\":5", NULL);
    for (size_t i = 0; i < 20; i++)
        ck_assert(!rig_ask(&rig));
    ck_assert_int_eq(rig.client.calls, 5);
    assert_contains(rig.err.recovery, "timeoutMs");
}

TEST(key_that_the_provider_repeats_is_hidden)
{
    AUTO(rig_free) struct rig rig = { 0 };
    rig_start(&rig, "openai", "",
              SCRIPT("400\n\n{\"error\":{\"message\":\"\\u001b bad " RIG_KEY "\"}}",
                     OPENAI("\"content\":\"" RIG_KEY "\"", "stop"),
                     "401\n\n{\"error\":{\"message\":\"dummy-k...6789\"}}"));
    ck_assert(!rig_ask(&rig));
    ck_assert_str_eq(rig.err.message,
                     "the provider answered HTTP 400: \\x1b bad ********************");
    ck_assert(rig_ask(&rig));
    assert_span_is(buffer_span(&rig.answer.text), "********************");
    ck_assert(!rig_ask(&rig));
    ck_assert_str_eq(rig.err.message, "the provider answered HTTP 401");
}

TEST(vendors_key_goes_to_no_other_url_unasked)
{
    AUTO(rig_free) struct rig rig = { 0 };
    setenv("OPENAI_API_KEY", RIG_KEY, 1);
    provider_start(&rig.provider, SCRIPT(HELLO));
    AUTO_FREE char *word = string_format("openai:m@%s", rig.provider.url);
    rig_open(&rig, word);
    ck_assert(rig_ask(&rig));
    ck_assert_ptr_null(strstr(rig.provider.requests.items[0], RIG_KEY));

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
