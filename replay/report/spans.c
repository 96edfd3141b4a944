#include "replay/report/spans.h"

#include "common/json/number.h"
#include "common/mcp/message.h"
#include "common/memory.h"
#include "replay/order.h"
#include "replay/output.h"
#include "replay/report/wording.h"

#include <inttypes.h>

#define NAME_BYTES ((size_t)256)
#define CONTENT_BYTES (64 * KIB)
#define EVENTS_MAX ((size_t)128)

#define KIND_SERVER 2
#define STATUS_ERROR 2

#define TRACE_ID_DIGITS 32
#define SPAN_ID_DIGITS 16

/* The caller's own span, from a W3C traceparent. */
struct parent {
    int64_t seq; /* Of the request that names it. */
    char trace[TRACE_ID_DIGITS];
    char span[SPAN_ID_DIGITS];
};

struct spanner {
    const struct exhibit *exhibit;
    bool with_content;
    void (*take)(void *context, struct span json);
    void *context;

    struct embedded message;
    char *version;          /* Of the protocol. */
    struct parent *parents; /* In the order of their seqs. */
    size_t parent_count;
};

/* Writes nothing for NULL. OTLP/JSON has 64-bit integers as strings too. */
static void put_typed(struct json_writer *writer, const char *key, const char *type,
                      const char *value)
{
    if (!value)
        return;
    json_open_object(writer, NULL);
    json_put_string(writer, "key", key);
    json_open_object(writer, "value");
    json_put_string(writer, type, value);
    json_close_object(writer);
    json_close_object(writer);
}

static void put_string(struct json_writer *writer, const char *key, const char *value)
{
    put_typed(writer, key, "stringValue", value);
}

static void put_text(struct json_writer *writer, const char *key, struct span text, size_t limit)
{
    AUTO_FREE char *safe = text.size > 0 ? wording_safe(text, limit) : NULL;
    put_string(writer, key, safe);
}

static void put_value(struct json_writer *writer, const char *key, const struct json *value)
{
    AUTO_FREE char *text = wording_of(value, NAME_BYTES);
    put_string(writer, key, text);
}

static void put_count(struct json_writer *writer, const char *key, uint64_t count)
{
    AUTO_FREE char *digits = string_format("%" PRIu64, count);
    put_typed(writer, key, "intValue", digits);
}

static void put_time(struct json_writer *writer, const char *key, int64_t wall)
{
    AUTO_FREE char *digits = string_format("%" PRId64, wall > 0 ? wall : 0);
    json_put_string(writer, key, digits);
}

/* It stays JSON with the same value, unless it must be cut. */
static void put_content(struct json_writer *writer, const char *key, struct span json)
{
    AUTO(buffer_free) struct buffer escaped = { 0 };
    output_escape_json(&escaped, span_head(json, CONTENT_BYTES));
    if (json.size > CONTENT_BYTES)
        buffer_append_string(&escaped, "…");
    put_string(writer, key, json.size > 0 ? buffer_string(&escaped) : NULL);
}

void spans_open_resource(struct json_writer *writer, const struct exhibit *exhibit)
{
    json_open_object(writer, NULL);
    json_open_object(writer, "resource");
    json_open_array(writer, "attributes");
    put_text(writer, "service.name", span_of(exhibit->server ? exhibit->server : "unknown_service"),
             NAME_BYTES);
    put_value(writer, "host.name", json_member(exhibit->header.root, "host"));
    put_string(writer, "bellglass.trace.integrity", integrity_name(exhibit->integrity));
    put_string(writer, "bellglass.trace.signature", exhibit->signature);
    json_close_array(writer);
    json_close_object(writer);
    json_open_array(writer, "scopeSpans");
    json_open_object(writer, NULL);
    json_open_object(writer, "scope");
    json_put_string(writer, "name", "bellglass");
    json_put_string(writer, "version", BELLGLASS_VERSION);
    json_close_object(writer);
    json_open_array(writer, "spans");
}

