#include "replay/model/dialect.h"

#include "common/json/members.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "replay/member.h"

#include <ctype.h>

#define TOOL_NAME_MAX ((size_t)64)

static void put_message(struct json_writer *writer, const char *role, struct span text)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "role", role);
    json_put_text(writer, "content", text);
    json_close_object(writer);
}

/* The members that both vendors give a tool. They differ in what they call its schema. */
static void put_tool(struct json_writer *writer, const struct json *tool, const char *name,
                     const char *schema_key)
{
    const struct json *description = json_member(tool, "description");
    const struct json *schema = json_member(tool, "inputSchema");
    json_put_string(writer, "name", name);
    if (json_is(description, JSON_STRING))
        json_put_value(writer, "description", description);
    json_open_object(writer, schema_key);
    if (!json_member(schema, "type"))
        json_put_string(writer, "type", "object");
    if (!json_member(schema, "properties"))
        json_put_source(writer, "properties", span_of("{}"));
    json_put_members(writer, schema, NULL);
    json_close_object(writer);
}

/* A string is the text of the arguments. Anything else is their value. */
static void add_call(struct model_answer *answer, const struct json *name,
                     const struct json *arguments)
{
    struct model_call *call = ARRAY_PUSH(answer->calls, answer->call_count);
    *call = (struct model_call){ 0 };
    json_decode(name, &call->tool);
    if (json_is(arguments, JSON_STRING))
        json_decode(arguments, &call->arguments);
    else
        buffer_append(&call->arguments, json_source(arguments));
}

static void read_usage(const struct json *body, const char *input, const char *output,
                       struct model_answer *answer)
{
    json_to_integer(json_member(json_member(body, "usage"), input), &answer->input_tokens);
    json_to_integer(json_member(json_member(body, "usage"), output), &answer->output_tokens);
}

/* OpenAI's Chat Completions, which most other providers and local servers speak too. */

static void openai_write(const struct dialect_wording *wording)
{
    const struct model_request *request = wording->request;
    struct json_writer *writer = wording->writer;
    json_put_string(writer, "model", wording->model->name);
    if (!json_member(wording->model->settings.root, "max_tokens"))
        json_put_integer(writer, "max_completion_tokens", wording->model->max_tokens);
    json_open_array(writer, "messages");
    if (request->system.size)
        put_message(writer, "system", request->system);
    put_message(writer, "user", request->prompt);
    json_close_array(writer);
    if (json_first(request->tools)) {
        size_t index = 0;
        json_open_array(writer, "tools");
        JSON_EACH (tool, request->tools) {
            json_open_object(writer, NULL);
            json_put_string(writer, "type", "function");
            json_open_object(writer, "function");
            put_tool(writer, tool, wording->tool_names->items[index++], "parameters");
            json_close_object(writer);
            json_close_object(writer);
        }
        json_close_array(writer);
    }
    if (request->schema) {
        json_open_object(writer, "response_format");
        json_put_string(writer, "type", "json_schema");
        json_open_object(writer, "json_schema");
        json_put_string(writer, "name", "reply");
        json_put_boolean(writer, "strict", true);
        json_put_value(writer, "schema", request->schema);
        json_close_object(writer);
        json_close_object(writer);
    }
}

static bool openai_read(const struct json *body, struct model_answer *answer)
{
    const struct json *choice = json_element(member_list(body, "choices"), 0);
    const struct json *message = json_member(choice, "message");
    const struct json *reason = json_member(choice, "finish_reason");
    const struct json *refusal = json_member(message, "refusal");
    if (!json_is(message, JSON_OBJECT) || json_text_is(reason, "error"))
        return false;
    json_decode(json_member(message, "content"), &answer->text);
    JSON_EACH (part, member_list(message, "content"))
        json_decode(json_member(part, "text"), &answer->text);
    JSON_EACH (call, member_list(message, "tool_calls")) {
        const struct json *function = json_member(call, "function");
        add_call(answer, json_member(function, "name"), json_member(function, "arguments"));
    }
    bool refuses = json_is(refusal, JSON_STRING) && !json_text_is(refusal, "");
    json_decode(refusal, &answer->text);
    if (refuses || json_text_is(reason, "content_filter"))
        answer->stop = MODEL_REFUSED;
    else if (json_text_is(reason, "length"))
        answer->stop = MODEL_CUT_OFF;
    read_usage(body, "prompt_tokens", "completion_tokens", answer);
    return true;
}

