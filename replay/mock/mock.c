#include "replay/mock/mock.h"

#include "common/memory.h"
#include "common/text.h"

#include "replay/calls/request.h"
#include "replay/order.h"

#define RESPONSE_BRIEF ((size_t)400)

static int compare_takes(const void *left, const void *right)
{
    const struct script_scene *a = ((const struct take *)left)->scene;
    const struct script_scene *b = ((const struct take *)right)->scene;
    return memcmp(&a->digest, &b->digest, sizeof(a->digest)) ?: ORDER(a->seq, b->seq);
}

static int compare_with_take(const struct mock *mock, const struct digest *digest, size_t index)
{
    if (index >= mock->take_count)
        return -1;
    return memcmp(digest, &mock->takes[index].scene->digest, sizeof(*digest));
}

/* The request's next recorded answer. The last one serves again and again. */
static const struct script_scene *next_scene(struct mock *mock, const struct digest *digest)
{
    size_t first = 0;
    for (size_t end = mock->take_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_with_take(mock, digest, middle) > 0)
            first = middle + 1;
        else
            end = middle;
    }
    if (compare_with_take(mock, digest, first) != 0)
        return NULL;
    size_t current = first + mock->takes[first].played;
    mock->takes[first].played += compare_with_take(mock, digest, current + 1) == 0;
    return mock->takes[current].scene;
}

static void give(struct mock *mock, const struct server_request *request, struct quote quote)
{
    const struct json *answer = script_load(mock->script, quote, &mock->quoted);
    const struct json *result = json_member(answer, "result");
    if (json_is(result, JSON_OBJECT))
        server_reply(request, result);
    else
        server_fail_with(request, json_member(answer, "error"));
}

/* Goes on from a cue, up to the next question that the client can answer or else to the end. */
static void play(struct mock *mock, const struct server_request *request,
                 const struct script_scene *scene, uint32_t number)
{
    for (const struct cue *cue; (cue = script_cue(mock->script, number)); number = cue->next) {
        const struct json *said = script_load(mock->script, cue->said, &mock->quoted);
        const struct json *method = json_member(said, "method");
        if (cue->response.size == 0) {
            server_notify(request, method, json_member(said, "params"));
        } else if (server_may_ask(request, method)) {
            server_ask(request, method, json_member(said, "params"), number);
            return;
        }
    }
    give(mock, request, scene->answer);
}

/* What a user chose decides the answer, as arguments do. A model's words and roots may vary. */
static void resume(struct mock *mock, const struct server_request *request, const struct cue *cue)
{
    AUTO(quoted_free) struct quoted quoted = { 0 };
    const struct json *recorded = script_load(mock->script, cue->response, &quoted);
    const struct json *said = script_load(mock->script, cue->said, &mock->quoted);
    struct digest given = request_digest(NULL, request->response);
    struct digest wanted = request_digest(NULL, recorded);
    if (!json_text_is(json_member(said, "method"), "elicitation/create") || cue->response.masked
        || digest_equals(&given, &wanted)) {
        play(mock, request, &mock->script->scenes[cue->scene], cue->next);
        return;
    }
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_append_string(&text, "bellglass mock: the recorded user answered otherwise: ");
    text_append_brief(&text, json_source(recorded), RESPONSE_BRIEF);
    server_fail(request, RPC_INVALID_PARAMS, buffer_span(&text),
                span_of("{\"reason\":\"not-recorded\"}"));
}

static void handle(void *context, const struct server_request *request)
{
    struct mock *mock = context;
    struct digest digest = request_digest(request->message.method, request->message.params);
    const struct cue *cue = script_cue(mock->script, (uint64_t)request->state);
    if (cue && digest_equals(&digest, &mock->script->scenes[cue->scene].digest)) {
        resume(mock, request, cue);
        return;
    }

    /* Only a client that asks for a task gets one. Its polls are requests like any other. */
    const struct script_scene *scene = next_scene(mock, &digest);
    bool wants_task =
        !request->modern && !mock->script->modern && json_member(request->message.params, "task");
    if (scene && wants_task && scene->task.size > 0)
        give(mock, request, scene->task);
    else if (scene && scene->answer.size > 0)
        play(mock, request, scene, scene->first_cue);
    else
        mock_refuse_unrecorded(mock, request);
}

void mock_open(struct mock *mock, const struct script *script)
{
    *mock = (struct mock){ .script = script,
                           .takes = memory_new(script->scene_count, sizeof(struct take)) };
    for (size_t i = 0; i < script->scene_count; i++)
        if (script->scenes[i].answer.size > 0 || script->scenes[i].task.size > 0)
            mock->takes[mock->take_count++].scene = &script->scenes[i];
    qsort(mock->takes, mock->take_count, sizeof(struct take), compare_takes);

    mock_find_identity(mock);
    mock->server.info = buffer_span(&mock->info);
    mock->server.capabilities = buffer_span(&mock->capabilities);
    mock->server.instructions = buffer_span(&mock->instructions);
    mock->server.context = mock;
    mock->server.handle = handle;
}

void mock_free(struct mock *mock)
{
    server_free(&mock->server);
    free(mock->takes);
    buffer_free(&mock->info);
    buffer_free(&mock->capabilities);
    buffer_free(&mock->instructions);
    quoted_free(&mock->quoted);
}
