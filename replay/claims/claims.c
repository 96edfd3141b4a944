/* Fills a table of claims from a trace. */
#include "replay/claims/claims.h"

#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/markers.h"
#include "common/mcp/message.h"
#include "common/memory.h"
#include "common/schema/schema.h"
#include "common/text.h"
#include "replay/calls/stream.h"
#include "replay/order.h"

#include <ctype.h>
#include <search.h>

#define NAME_BYTES_MAX ((size_t)128)
#define LINE_BYTES_MAX ((size_t)200)
#define SCHEMA_BYTES_MAX (16 * MIB)
#define LISTINGS_OPEN_MAX 64

struct pass {
    struct claim_table *table;
    struct call_stream stream;
    char *workspace;
    bool traced;
    bool crashed;                        /* In a call, which has its own finding. */
    int64_t listings[LISTINGS_OPEN_MAX]; /* The seq of each recent tools/list. */
    size_t listing_count;
    struct embedded message;
    struct buffer scratch;
};

/* The start of a text, with one space for each run of white space. */
static char *copy_line(struct span text)
{
    AUTO(buffer_free) struct buffer line = { 0 };
    AUTO(buffer_free) struct buffer safe = { 0 };
    text = span_trim(text);
    for (size_t i = 0; i < text.size && line.size <= 2 * LINE_BYTES_MAX; i++) {
        bool is_space = isspace((unsigned char)text.data[i]);
        if (!is_space || line.size == 0 || line.data[line.size - 1] != ' ')
            buffer_append_byte(&line, (char)(is_space ? ' ' : text.data[i]));
    }
    text_append_brief(&safe, buffer_span(&line), LINE_BYTES_MAX);
    return span_copy(buffer_span(&safe));
}

/* NULL past the bound. */
static struct tool_claim *find_or_add(struct claim_table *table, struct span name)
{
    struct digest key = digest_of(name);
    struct tool_claim **found = tfind(&key, &table->by_key, order_by_digest);
    if (found)
        return *found;
    if (table->tool_count == CLAIMS_TOOLS_MAX) {
        table->overflowed = true;
        return NULL;
    }
    AUTO(buffer_free) struct buffer safe = { 0 };
    text_append_brief(&safe, name, NAME_BYTES_MAX);
    struct tool_claim *tool = memory_new(1, sizeof(*tool));
    *tool = (struct tool_claim){ .key = key, .name = span_copy(buffer_span(&safe)) };
    if (!tsearch(tool, &table->by_key, order_by_digest))
        memory_fail();
    table->tools = memory_extend(table->tools, table->tool_count, sizeof(struct tool_claim *));
    return table->tools[table->tool_count++] = tool;
}

static void note_definition(struct pass *pass, const struct json *definition)
{
    const struct json *name = json_member(definition, "name");
    struct tool_claim *tool = json_is(name, JSON_STRING)
        ? find_or_add(pass->table, json_text(name, &pass->scratch))
        : NULL;
    if (!tool || tool->listed)
        return;
    tool->listed = true;
    tool->description =
        copy_line(json_text(json_member(definition, "description"), &pass->scratch));
    for (enum hint hint = 0; hint < HINT_COUNT; hint++)
        tool->hints[hint] = hint_read(definition, hint);
    struct span schema = json_source(json_member(definition, "inputSchema"));
    if (schema.size > 0 && schema.size <= SCHEMA_BYTES_MAX - pass->table->schema_bytes) {
        tool->schema_source = span_copy(schema);
        pass->table->schema_bytes += schema.size;
    }
}

/* Without a schema that can be used, only the server can say what is valid. */
static bool fits_schema(struct pass *pass, struct tool_claim *tool, const struct call *call)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO_FREE char *source = take_string(&tool->schema_source);
    const struct json *root = source ? json_parse(&reader, span_of(source)) : NULL;
    struct schema_defect defect;
    struct schema_failure failure;
    struct schema_options options = { .pattern_bytes = &pass->table->pattern_bytes };
    if (root)
        tool->schema = schema_compile(root, options, &defect);
    return !tool->schema
        || schema_check(tool->schema, json_parse(&reader, call->arguments), &failure)
        == SCHEMA_VALID;
}

static enum reach reach_of(const struct call *call)
{
    if (strcmp(call->reason, "server-exited") == 0)
        return REACH_CRASHED;
    switch (call->outcome) {
    case OUTCOME_OK:
        return REACH_EXERCISED;
    case OUTCOME_DENIED:
        return REACH_DENIED;
    case OUTCOME_TIMEOUT:
        return REACH_HUNG;
    default:
        return REACH_FAILED;
    }
}

static void note_reach(struct pass *pass, struct tool_claim *tool, const struct call *call)
{
    enum reach reach = reach_of(call);
    tool->crashes += reach == REACH_CRASHED;
    if (reach > tool->reach
        && (span_contains(call->arguments, span_of(MARKER_FOLDER))
            || !fits_schema(pass, tool, call)))
        reach = REACH_NO_VALID_INPUT;
    if (reach <= tool->reach)
        return;
    AUTO(buffer_free) struct buffer answer = { 0 };
    if (reach == REACH_FAILED)
        answer_append_summary(call->reply, &answer);
    if (reach == REACH_DENIED)
        buffer_append_string(&answer, call->reason);
    tool->reach = reach;
    string_replace(&tool->detail, answer.size ? copy_line(buffer_span(&answer)) : NULL);
}