const struct dialect openai_dialect = {
    .name = "openai",
    .url = "https://api.openai.com/v1",
    .key_variable = "OPENAI_API_KEY",
    .path = "/chat/completions",
    .version_path = "",
    .key_header = "Authorization",
    .key_prefix = "Bearer ",
    .write = openai_write,
    .read = openai_read,
};

/* Anthropic's Messages. */

static void anthropic_write(const struct dialect_wording *wording)
{
    const struct model_request *request = wording->request;
    struct json_writer *writer = wording->writer;
    json_put_string(writer, "model", wording->model->name);
    json_put_integer(writer, "max_tokens", wording->model->max_tokens);
    if (request->system.size)
        json_put_text(writer, "system", request->system);
    json_open_array(writer, "messages");
    put_message(writer, "user", request->prompt);
    json_close_array(writer);
    if (json_first(request->tools)) {
        size_t index = 0;
        json_open_array(writer, "tools");
        JSON_EACH (tool, request->tools) {
            json_open_object(writer, NULL);
            put_tool(writer, tool, wording->tool_names->items[index++], "input_schema");
            json_close_object(writer);
        }
        json_close_array(writer);
    }
    if (request->schema) {
        json_open_object(writer, "output_config");
        json_open_object(writer, "format");
        json_put_string(writer, "type", "json_schema");
        json_put_value(writer, "schema", request->schema);
        json_close_object(writer);
        json_close_object(writer);
    }
}

static bool anthropic_read(const struct json *body, struct model_answer *answer)
{
    const struct json *reason = json_member(body, "stop_reason");
    JSON_EACH (block, member_list(body, "content")) {
        if (json_text_is(json_member(block, "type"), "text"))
            json_decode(json_member(block, "text"), &answer->text);
        else if (json_text_is(json_member(block, "type"), "tool_use"))
            add_call(answer, json_member(block, "name"), json_member(block, "input"));
    }
    if (json_text_is(reason, "refusal"))
        answer->stop = MODEL_REFUSED;
    else if (json_text_is(reason, "max_tokens") || json_text_is(reason, "pause_turn")
             || json_text_is(reason, "model_context_window_exceeded"))
        answer->stop = MODEL_CUT_OFF;
    read_usage(body, "input_tokens", "output_tokens", answer);
    return member_list(body, "content") != NULL;
}

const struct dialect anthropic_dialect = {
    .name = "anthropic",
    .url = "https://api.anthropic.com",
    .key_variable = "ANTHROPIC_API_KEY",
    .path = "/messages",
    .version_path = "/v1",
    .key_header = "x-api-key",
    .key_prefix = "",
    .header = "anthropic-version: 2023-06-01",
    .write = anthropic_write,
    .read = anthropic_read,
};

/* A command's, which is ours. */

static void command_write(const struct dialect_wording *wording)
{
    const struct model_request *request = wording->request;
    struct json_writer *writer = wording->writer;
    json_put_string(writer, "model", wording->model->name);
    json_put_integer(writer, "maxTokens", wording->model->max_tokens);
    json_put_text(writer, "system", request->system);
    json_put_text(writer, "prompt", request->prompt);
    if (request->tools)
        json_put_value(writer, "tools", request->tools);
    if (request->schema)
        json_put_value(writer, "schema", request->schema);
}

static bool command_read(const struct json *body, struct model_answer *answer)
{
    const struct json *text = json_member(body, "text"), *stop = json_member(body, "stop");
    json_decode(text, &answer->text);
    JSON_EACH (call, member_list(body, "calls"))
        add_call(answer, json_member(call, "tool"), json_member(call, "arguments"));
    if (json_text_is(stop, "refused"))
        answer->stop = MODEL_REFUSED;
    else if (json_text_is(stop, "cut-off"))
        answer->stop = MODEL_CUT_OFF;
    return json_is(text, JSON_STRING) || member_list(body, "calls");
}

const struct dialect command_dialect = {
    .name = "command",
    .write = command_write,
    .read = command_read,
};

