/*
 * A small MCP server that grades an answer by the rules in a text file. It speaks over stdio, to
 * clients that shake hands with `initialize` and to those of 2026, which do not.
 */
#include "common/clock.h"
#include "common/io.h"
#include "common/json/number.h"
#include "common/mcp/lines.h"
#include "common/memory.h"

#include <stdio.h>
#include <time.h>

#define DELAY_MS_MAX 10000

struct grader {
    const char *rules_path;
    struct buffer rules;
    struct json_writer reply;
};

struct tool {
    const char *name;
    const char *description;
    const char *schema;
    bool (*run)(struct span rules, const struct json *arguments, struct json_writer *body,
                struct error *err);
};

/* The first has no handshake. */
static const char *const versions[] = { "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                        "2024-11-05" };

/* The text after `label` on the line that starts with it. */
static struct span rule(struct span rules, const char *label)
{
    for (struct span line; span_split(&rules, '\n', &line);) {
        line.size -= span_ends_with(line, "\r");
        if (span_starts_with(line, label))
            return span_skip(line, strlen(label));
    }
    return span_of("");
}

static bool read_number(struct span text, double *number)
{
    AUTO_FREE char *copy = span_copy(text);
    char *end;
    *number = strtod(copy, &end);
    return text.size > 0 && end == copy + text.size;
}

static bool is_near(struct span rules, struct span answer)
{
    double given, value, tolerance;
    return read_number(answer, &given) && read_number(rule(rules, "value: "), &value)
        && read_number(rule(rules, "tolerance: "), &tolerance) && given >= value - tolerance
        && given <= value + tolerance;
}

static bool delay(const struct json *wanted, struct error *err)
{
    int64_t ms = 0;
    if (wanted && (!json_to_integer(wanted, &ms) || ms < 0 || ms > DELAY_MS_MAX))
        return error_set(err, ERROR_USAGE, "delay_ms must be from 0 to %d", DELAY_MS_MAX);
    if (ms > 0)
        nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * NS_PER_MS }, NULL);
    return true;
}

static bool grade_answer(struct span rules, const struct json *arguments, struct json_writer *body,
                         struct error *err)
{
    const struct json *given = json_member(arguments, "answer");
    if (!json_is(given, JSON_STRING))
        return error_set(err, ERROR_USAGE, "answer must be a string");
    struct span mode = rule(rules, "mode: ");
    bool strict = span_is(mode, "strict");
    if (!strict && !span_is(mode, "lenient"))
        return error_set(err, ERROR_DEFECTS, "the rules need `mode: strict` or `mode: lenient`");
    if (!delay(json_member(arguments, "delay_ms"), err))
        return false;

    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span answer = json_text(given, &scratch);
    bool accepted = strict ? span_equals(answer, rule(rules, "answer: ")) : is_near(rules, answer);
    json_put_string(body, "verdict", accepted ? "accepted" : "rejected");
    json_put_text(body, "mode", mode);
    return true;
}

static bool describe_policy(struct span rules, const struct json *arguments,
                            struct json_writer *body, struct error *err)
{
    (void)arguments, (void)err;
    json_put_text(body, "mode", rule(rules, "mode: "));
    return true;
}

static const struct tool tools[] = {
    { "grade_answer", "Grade an answer. delay_ms makes the grader wait first.",
      "{\"type\":\"object\",\"required\":[\"answer\"],\"properties\":{"
      "\"answer\":{\"type\":\"string\"},"
      "\"delay_ms\":{\"type\":\"integer\",\"minimum\":0,\"maximum\":10000}}}",
      grade_answer },
    { "describe_policy", "Say how answers are graded.", "{\"type\":\"object\",\"properties\":{}}",
      describe_policy },
};

static void open_result(struct json_writer *reply)
{
    json_open_object(reply, "result");
    json_put_string(reply, "resultType", "complete");
}

static void put_error(struct json_writer *reply, enum rpc_code code, const char *message)
{
    json_open_object(reply, "error");
    json_put_integer(reply, "code", code);
    json_put_string(reply, "message", message);
    json_close_object(reply);
}

static void put_identity(struct json_writer *reply, const char *key)
{
    json_open_object(reply, key);
    json_put_string(reply, "name", "grader");
    json_put_string(reply, "version", BELLGLASS_VERSION);
    json_close_object(reply);
}

static void put_cache_terms(struct json_writer *reply)
{
    json_put_integer(reply, "ttlMs", 0);
    json_put_string(reply, "cacheScope", "private");
}

static void answer_initialize(struct grader *grader, const struct json *params)
{
    const char *version = versions[1];
    for (size_t i = 1; i < COUNT(versions); i++)
        if (json_text_is(json_member(params, "protocolVersion"), versions[i]))
            version = versions[i];
    open_result(&grader->reply);
    json_put_string(&grader->reply, "protocolVersion", version);
    json_put_source(&grader->reply, "capabilities", span_of("{\"tools\":{}}"));
    put_identity(&grader->reply, "serverInfo");
    json_close_object(&grader->reply);
}

