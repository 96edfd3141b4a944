/*
 * Who the mock says it is. A trace may lack the introduction: a 2026 client may skip it, or get it
 * from another run of the server. The requests that were answered then show what the server can do.
 */
#include "replay/mock/mock.h"

static const struct {
    const char *capability;
    const char *methods;
} subjects[] = {
    { "tools", "tools/*" },
    { "prompts", "prompts/*" },
    { "resources", "resources/*" },
    { "completions", "completion/*" },
};

static void fill(struct buffer *part, const struct json *value, enum json_type type)
{
    if (part->size == 0 && json_is(value, type))
        buffer_append(part, json_source(value));
}

static void infer_capabilities(struct mock *mock, const bool *seen)
{
    struct json_writer writer = { .out = &mock->capabilities };
    json_open_object(&writer, NULL);
    for (size_t i = 0; i < COUNT(subjects); i++)
        if (seen[i])
            json_put_source(&writer, subjects[i].capability, span_of("{}"));
    json_close_object(&writer);
}

void mock_find_identity(struct mock *mock)
{
    const struct script *script = mock->script;
    AUTO(buffer_free) struct buffer method = { 0 };
    bool seen[COUNT(subjects)] = { 0 };
    for (size_t i = 0; i < script->scene_count && mock->capabilities.size == 0; i++) {
        const struct script_scene *scene = &script->scenes[i];
        method.size = 0;
        json_decode(json_member(script_load(script, scene->request, &mock->quoted), "method"),
                    &method);
        struct span name = buffer_span(&method);
        for (size_t j = 0; j < COUNT(subjects); j++)
            seen[j] |= span_matches(name, subjects[j].methods);

        bool introduces = span_is(name, script->modern ? "server/discover" : "initialize");
        if (!introduces && (!script->modern || mock->info.size > 0))
            continue;
        const struct json *result =
            json_member(script_load(script, scene->answer, &mock->quoted), "result");
        fill(&mock->info, json_member(json_member(result, "_meta"), META_SERVER_INFO), JSON_OBJECT);
        if (introduces) {
            fill(&mock->info, json_member(result, "serverInfo"), JSON_OBJECT);
            fill(&mock->capabilities, json_member(result, "capabilities"), JSON_OBJECT);
            fill(&mock->instructions, json_member(result, "instructions"), JSON_STRING);
        }
    }
    if (mock->capabilities.size == 0)
        infer_capabilities(mock, seen);
    if (mock->info.size == 0)
        buffer_append_string(&mock->info,
                             "{\"name\":\"bellglass-mock\",\"version\":\"" BELLGLASS_VERSION "\"}");
}