void spans_close_resource(struct json_writer *writer)
{
    json_close_array(writer);
    json_close_object(writer);
    json_close_array(writer);
    json_close_object(writer);
}

static bool is_id(const char *text, size_t digits)
{
    return strspn(text, "0123456789abcdef") == digits && text[digits] == '-'
        && strspn(text, "0") < digits;
}

static void note_parent(struct spanner *spanner, int64_t seq, const struct json *traceparent)
{
    AUTO_FREE char *text = json_copy_text(traceparent);
    if (!text || strncmp(text, "00-", 3) != 0 || !is_id(text + 3, TRACE_ID_DIGITS)
        || !is_id(text + 4 + TRACE_ID_DIGITS, SPAN_ID_DIGITS))
        return;
    struct parent *parent = ARRAY_PUSH(spanner->parents, spanner->parent_count);
    parent->seq = seq;
    memcpy(parent->trace, text + 3, TRACE_ID_DIGITS);
    memcpy(parent->span, text + 4 + TRACE_ID_DIGITS, SPAN_ID_DIGITS);
}

static void on_record(void *context, const struct trace_record *record)
{
    struct spanner *spanner = context;
    if (!json_text_is(record->type, "message"))
        return;
    const struct json *message = embedded_read(&spanner->message, record->fields, "msg");
    const struct json *meta = json_member(json_member(message, "params"), "_meta");
    const struct json *version = json_member(meta, META_PROTOCOL_VERSION);
    const struct json *result = json_member(message, "result");
    if (!version && !spanner->version && json_member(result, "capabilities"))
        version = json_member(result, "protocolVersion");
    if (version)
        string_replace(&spanner->version, wording_of(version, 32));
    if (meta && embedded_is_call(record->fields, message))
        note_parent(spanner, record->seq, json_member(meta, "traceparent"));
}

static int compare_parents(const void *left, const void *right)
{
    const struct parent *a = left, *b = right;
    return ORDER(a->seq, b->seq);
}

/* Ids follow from the trace, so that a second export repeats the spans of the first. */
static void put_ids(struct json_writer *writer, const struct spanner *spanner, int64_t seq)
{
    AUTO_FREE char *key = string_format("%s %" PRId64, spanner->exhibit->name, seq);
    struct digest digest = digest_of(span_of(key));
    struct digest_text own = digest_format(&digest);
    const struct parent *parent = NULL;
    if (spanner->parents)
        parent = bsearch(&(struct parent){ .seq = seq }, spanner->parents, spanner->parent_count,
                         sizeof(struct parent), compare_parents);
    json_put_text(writer, "traceId",
                  (struct span){ parent ? parent->trace : own.hex, TRACE_ID_DIGITS });
    json_put_text(writer, "spanId", (struct span){ own.hex + TRACE_ID_DIGITS, SPAN_ID_DIGITS });
    if (parent)
        json_put_text(writer, "parentSpanId", (struct span){ parent->span, SPAN_ID_DIGITS });
}

static void put_failure(struct json_writer *writer, const struct call *call)
{
    int64_t number;
    AUTO_FREE char *code = NULL;
    if (json_to_integer(json_member(json_member(call->reply, "error"), "code"), &number))
        code = string_format("%" PRId64, number);
    const char *type = call->outcome == OUTCOME_ERROR ? "tool_error" : outcome_name(call->outcome);
    put_string(writer, "error.type", code ? code : type);
    put_string(writer, "rpc.response.status_code", code);
}

