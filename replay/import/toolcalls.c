/* A transcript's definitions, calls and results, as the MCP messages that they stand for. */
#include "common/json/reader.h"
#include "common/memory.h"
#include "replay/import/conversion.h"

/* A failure shows at the start of a result, and a result may be huge. */
#define FAILURE_SEARCHED (4 * KIB)

#define FIRST_MEMBER(object, ...) first_member(object, (const char *const[]){ __VA_ARGS__, NULL })

/* The first of them that is there and not null. */
static const struct json *first_member(const struct json *object, const char *const *names)
{
    for (; *names; names++)
        if (json_type_of(json_member(object, *names)) > JSON_NULL)
            return json_member(object, *names);
    return NULL;
}

static const struct json *take(struct conversion *conversion, const struct json *value)
{
    return remainder_take(&conversion->remainder, value);
}

/* Chat Completions wraps a tool and a call in a member that is named for their type. */
static const struct json *unwrap(const struct json *item)
{
    const struct json *inner = FIRST_MEMBER(item, "function", "custom");
    return json_is(inner, JSON_OBJECT) ? inner : item;
}

/* A transcript's own ids may repeat or be missing, so a request's id is its seq. */
static struct json_writer *begin_message(struct conversion *conversion, int64_t request)
{
    struct json_writer *writer = conversion_begin(conversion);
    json_put_string(writer, "from", request ? "server" : "client");
    json_put_string(writer, "to", request ? "client" : "server");
    json_put_string(writer, "action", "forwarded");
    if (request)
        json_put_integer(writer, "request", request);
    json_open_object(writer, "msg");
    json_put_string(writer, "jsonrpc", "2.0");
    json_put_integer(writer, "id", request ?: (int64_t)conversion->record_count + 1);
    return writer;
}

static void put_definition(struct conversion *conversion, const struct json *tool)
{
    static const char *const members[] = { "name", "title", "description", "annotations" };

    const struct json *inner = unwrap(tool);
    if (!json_is(json_member(inner, "name"), JSON_STRING))
        return;
    const struct json *schema = FIRST_MEMBER(inner, "parameters", "input_schema", "inputSchema");
    json_open_object(&conversion->writer, NULL);
    for (size_t i = 0; i < COUNT(members); i++)
        if (FIRST_MEMBER(inner, members[i]))
            json_put_value(&conversion->writer, members[i],
                           take(conversion, json_member(inner, members[i])));
    if (schema)
        json_put_value(&conversion->writer, "inputSchema", take(conversion, schema));
    json_close_object(&conversion->writer);
    if (json_text_is(json_member(tool, "type"), "function"))
        take(conversion, json_member(tool, "type"));
    conversion->has_definitions = true;
}

void toolcalls_define(struct conversion *conversion, const struct json *tools)
{
    if (!tools)
        return;
    struct json_writer *writer = begin_message(conversion, 0);
    json_put_string(writer, "method", "tools/list");
    json_close_object(writer);
    conversion_commit(conversion, "message");

    writer = begin_message(conversion, (int64_t)conversion->record_count);
    json_open_object(writer, "result");
    json_open_array(writer, "tools");
    JSON_EACH (tool, tools)
        put_definition(conversion, tool);
    json_close_array(writer);
    json_close_object(writer);
    json_close_object(writer);
    conversion_commit(conversion, "message");
}

/* Text that is no JSON object stays a string, exactly as the model wrote it. */
static void put_arguments(struct conversion *conversion, const struct json *call)
{
    struct json_writer *writer = &conversion->writer;
    const struct json *given = FIRST_MEMBER(call, "arguments", "args");
    const struct json *input = given ? NULL : FIRST_MEMBER(call, "input");
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct span text = json_text(given, &scratch);
    const struct json *parsed = json_parse(&reader, text);
    const struct json *value = take(conversion, given ?: input);

    if (json_is(input, JSON_STRING)) { /* A custom tool takes free text. */
        json_open_object(writer, "arguments");
        json_put_value(writer, "input", input);
        json_close_object(writer);
    } else if (!value || (json_is(value, JSON_STRING) && span_trim(text).size == 0)) {
        json_put_source(writer, "arguments", span_of("{}"));
    } else {
        value = json_is(parsed, JSON_OBJECT) ? parsed : value;
        conversion->counts[COUNT_UNPARSABLE] += !json_is(value, JSON_OBJECT);
        json_put_value(writer, "arguments", value);
    }
}

void toolcalls_call(struct conversion *conversion, const struct json *call)
{
    if (conversion->waiting_count == CONVERSION_WAITING_MAX) {
        conversion->problem = "more than 1024 of its calls wait for a result at once";
        return;
    }
    const struct json *inner = unwrap(call);
    const struct json *id = take(conversion, FIRST_MEMBER(call, "call_id", "id"));
    const struct json *name = FIRST_MEMBER(inner, "name", "function");
    struct json_writer *writer = begin_message(conversion, 0);
    json_put_string(writer, "method", "tools/call");
    json_open_object(writer, "params");
    if (json_is(name, JSON_STRING))
        json_put_value(writer, "name", take(conversion, name));
    put_arguments(conversion, inner);
    json_close_object(writer);
    json_close_object(writer);
    if (id)
        json_put_value(writer, "callId", id);
    conversion_commit(conversion, "message");
    take(conversion, json_member(call, "type"));

    conversion->counts[COUNT_CALLS]++;
    conversion->batch += !conversion->in_batch;
    conversion->in_batch = true;
    *ARRAY_PUSH(conversion->waiting, conversion->waiting_count) =
        (struct waiting_call){ id, name, (int64_t)conversion->record_count, conversion->batch };
}

