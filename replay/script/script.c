#include "replay/script/script.h"

#include "common/json/number.h"
#include "common/mcp/message.h"
#include "common/memory.h"
#include "replay/calls/embedded.h"
#include "replay/calls/request.h"
#include "replay/calls/rounds.h"
#include "replay/order.h"

/* How many of the latest requests a notification or a question may belong to. */
#define REACH ((size_t)256)

#define QUESTIONS_MAX 64

/* What a spool may hold in memory, where it has no file. */
#define UNSPOOLED_BYTES_MAX (64 * MIB)

/* A request of the server's that the client has yet to answer. */
struct question {
    int64_t seq;
    int64_t scene_seq;
    struct quote said;
    bool is_for_roots;
};

struct reading {
    struct script *script;
    const struct trace_record *record;
    struct rounds rounds;
    struct embedded message;
    struct quoted quoted;
    struct question questions[QUESTIONS_MAX]; /* A ring. */
    size_t question_count;
    int64_t handshake_seq;
};

const struct json *quote_load(const struct spool *spool, struct quote quote, struct quoted *into)
{
    if (quote.size == 0)
        return NULL;
    buffer_clear(&into->bytes);
    spool_read(spool, quote.offset, quote.size, &into->bytes);

    /* In JSON these can only be white space, and on the wire they would end the message. */
    for (size_t i = 0; i < into->bytes.size; i++)
        if (into->bytes.data[i] == '\n' || into->bytes.data[i] == '\r')
            into->bytes.data[i] = ' ';
    into->reader.wrapped = true;
    return json_parse(&into->reader, buffer_span(&into->bytes));
}

void quoted_free(struct quoted *quoted)
{
    buffer_free(&quoted->bytes);
    json_reader_free(&quoted->reader);
}

static struct quote keep(struct reading *reading, const struct json *value)
{
    struct quote quote = { spool_size(&reading->script->spool), value ? value->size : 0,
                           json_first(json_member(reading->record->fields, "masked")) != NULL };
    spool_append(&reading->script->spool, json_source(value));
    return quote;
}

static int compare_seq(const void *seq, const void *scene)
{
    int64_t a = *(const int64_t *)seq, b = ((const struct script_scene *)scene)->seq;
    return ORDER(a, b);
}

struct script_scene *script_scene(const struct script *script, int64_t seq)
{
    if (script->scene_count == 0)
        return NULL;
    return bsearch(&seq, script->scenes, script->scene_count, sizeof(struct script_scene),
                   compare_seq);
}

/* 0 where the holder has none. */
static uint64_t progress_token_in(const struct json *holder)
{
    const struct json *token = json_member(holder, "progressToken");
    if (!token)
        return 0;
    uint64_t hash;
    struct digest digest = request_digest(token, NULL);
    memcpy(&hash, digest.bytes, sizeof(hash));
    return hash | 1;
}

/* Only progress says which request it belongs to. The rest goes to the latest that is open. */
static struct script_scene *scene_in_progress(const struct script *script, uint64_t token)
{
    for (size_t back = 1; back <= size_min(REACH, script->scene_count); back++) {
        struct script_scene *scene = &script->scenes[script->scene_count - back];
        if (scene->open && (token ? scene->progress_token == token : scene->names_subject))
            return scene;
    }
    return NULL;
}

static void add_cue(struct script *script, struct script_scene *scene, struct quote said,
                    struct quote response)
{
    *ARRAY_PUSH(script->cues, script->cue_count) =
        (struct cue){ said, response, (uint32_t)(scene - script->scenes), 0 };
    uint32_t *link = scene->last_cue ? &script->cues[scene->last_cue - 1].next : &scene->first_cue;
    *link = scene->last_cue = (uint32_t)script->cue_count;
}

static void open_scene(struct reading *reading, const struct json *request)
{
    struct script *script = reading->script;
    const struct json *method = json_member(request, "method");
    const struct json *params = json_member(request, "params");
    const struct json *meta = json_member(params, "_meta");
    *ARRAY_PUSH(script->scenes, script->scene_count) = (struct script_scene){
        .seq = reading->record->seq,
        .digest = request_digest(method, params),
        .progress_token = progress_token_in(meta),
        .request = keep(reading, request),
        .open = true,
        .names_subject = request_subject(params) != NULL,
    };

    if (json_text_is(method, "initialize")) {
        reading->handshake_seq = reading->record->seq;
        script->client_capabilities = keep(reading, json_member(params, "capabilities"));
    } else if (script->client_capabilities.size == 0) {
        script->client_capabilities = keep(reading, json_member(meta, META_CLIENT_CAPABILITIES));
    }
}

static void note_roots(struct script *script, struct quote response)
{
    if (script->roots.size == 0)
        script->roots = response;
}

static void take_inputs(struct reading *reading, struct script_scene *scene,
                        const struct json *retry)
{
    struct script *script = reading->script;
    const struct json *responses = json_member(json_member(retry, "params"), "inputResponses");
    const struct json *asked = script_load(script, scene->asked, &reading->quoted);
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t taken = 0;
    JSON_EACH (key, json_is(asked, JSON_OBJECT) ? asked : NULL) {
        if (taken++ == QUESTIONS_MAX)
            break;
        const struct json *question = json_value_of(key);
        struct quote response =
            keep(reading, json_member_named(responses, json_text(key, &scratch)));
        if (response.size > 0)
            add_cue(script, scene, keep(reading, question), response);
        if (json_text_is(json_member(question, "method"), "roots/list"))
            note_roots(script, response);
    }
    scene->asked.size = 0;
}