static void put_attributes(struct json_writer *writer, const struct spanner *spanner,
                           const struct call *call)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    json_open_array(writer, "attributes");
    put_string(writer, "mcp.method.name", "tools/call");
    put_string(writer, "gen_ai.operation.name", "execute_tool");
    put_text(writer, "gen_ai.tool.name", call->tool, NAME_BYTES);
    put_value(writer, "jsonrpc.request.id", json_parse(&reader, call->id));
    put_string(writer, "mcp.protocol.version", spanner->version);
    put_text(writer, "mcp.session.id", span_of(spanner->exhibit->name), NAME_BYTES);
    put_string(writer, "network.transport", "pipe");
    if (call->outcome != OUTCOME_OK)
        put_failure(writer, call);
    put_string(writer, "bellglass.outcome", outcome_name(call->outcome));
    put_text(writer, "bellglass.reason", span_of(call->reason), NAME_BYTES);
    put_count(writer, "bellglass.seq", (uint64_t)call->seq);
    put_count(writer, "bellglass.effects.refused", call->effects.refused);
    if (spanner->with_content)
        put_content(writer, "gen_ai.tool.call.arguments", call->arguments);
    if (spanner->with_content && call->outcome == OUTCOME_OK)
        put_content(writer, "gen_ai.tool.call.result",
                    json_source(json_member(call->reply, "result")));
    json_close_array(writer);
}

static void put_findings(struct json_writer *writer, const struct spanner *spanner,
                         const struct call *call)
{
    size_t count;
    const struct citation *citations = exhibit_citations(spanner->exhibit, call->seq, &count);
    if (count == 0)
        return;
    json_open_array(writer, "events");
    for (size_t i = 0; i < size_min(count, EVENTS_MAX); i++) {
        const struct json *finding = citations[i].finding;
        json_open_object(writer, NULL);
        put_time(writer, "timeUnixNano", call->wall);
        json_put_string(writer, "name", "bellglass.finding");
        json_open_array(writer, "attributes");
        put_value(writer, "bellglass.finding.rule", json_member(finding, "rule"));
        put_value(writer, "bellglass.finding.severity", json_member(finding, "severity"));
        if (spanner->with_content)
            put_value(writer, "bellglass.finding.message", json_member(finding, "message"));
        json_close_array(writer);
        json_close_object(writer);
    }
    json_close_array(writer);
    if (count > EVENTS_MAX)
        json_put_integer(writer, "droppedEventsCount", (int64_t)(count - EVENTS_MAX));
}

/* An error's message often quotes the arguments. */
static void put_status(struct json_writer *writer, const struct spanner *spanner,
                       const struct call *call)
{
    AUTO(buffer_free) struct buffer answer = { 0 };
    if (spanner->with_content)
        answer_append_summary(call->reply, &answer);
    AUTO_FREE char *message = wording_safe(buffer_span(&answer), 4 * NAME_BYTES);
    json_open_object(writer, "status");
    json_put_integer(writer, "code", STATUS_ERROR);
    if (*message)
        json_put_string(writer, "message", message);
    json_close_object(writer);
}

static void on_call(void *context, const struct call *call)
{
    struct spanner *spanner = context;
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text };
    AUTO_FREE char *tool = wording_safe(call->tool, NAME_BYTES);
    AUTO_FREE char *name = string_format("tools/call%s%s", *tool ? " " : "", tool);
    int64_t end;
    if (call->elapsed_ns < 0 || __builtin_add_overflow(call->wall, call->elapsed_ns, &end))
        end = call->wall;
    json_open_object(&writer, NULL);
    put_ids(&writer, spanner, call->seq);
    json_put_string(&writer, "name", name);
    json_put_integer(&writer, "kind", KIND_SERVER);
    put_time(&writer, "startTimeUnixNano", call->wall);
    put_time(&writer, "endTimeUnixNano", end);
    put_attributes(&writer, spanner, call);
    put_findings(&writer, spanner, call);
    if (call->outcome != OUTCOME_OK)
        put_status(&writer, spanner, call);
    json_close_object(&writer);
    spanner->take(spanner->context, buffer_span(&text));
}

bool spans_make(const struct exhibit *exhibit, bool with_content,
                void (*take)(void *context, struct span json), void *context, struct error *err)
{
    struct spanner spanner = { exhibit, with_content, take, .context = context };
    bool walked =
        exhibit_walk(exhibit, (struct call_listener){ &spanner, .ended = on_call }, on_record, err);
    embedded_free(&spanner.message);
    free(spanner.version);
    free(spanner.parents);
    return walked;
}