static void on_call(void *context, const struct call *call)
{
    struct pass *pass = context;
    struct tool_claim *tool = find_or_add(pass->table, call->tool);
    if (!tool)
        return;
    pass->crashed |= reach_of(call) == REACH_CRASHED;
    tool->calls++;
    tool->outcomes[call->outcome]++;
    note_reach(pass, tool, call);
    tool->lax +=
        pass->table->audit && call->outcome == OUTCOME_OK && !fits_schema(pass, tool, call);
    conduct_add(&tool->conduct, &call->effects, pass->workspace);
    tool->conduct.incomplete |= !pass->traced;
}

static void on_phase(void *context, enum phase phase, const struct effects *effects)
{
    struct pass *pass = context;
    conduct_add(&pass->table->phases[phase], effects, pass->workspace);
    pass->table->phases[phase].incomplete |= !pass->traced;
}

static void note_header(struct pass *pass, const struct json *header)
{
    struct claim_table *table = pass->table;
    const struct json *policy = json_member(header, "policy");
    const struct json *audit = json_member(json_member(header, "labels"), AUDIT_LABEL);
    pass->workspace = json_copy_text(json_at(header, span_of("/workspace/path")));
    pass->traced = effects_are_traced(header);
    string_replace(&table->audit, audit ? copy_line(json_text(audit, &pass->scratch)) : NULL);
    table->list_only = json_is_true(json_member(policy, "listOnly"));
    table->has_package |= json_member(header, "package") != NULL;
    table->has_hosts |= json_first(json_member(policy, "hosts")) != NULL;
}

static void note_identity(struct claim_table *table, const struct json *result)
{
    const struct json *identity = json_member(result, "serverInfo")
        ?: json_member(json_member(result, "_meta"), META_SERVER_INFO);
    if (table->server || !identity)
        return;
    AUTO(buffer_free) struct buffer text = { 0 };
    json_decode(json_member(identity, "name"), &text);
    buffer_append_byte(&text, ' ');
    json_decode(json_member(identity, "version"), &text);
    table->server = copy_line(buffer_span(&text));
}

static bool answers_listing(const struct pass *pass, const struct json *fields)
{
    int64_t request;
    if (!json_to_integer(json_member(fields, "request"), &request))
        return false;
    for (size_t i = 0; i < size_min(pass->listing_count, LISTINGS_OPEN_MAX); i++)
        if (pass->listings[i] == request)
            return true;
    return false;
}

/* The server's own list counts, before the policy has thinned it. */
static void note_message(struct pass *pass, const struct trace_record *record)
{
    const struct json *message = embedded_read(&pass->message, record->fields, "msg");
    if (!json_text_is(json_member(record->fields, "from"), "server")) {
        if (json_text_is(json_member(message, "method"), "tools/list"))
            pass->listings[pass->listing_count++ % LISTINGS_OPEN_MAX] = record->seq;
        return;
    }
    const struct json *result = json_member(message, "result");
    const struct json *tools = json_member(result, "tools");
    note_identity(pass->table, result);
    if (json_is(tools, JSON_ARRAY) && answers_listing(pass, record->fields))
        JSON_EACH (definition, tools)
            note_definition(pass, definition);
}

static void note_end(const struct pass *pass, const struct json *reason)
{
    bool left = json_text_is(reason, "exited") && pass->stream.calls > 0 && !pass->crashed;
    pass->table->interrupted |= left || json_text_is(reason, "signal");
}

/* The server's own start comes before any other exec, and is no deed of its. */
static bool is_launch(const struct trace_record *record, bool *launched)
{
    if (*launched || !json_text_is(json_member(record->fields, "kind"), "exec"))
        return false;
    return *launched = true;
}

bool claims_read(struct claim_table *table, const char *path, struct error *err)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    if (!trace_reader_open(&reader, path, err))
        return false;
    struct pass pass = { .table = table };
    bool launched = false;
    call_stream_start(&pass.stream, (struct call_listener){ &pass, NULL, on_call, on_phase });
    for (struct trace_record record; trace_read(&reader, &record, err);) {
        if (record.seq == 0)
            note_header(&pass, record.fields);
        else if (json_text_is(record.type, "message"))
            note_message(&pass, &record);
        else if (json_text_is(record.type, "end"))
            note_end(&pass, json_member(record.fields, "reason"));
        launched |= pass.stream.calls > 0;
        if (!is_launch(&record, &launched))
            call_stream_feed(&pass.stream, &record);
    }
    call_stream_finish(&pass.stream);
    free(pass.workspace);
    embedded_free(&pass.message);
    buffer_free(&pass.scratch);
    return reader.state != TRACE_INVALID;
}

static void free_tool(void *item)
{
    struct tool_claim *tool = item;
    free(tool->name);
    free(tool->description);
    free(tool->detail);
    free(tool->schema_source);
    schema_free(tool->schema);
    conduct_free(&tool->conduct);
    free(tool);
}

void claims_free(struct claim_table *table)
{
    tdestroy(table->by_key, free_tool);
    free(table->tools);
    for (enum phase phase = 0; phase < PHASE_OVER; phase++)
        conduct_free(&table->phases[phase]);
    free(table->server);
    free(table->audit);
    *table = (struct claim_table){ 0 };
}