/*
 * Where an id is used again, a result is for the latest calls, and for the first of those. Gives
 * the call's seq, or 0.
 */
static int64_t claim_call(struct conversion *conversion, const struct json *id,
                          const struct json *name)
{
    struct waiting_call *best = NULL;
    for (size_t i = 0; i < conversion->waiting_count; i++) {
        struct waiting_call *call = &conversion->waiting[i];
        bool fits = id && call->id ? json_same(id, call->id)
                                   : !name || (call->name && json_same(name, call->name));
        if (fits && (!best || call->batch > best->batch))
            best = call;
    }
    if (!best)
        return 0;
    int64_t seq = best->seq;
    size_t after = --conversion->waiting_count - (size_t)(best - conversion->waiting);
    if (name && best->name && json_same(name, best->name))
        take(conversion, name);
    memmove(best, best + 1, after * sizeof(*best));
    return seq;
}

/* Writes a string's text, or another value as JSON, and adds that to `all`. */
static void put_text_block(struct conversion *conversion, const struct json *value,
                           struct buffer *all)
{
    size_t start = all->size;
    if (json_is(take(conversion, value), JSON_STRING))
        json_decode(value, all);
    else
        json_put_value(&(struct json_writer){ .out = all }, NULL, value);
    json_open_object(&conversion->writer, NULL);
    json_put_string(&conversion->writer, "type", "text");
    json_put_text(&conversion->writer, "text", span_skip(buffer_span(all), start));
    json_close_object(&conversion->writer);
}

/* A tool's own data may be a list too, and may have members called `type` or `text`. */
static bool holds_blocks(const struct json *content)
{
    static const char *const types[] = { "image",      "image_url", "input_image",
                                         "input_file", "document",  "search_result" };

    const struct json *first = json_is(content, JSON_ARRAY) ? json_first(content) : NULL;
    const struct json *type = json_member(first, "type");
    for (size_t i = 0; i < COUNT(types); i++)
        if (json_text_is(type, types[i]))
            return true;
    return type && conversion_text_of(first);
}

/* A block of another kind than text, such as an image, keeps its vendor's shape. */
static void put_content(struct conversion *conversion, const struct json *content,
                        struct buffer *all)
{
    json_open_array(&conversion->writer, "content");
    if (holds_blocks(content)) {
        JSON_EACH (block, content) {
            take(conversion, json_member(block, "type"));
            if (conversion_text_of(block))
                put_text_block(conversion, conversion_text_of(block), all);
            else
                json_put_value(&conversion->writer, NULL, take(conversion, block));
        }
    } else if (content) {
        put_text_block(conversion, content, all);
    }
    json_close_array(&conversion->writer);
}

/* False where the result does not say. */
static bool read_failure(struct conversion *conversion, const struct json *result, bool *failed)
{
    const struct json *flag = FIRST_MEMBER(result, "is_error", "isError", "error");
    const struct json *status = json_member(result, "status");
    const struct json *kind = json_member(json_member(result, "content"), "type");
    if (json_is(flag, JSON_BOOLEAN)) {
        *failed = json_is_true(take(conversion, flag));
        return true;
    }
    *failed = (flag && !json_text_is(flag, "")) || json_text_is(status, "error")
        || json_text_is(status, "failed") || span_ends_with(json_source(kind), "_result_error\"");
    return *failed;
}

static bool reads_as_failure(struct conversion *conversion, struct span text)
{
    struct span match;
    return conversion->failure
        && pattern_find(conversion->failure, span_head(text, FAILURE_SEARCHED), 0, &match)
        == PATTERN_FOUND;
}

/* A result of no call is not taken, so it stays whole in a `chat` record. */
void toolcalls_answer(struct conversion *conversion, const struct json *result)
{
    const struct json *id = FIRST_MEMBER(result, "tool_call_id", "tool_use_id", "call_id", "id");
    int64_t request = claim_call(conversion, id, FIRST_MEMBER(result, "name"));
    conversion->in_batch = false;
    if (!request) {
        conversion->counts[COUNT_ORPHANS]++;
        return;
    }
    take(conversion, id);
    take(conversion, json_member(result, "type"));

    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer *writer = begin_message(conversion, request);
    json_open_object(writer, "result");
    put_content(conversion, FIRST_MEMBER(result, "content", "output", "error"), &text);
    bool failed;
    bool inferred = !read_failure(conversion, result, &failed)
        && reads_as_failure(conversion, buffer_span(&text));
    if (failed || inferred)
        json_put_boolean(writer, "isError", true);
    json_close_object(writer);
    json_close_object(writer);
    if (inferred)
        json_put_boolean(writer, "errorInferred", true);
    conversion_commit(conversion, "message");
    conversion->counts[COUNT_FAILED] += failed || inferred;
    conversion->counts[COUNT_INFERRED] += inferred;
}