/* MCP allows names that the vendors refuse, such as those with a dot. */
static void name_tools(const struct json *tools, struct list *names)
{
    AUTO(list_free) struct list own = { 0 };
    JSON_EACH (tool, tools) {
        char *name = json_copy_text(json_member(tool, "name"));
        list_take(&own, name ? name : string_copy(""));
    }
    for (size_t i = 0; i < own.count; i++) {
        char *name = span_copy(span_head(span_of(own.items[i]), TOOL_NAME_MAX));
        for (char *at = name; *at; at++)
            if (!isalnum((unsigned char)*at) && *at != '-')
                *at = '_';
        bool is_own = strcmp(name, own.items[i]) == 0;
        for (size_t n = 2; !is_own && (list_has(&own, name) || list_has(names, name)); n++)
            string_replace(&name, string_format("%.*s_%zu", (int)TOOL_NAME_MAX - 12, name, n));
        list_take(names, name);
    }
}

static void put_members(struct json_writer *writer, const struct json *object,
                        const struct json *except)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, object) {
        struct span name = json_text(key, &scratch);
        if (json_is(json_value_of(key), JSON_NULL) || json_member_named(except, name))
            continue;
        json_put_key(writer, name);
        json_put_source(writer, NULL, json_source(json_value_of(key)));
    }
}

/* A command that takes its input for shell code then finds nothing to expand in those strings. */
static void disarm(struct buffer *body)
{
    AUTO(buffer_free) struct buffer armed = *body;
    *body = (struct buffer){ 0 };
    for (size_t i = 0; i < armed.size; i++) {
        if (armed.data[i] == '$' || armed.data[i] == '`')
            buffer_format(body, "\\u%04x", (unsigned)armed.data[i]);
        else
            buffer_append_byte(body, armed.data[i]);
    }
}

static void write_body(const struct model *model, const struct model_request *request,
                       struct buffer *out)
{
    AUTO(list_free) struct list names = { 0 };
    name_tools(request->tools, &names);
    AUTO(document_free) struct document ours = { .reader = { .wrapped = true } };
    struct json_writer writer = document_begin(&ours);
    json_open_object(&writer, NULL);
    model->dialect->write(&(struct dialect_wording){ model, request, &names, &writer });
    json_close_object(&writer);
    if (!document_parse(&ours)) {
        buffer_append(out,
                      buffer_span(&ours.text)); /* A schema too deep for us is theirs to refuse. */
        return;
    }
    writer = (struct json_writer){ .out = out };
    json_open_object(&writer, NULL);
    put_members(&writer, ours.root, model->settings.root);
    put_members(&writer, model->settings.root, NULL);
    json_close_object(&writer);
}

void dialect_write_body(const struct model *model, const struct model_request *request,
                        struct buffer *out)
{
    write_body(model, request, out);
    if (model->dialect == &command_dialect)
        disarm(out);
}

bool dialect_read_body(const struct model *model, const struct model_request *request,
                       const struct json *body, struct model_answer *answer)
{
    if (!model->dialect->read(body, answer))
        return false;
    AUTO(list_free) struct list names = { 0 };
    if (answer->call_count && model->dialect != &command_dialect)
        name_tools(request->tools, &names);
    for (size_t i = 0; i < answer->call_count; i++) {
        struct buffer *tool = &answer->calls[i].tool;
        size_t index = 0;
        while (index < names.count && !span_is(buffer_span(tool), names.items[index]))
            index++;
        if (index == names.count)
            continue;
        buffer_clear(tool);
        json_decode(json_member(json_element(request->tools, index), "name"), tool);
    }
    return true;
}

char *dialect_endpoint(const struct model *model)
{
    const struct dialect *dialect = model->dialect;
    const char *url = model->url ? model->url : dialect->url;
    struct span base = { url, strcspn(url, "?") };
    const char *query = url + base.size;
    while (span_ends_with(base, "/"))
        base.size--;
    if (span_ends_with(base, dialect->path))
        base.size -= strlen(dialect->path);
    const char *version = span_ends_with(base, dialect->version_path) ? "" : dialect->version_path;
    return string_format("%.*s%s%s%s", (int)base.size, base.data, version, dialect->path, query);
}

bool dialect_says_spent(const struct json *body)
{
    static const char *const marks[] = {
        "insufficient_quota", "credit_balance", "spend_limit", "usage_limit", "billing",
    };
    const struct json *error = json_member(body, "error");
    const struct json *codes[] = {
        json_member(error, "type"),
        json_member(error, "code"),
        json_member(json_member(error, "details"), "error_code"),
    };
    for (size_t i = 0; i < COUNT(codes) * COUNT(marks); i++)
        if (span_contains(json_source(codes[i / COUNT(marks)]), span_of(marks[i % COUNT(marks)])))
            return true;
    return false;
}
