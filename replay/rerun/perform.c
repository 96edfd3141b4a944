#include "replay/rerun/perform.h"

#include "common/cli/command.h"
#include "replay/client/client.h"

struct performance {
    const struct script *script;
    uint32_t next_cue; /* Of the call in flight. */
    struct quoted quoted;
};

/* A question gets what the recorded client answered to the call's next one of that method. */
static const struct json *answer(void *context, const struct json *request)
{
    struct performance *performance = context;
    const struct script *script = performance->script;
    const struct json *method = json_member(request, "method");
    for (const struct cue *cue = script_cue(script, performance->next_cue); cue;
         cue = script_cue(script, cue->next)) {
        if (cue->response.size == 0
            || !json_same(
                json_member(script_load(script, cue->said, &performance->quoted), "method"),
                method))
            continue;
        /* A server may ask for roots at any time, ahead of the call's own questions. */
        if (!json_text_is(method, "roots/list"))
            performance->next_cue = cue->next;
        return script_load(script, cue->response, &performance->quoted);
    }
    if (!json_text_is(method, "roots/list") || script->roots.masked)
        return NULL;
    return script_load(script, script->roots, &performance->quoted);
}

/* A marker in place of a secret would make another call of it. */
static bool is_masked(const struct script *script, const struct script_scene *scene)
{
    for (const struct cue *cue = script_cue(script, scene->first_cue); cue;
         cue = script_cue(script, cue->next))
        if (cue->response.masked)
            return true;
    return scene->request.masked;
}

static int64_t send_call(struct client *client, struct performance *performance,
                         const struct recap_entry *call)
{
    const struct script_scene *scene = script_scene(performance->script, call->seq);
    if (call->outcome == OUTCOME_DENIED)
        return SENDING_DENIED;
    if (!scene)
        return SENDING_NO_ID;
    if (is_masked(performance->script, scene))
        return SENDING_MASKED;
    AUTO(quoted_free) struct quoted request = { 0 };
    int64_t id = client->last_id + 1;
    performance->next_cue = scene->first_cue;
    client_request(
        client, "tools/call",
        json_member(script_load(performance->script, scene->request, &request), "params"));
    return id;
}

bool perform_calls(const struct script *script, const struct recap *recorded,
                   const struct list *arguments, int64_t *sendings, struct error *err)
{
    AUTO(quoted_free) struct quoted offered = { 0 };
    struct performance performance = { .script = script };
    struct client client = {
        .arguments = arguments,
        .features = { script_load(script, script->client_capabilities, &offered), &performance,
                      answer },
        .prefers_legacy = !script->modern,
    };
    bool started = client_start(&client, err);
    for (size_t i = 0; started && i < recorded->count; i++)
        sendings[i] = send_call(&client, &performance, &recorded->calls[i]);
    quoted_free(&performance.quoted);
    if (client_finish(&client) != EXIT_OWN_FAILURE || !started)
        return started;
    error_store(err, ERROR_HOST, "`bellglass run` failed, so the new trace may not be whole");
    return error_advise(err, "The cause is on stderr.");
}
