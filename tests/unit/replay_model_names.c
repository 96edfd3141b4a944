/* The ways to name a model. */
#include "replay/model/dialect.h"
#include "tests/unit/support/rig.h"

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