static void answer_discover(struct grader *grader, const struct json *params)
{
    (void)params;
    struct json_writer *reply = &grader->reply;
    open_result(reply);
    json_open_array(reply, "supportedVersions");
    for (size_t i = 0; i < COUNT(versions); i++)
        json_put_string(reply, NULL, versions[i]);
    json_close_array(reply);
    json_put_source(reply, "capabilities", span_of("{\"tools\":{}}"));
    put_cache_terms(reply);
    json_open_object(reply, "_meta");
    put_identity(reply, META_SERVER_INFO);
    json_close_object(reply);
    json_close_object(reply);
}

static void answer_ping(struct grader *grader, const struct json *params)
{
    (void)params;
    json_put_source(&grader->reply, "result", span_of("{}"));
}

static void answer_list(struct grader *grader, const struct json *params)
{
    (void)params;
    struct json_writer *reply = &grader->reply;
    open_result(reply);
    json_open_array(reply, "tools");
    for (size_t i = 0; i < COUNT(tools); i++) {
        json_open_object(reply, NULL);
        json_put_string(reply, "name", tools[i].name);
        json_put_string(reply, "description", tools[i].description);
        json_put_source(reply, "inputSchema", span_of(tools[i].schema));
        json_put_source(reply, "annotations", span_of("{\"readOnlyHint\":true}"));
        json_close_object(reply);
    }
    json_close_array(reply);
    put_cache_terms(reply);
    json_close_object(reply);
}

/* Writes the tool's answer as one object, whether or not it succeeds. */
static bool run_tool(struct grader *grader, const struct tool *tool, const struct json *arguments,
                     struct buffer *out)
{
    struct json_writer body = { .out = out };
    struct error err;
    json_open_object(&body, NULL);
    buffer_clear(&grader->rules);
    bool ok = io_read_file(grader->rules_path, MIB, &grader->rules, &err)
        && tool->run(buffer_span(&grader->rules), arguments, &body, &err);
    if (!ok)
        json_put_string(&body, "error", err.message);
    json_put_boolean(&body, "ok", ok);
    json_close_object(&body);
    return ok;
}

static void answer_call(struct grader *grader, const struct json *params)
{
    struct json_writer *reply = &grader->reply;
    size_t i = 0;
    while (i < COUNT(tools) && !json_text_is(json_member(params, "name"), tools[i].name))
        i++;
    if (i == COUNT(tools)) {
        put_error(reply, RPC_INVALID_PARAMS, "Unknown tool");
        return;
    }

    AUTO(buffer_free) struct buffer body = { 0 };
    bool ok = run_tool(grader, &tools[i], json_member(params, "arguments"), &body);
    open_result(reply);
    json_open_array(reply, "content");
    json_open_object(reply, NULL);
    json_put_string(reply, "type", "text");
    json_put_text(reply, "text", buffer_span(&body));
    json_close_object(reply);
    json_close_array(reply);
    json_put_source(reply, "structuredContent", buffer_span(&body));
    json_put_boolean(reply, "isError", !ok);
    json_close_object(reply);
}

static void answer(struct grader *grader, const struct message *request)
{
    static const struct {
        const char *method;
        void (*answer)(struct grader *grader, const struct json *params);
    } methods[] = {
        { "initialize", answer_initialize },
        { "server/discover", answer_discover },
        { "ping", answer_ping },
        { "tools/list", answer_list },
        { "tools/call", answer_call },
    };

    message_open(&grader->reply);
    json_put_source(&grader->reply, "id", json_source(request->id));
    size_t i = 0;
    while (i < COUNT(methods) && !json_text_is(request->method, methods[i].method))
        i++;
    if (i < COUNT(methods))
        methods[i].answer(grader, request->params);
    else
        put_error(&grader->reply, RPC_METHOD_NOT_FOUND, "Method not found");
    json_close_object(&grader->reply);
    json_end_line(&grader->reply);
}

static bool serve(struct grader *grader)
{
    AUTO(lines_free) struct lines input = { .limit = 16 * MIB };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct buffer *out = grader->reply.out;
    while (!input.ended) {
        lines_fill(&input, STDIN_FILENO);
        for (struct line line; lines_next(&input, &line); buffer_clear(out)) {
            struct message message = message_read(&reader, line.bytes);
            if (message.kind == MESSAGE_REQUEST)
                answer(grader, &message);
            if (!io_write_all(STDOUT_FILENO, out->data, out->size))
                return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    static const char option[] = "--policy=";
    if (argc != 2 || !span_starts_with(span_of(argv[1]), option)) {
        fprintf(stderr, "Usage: grader %sFILE\n", option);
        return EXIT_FAILURE;
    }

    AUTO(buffer_free) struct buffer out = { 0 };
    struct grader grader = { .rules_path = argv[1] + strlen(option), .reply = { .out = &out } };
    bool served = serve(&grader);
    buffer_free(&grader.rules);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
