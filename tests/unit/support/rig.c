#include "tests/unit/support/rig.h"

#include "common/memory.h"

int64_t rig_pauses[16];
size_t rig_pause_count;

static void note_pause(int64_t ms)
{
    rig_pauses[rig_pause_count++ % COUNT(rig_pauses)] = ms;
}

void rig_open(struct rig *rig, const char *word)
{
    ck_assert_msg(model_parse(&rig->model, word, &rig->err), "%s", rig->err.message);
    ck_assert_msg(model_client_open(&rig->client, &rig->model, &rig->err), "%s", rig->err.message);
    rig->client.pause = note_pause;
    rig->request.prompt = span_of("Hi");
}

void rig_free(struct rig *rig)
{
    model_client_close(&rig->client);
    if (rig->provider.url[0])
        provider_stop(&rig->provider);
    model_free(&rig->model);
    model_answer_free(&rig->answer);
    document_free(&rig->given);
}

bool rig_ask(struct rig *rig)
{
    return model_ask(&rig->client, &rig->request, &rig->answer, &rig->err);
}

void rig_offer_tools(struct rig *rig)
{
    buffer_append_string(
        &rig->given.text,
        "[{\"name\":\"a.b\",\"description\":\"Dotted\"},"
        "{\"name\":\"a_b\",\"inputSchema\":{\"type\":\"object\",\"properties\":{}}}]");
    rig->request.tools = document_parse(&rig->given);
}

void rig_run(struct rig *rig, const char *script, const char *more)
{
    AUTO_FREE char *word = string_format("{\"command\":[\"sh\",\"%s\"]%s}",
                                         test_file("model.sh", span_of(script)), more);
    rig_open(rig, word);
}
