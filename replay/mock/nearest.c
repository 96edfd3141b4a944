/* The error for a request that was never recorded, and the search for the one most like it. */
#include "common/io.h"
#include "common/json/members.h"
#include "common/text.h"
#include "replay/calls/request.h"
#include "replay/mock/mock.h"

#include <inttypes.h>

#define PARAMS_BRIEF ((size_t)400)

/* Only this many arguments are compared one by one, which keeps the work linear. */
#define ARGUMENTS_COMPARED 32

/* From 0 to 1: how much of the longer text is their common start and end. */
static double text_likeness(struct span a, struct span b)
{
    size_t longer = a.size > b.size ? a.size : b.size, common = 0;
    for (; a.size > 0 && b.size > 0 && a.data[0] == b.data[0]; common++) {
        a = span_skip(a, 1);
        b = span_skip(b, 1);
    }
    for (; a.size > 0 && b.size > 0 && a.data[a.size - 1] == b.data[b.size - 1]; common++) {
        a.size--;
        b.size--;
    }
    return longer == 0 ? 1 : (double)common / (double)longer;
}

static double value_likeness(const struct json *a, const struct json *b)
{
    if (!json_is(a, JSON_OBJECT) || !json_is(b, JSON_OBJECT))
        return json_same(a, b) ? 1 : text_likeness(json_source(a), json_source(b));

    AUTO(buffer_free) struct buffer scratch = { 0 };
    double total = 1;
    size_t compared = 0;
    JSON_EACH (key, a) {
        if (compared++ == ARGUMENTS_COMPARED)
            break;
        const struct json *other = json_member_named(b, json_text(key, &scratch));
        total += other ? 1 + value_likeness(json_value_of(key), other) : 0;
    }
    return total / (double)(1 + json_count(a) + json_count(b));
}

/* The method counts before the tool, prompt or resource, and that before the arguments. */
static double likeness(const struct message *request, const struct json *recorded)
{
    const struct json *params = json_member(recorded, "params");
    const struct json *subject = request_subject(request->params);
    double arguments = subject ? value_likeness(json_member(request->params, "arguments"),
                                                json_member(params, "arguments"))
                               : value_likeness(request->params, params);
    return 1e6 * value_likeness(request->method, json_member(recorded, "method"))
        + 1e3 * value_likeness(subject, request_subject(params)) + arguments;
}

static const struct script_scene *find_nearest(struct mock *mock, const struct message *request)
{
    const struct script_scene *nearest = NULL;
    double best = -1;
    for (size_t i = 0; i < mock->script->scene_count; i++) {
        const struct script_scene *scene = &mock->script->scenes[i];
        double score = likeness(request, script_load(mock->script, scene->request, &mock->quoted));
        if (score > best) {
            best = score;
            nearest = scene;
        }
    }
    return nearest;
}

static void put_params(struct json_writer *writer, const char *key, const struct json *params)
{
    json_open_object(writer, key);
    JSON_EACH (name, json_is(params, JSON_OBJECT) ? params : NULL) {
        if (request_key_is_incidental(name))
            continue;
        json_put_member(writer, name);
    }
    json_close_object(writer);
}

static void describe(struct buffer *out, const struct json *request)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    text_append_brief(out, json_text(json_member(request, "method"), &scratch), PARAMS_BRIEF);
    buffer_append_byte(out, ' ');
    scratch.size = 0;
    put_params(&(struct json_writer){ .out = &scratch }, NULL, json_member(request, "params"));
    text_append_brief(out, buffer_span(&scratch), PARAMS_BRIEF);
}

static void name_nearest(struct buffer *text, struct json_writer *data,
                         const struct script_scene *scene, const struct json *request)
{
    buffer_append_string(text, " The nearest is ");
    describe(text, request);
    buffer_format(text, " (seq %" PRId64 ")%s%s.", scene->seq,
                  scene->request.masked ? ", which is partly masked" : "",
                  scene->answer.size == 0 ? ", which got no answer" : "");

    json_open_object(data, "nearest");
    json_put_integer(data, "seq", scene->seq);
    json_put_value(data, "method", json_member(request, "method"));
    put_params(data, "params", json_member(request, "params"));
    json_close_object(data);
}

void mock_refuse_unrecorded(struct mock *mock, const struct server_request *request)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_append_string(&text, "bellglass mock: the trace has no answer to ");
    describe(&text, request->message.root);
    buffer_append_byte(&text, '.');

    AUTO(buffer_free) struct buffer data = { 0 };
    struct json_writer writer = { .out = &data };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "reason", "not-recorded");
    const struct script_scene *scene = find_nearest(mock, &request->message);
    const struct json *nearest =
        scene ? script_load(mock->script, scene->request, &mock->quoted) : NULL;
    if (scene)
        name_nearest(&text, &writer, scene, nearest);
    json_close_object(&writer);

    bool has_method = json_same(json_member(nearest, "method"), request->message.method);
    server_fail(request, has_method ? RPC_INVALID_PARAMS : RPC_METHOD_NOT_FOUND, buffer_span(&text),
                buffer_span(&data));

    /* Many clients keep an error to themselves, but show a server's stderr. */
    buffer_append_byte(&text, '\n');
    io_write_all(STDERR_FILENO, text.data, text.size);
}