static void end_scene(struct reading *reading, struct script_scene *scene,
                      const struct json *answer)
{
    if (!scene || !scene->open)
        return;
    scene->open = false;
    scene->answer = keep(reading, answer);
    if (scene->seq == reading->handshake_seq && json_member(answer, "result"))
        reading->script->modern = false;
}

static void take_turn(struct reading *reading, struct turn turn, const struct json *message)
{
    struct script_scene *scene = script_scene(reading->script, turn.origin);
    if (!scene)
        return;
    if (turn.kind == TURN_PAUSES || turn.kind == TURN_ASKS)
        scene->asked = keep(reading, json_member(turn.holder, "inputRequests"));
    else if (turn.kind == TURN_RESUMES)
        take_inputs(reading, scene, message);
    else if (turn.kind == TURN_TASK)
        scene->task = keep(reading, message);
    else if (turn.kind == TURN_ENDS)
        end_scene(reading, scene, turn.holder);
}

static void take_server_call(struct reading *reading, const struct json *message)
{
    const struct json *method = json_member(message, "method");
    bool is_progress = json_text_is(method, "notifications/progress");
    struct script_scene *scene = scene_in_progress(
        reading->script, is_progress ? progress_token_in(json_member(message, "params")) : 0);
    if (json_member(message, "id"))
        reading->questions[reading->question_count++ % QUESTIONS_MAX] =
            (struct question){ reading->record->seq, scene ? scene->seq : -1,
                               keep(reading, message), json_text_is(method, "roots/list") };
    else if (scene)
        add_cue(reading->script, scene, keep(reading, message), (struct quote){ 0 });
}

static void take_response(struct reading *reading, int64_t seq, const struct json *result)
{
    for (size_t i = 0; result && i < size_min(reading->question_count, QUESTIONS_MAX); i++) {
        const struct question *question = &reading->questions[i];
        if (question->seq != seq)
            continue;
        struct quote response = keep(reading, result);
        struct script_scene *scene = script_scene(reading->script, question->scene_seq);
        if (scene && scene->open)
            add_cue(reading->script, scene, question->said, response);
        if (question->is_for_roots)
            note_roots(reading->script, response);
    }
}

static void take_message(struct reading *reading)
{
    const struct json *fields = reading->record->fields;
    bool from_client = json_text_is(json_member(fields, "from"), "client");
    bool to_client = !from_client && json_text_is(json_member(fields, "to"), "client");
    if (!from_client && !(to_client && embedded_passed(fields)))
        return;
    bool is_rewritten = to_client && json_text_is(json_member(fields, "action"), "rewritten");
    const struct json *message =
        embedded_read(&reading->message, fields, is_rewritten ? "sent" : "msg");
    struct turn turn = rounds_follow(&reading->rounds, reading->record, message);

    bool has_method = json_is(json_member(message, "method"), JSON_STRING);
    int64_t request = -1;
    json_to_integer(json_member(fields, "request"), &request);
    if (turn.kind != TURN_NONE)
        take_turn(reading, turn, message);
    if (from_client && has_method && json_member(message, "id") && turn.kind != TURN_RESUMES)
        open_scene(reading, message);
    else if (from_client && !has_method && embedded_passed(fields))
        take_response(reading, request, json_member(message, "result"));
    else if (to_client && has_method && turn.kind == TURN_NONE)
        take_server_call(reading, message);
    else if (to_client && !has_method && (turn.kind == TURN_NONE || turn.origin != request))
        end_scene(reading, script_scene(reading->script, request), message); /* A poll of a task. */
}

static bool refuse_size(const char *path, struct error *err)
{
    error_store(err, ERROR_INVALID,
                "%s has more than %zu requests, %zu notifications or 4 GiB of messages", path,
                SCRIPT_SCENES_MAX, SCRIPT_CUES_MAX);
    return error_advise(err, "Record a shorter run to play.");
}

bool script_check_size(const struct spool *spool, size_t requests, const char *path,
                       struct error *err)
{
    if (spool->unwritable && spool->tail.size > UNSPOOLED_BYTES_MAX) {
        error_store(err, ERROR_HOST, "there is no room for the messages of %s", path);
        return error_advise(err, "Set TMPDIR to a folder with free space.");
    }
    return (requests <= SCRIPT_SCENES_MAX && spool_size(spool) <= SCRIPT_BYTES_MAX)
        || refuse_size(path, err);
}

static void reading_free(struct reading *reading)
{
    rounds_free(&reading->rounds);
    embedded_free(&reading->message);
    quoted_free(&reading->quoted);
}

bool script_read(struct script *script, const char *path, struct error *err)
{
    *script = (struct script){ .modern = true };
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    if (!trace_reader_open(&reader, path, err))
        return false;
    struct trace_record record;
    AUTO(reading_free) struct reading reading = { .script = script, .record = &record };
    while (trace_read(&reader, &record, err)) {
        if (record.seq == 0)
            script->header = keep(&reading, record.fields);
        else if (json_text_is(record.type, "message"))
            take_message(&reading);
        if (script->cue_count > SCRIPT_CUES_MAX)
            return refuse_size(path, err);
        if (!script_check_size(&script->spool, script->scene_count, path, err))
            return false;
    }
    script->whole = reader.state == TRACE_WHOLE;
    return reader.state != TRACE_INVALID;
}

void script_free(struct script *script)
{
    free(script->scenes);
    free(script->cues);
    spool_clear(&script->spool);
    *script = (struct script){ 0 };
}
