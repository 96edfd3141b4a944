/* Walks a transcript's messages and their blocks, in either vendor's shape. */
#include "replay/import/conversion.h"

#include "common/json/reader.h"
#include "common/memory.h"
#include "common/trace/format.h"
#include "replay/import/layout.h"

/* The `type` of an item or a block. The first that matches counts. */
static const struct {
    const char *type;
    bool calls;
    bool answers;
} kinds[] = {
    { "*tool_use", true, false },        { "*tool_result", false, true },
    { "function_call", true, false },    { "function_call_output", false, true },
    { "custom_tool_call", true, false }, { "custom_tool_call_output", false, true },
    { "mcp_call", true, true },
};

struct json_writer *conversion_begin(struct conversion *conversion)
{
    conversion->writer = (struct json_writer){ .out = &conversion->members };
    return &conversion->writer;
}

void conversion_commit(struct conversion *conversion, const char *type)
{
    *ARRAY_PUSH(conversion->records, conversion->record_count) =
        (struct converted_record){ type, conversion->members.size };
}

struct span conversion_members(const struct conversion *conversion, size_t index)
{
    struct span head = span_head(buffer_span(&conversion->members), conversion->records[index].end);
    return span_skip(head, index ? conversion->records[index - 1].end : 0);
}

const struct json *conversion_text_of(const struct json *block)
{
    const struct json *type = json_member(block, "type");
    const struct json *text = json_is(block, JSON_STRING) ? block : json_member(block, "text");
    bool is_text = !type || json_text_is(type, "text") || json_text_is(type, "input_text")
        || json_text_is(type, "output_text");
    return is_text && json_is(text, JSON_STRING) ? text : NULL;
}

/* Records the text that waits, and what is left of `item`, which may be NULL. */
static void flush_speech(struct conversion *conversion, struct span role, const struct json *item)
{
    bool has_rest = remainder_has(&conversion->remainder, item);
    if (conversion->speech.size == 0 && !has_rest)
        return;
    struct json_writer *writer = conversion_begin(conversion);
    if (role.size > 0)
        json_put_text(writer, "role", role);
    if (conversion->speech.size > 0)
        json_put_text(writer, "text", buffer_span(&conversion->speech));
    if (has_rest)
        remainder_put(&conversion->remainder, writer, "rest", item);
    conversion_commit(conversion, "chat");
    conversion->speech.size = 0;
    conversion->in_batch &= !span_is(role, "user");
}

/* False where it is neither a call nor a result. */
static bool read_typed(struct conversion *conversion, struct span role, const struct json *item)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span type = json_text(json_member(item, "type"), &scratch);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (!span_matches(type, kinds[i].type))
            continue;
        flush_speech(conversion, role, NULL);
        if (kinds[i].calls)
            toolcalls_call(conversion, item);
        if (kinds[i].answers)
            toolcalls_answer(conversion, item);
        return true;
    }
    return false;
}

static void read_block(struct conversion *conversion, struct span role, const struct json *block)
{
    const struct json *text = conversion_text_of(block);
    if (text) {
        buffer_append_string(&conversion->speech, conversion->speech.size ? "\n" : "");
        json_decode(remainder_take(&conversion->remainder, text), &conversion->speech);
        remainder_take(&conversion->remainder, json_member(block, "type"));
    } else if (!read_typed(conversion, role, block)) {
        conversion->counts[COUNT_UNREAD] += remainder_has(&conversion->remainder, block);
    }
}

static void read_content(struct conversion *conversion, struct span role,
                         const struct json *content)
{
    if (!json_is(content, JSON_ARRAY)) {
        read_block(conversion, role, content);
        return;
    }
    JSON_EACH (block, content)
        read_block(conversion, role, block);
}

static void read_call(struct conversion *conversion, struct span role, const struct json *call)
{
    if (json_is(call, JSON_OBJECT)) {
        flush_speech(conversion, role, NULL);
        toolcalls_call(conversion, call);
    } else {
        conversion->counts[COUNT_UNREAD] += remainder_has(&conversion->remainder, call);
    }
}

static void read_spoken(struct conversion *conversion, struct span role, const struct json *message)
{
    const struct json *content = json_member(message, "content");
    const struct json *calls = json_member(message, "tool_calls");
    const struct json *older_call = json_member(message, "function_call");
    conversion->counts[COUNT_UNREAD] += !content && !calls && !older_call;
    read_content(conversion, role, content);
    if (json_is(calls, JSON_ARRAY)) {
        JSON_EACH (call, calls)
            read_call(conversion, role, call);
    } else {
        read_call(conversion, role, calls);
    }
    read_call(conversion, role, older_call);
}

static void read_item(struct conversion *conversion, const struct json *item)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *message = layout_message(item);
    const struct json *role_name = json_member(message, "role");
    struct span role = json_text(role_name, &scratch);
    if (role.size > 0)
        remainder_take(&conversion->remainder, role_name);

    if (span_is(role, "tool") || span_is(role, "function"))
        toolcalls_answer(conversion, message);
    else if (role.size > 0)
        read_spoken(conversion, role, message);
    else if (!read_typed(conversion, role, item))
        conversion->counts[COUNT_UNREAD]++;
    flush_speech(conversion, role, item);
    remainder_take(&conversion->remainder, item);
}

static void read_items(struct conversion *conversion, const struct json *items)
{
    if (json_is(items, JSON_OBJECT))
        read_item(conversion, items);
    JSON_EACH (item, json_is(items, JSON_ARRAY) && !conversion->problem ? items : NULL)
        read_item(conversion, item);
}

static bool is_deeper(const struct json *value, size_t depth)
{
    JSON_EACH (item, value)
        if (depth == 0
            || is_deeper(json_is(value, JSON_OBJECT) ? json_value_of(item) : item, depth - 1))
            return true;
    return false;
}

/* Two keys that differ only in lone surrogates would be written alike, which no trace may have. */
static void check_records(struct conversion *conversion)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    for (size_t i = 0; i < conversion->record_count && !conversion->problem; i++) {
        text.size = 0;
        buffer_append_byte(&text, '{');
        buffer_append(&text, conversion_members(conversion, i));
        buffer_append_byte(&text, '}');
        if (text.size > CONVERSION_RECORD_BYTES)
            conversion->problem = "it has a message of more than 64 MiB";
        else if (!json_parse(&reader, buffer_span(&text)))
            conversion->problem = json_flaw_cause(reader.flaw);
        else if (reader.depth > TRACE_EMBEDDED_DEPTH_MAX)
            conversion->problem = "it is nested more than 90 levels deep";
    }
}

bool conversion_run(struct conversion *conversion, const struct json *entry,
                    const struct json *messages)
{
    if (is_deeper(entry, CONVERSION_DEPTH_MAX)) {
        conversion->problem = "it is nested more than 90 levels deep";
        return false;
    }
    remainder_start(&conversion->remainder, entry);
    toolcalls_define(conversion, layout_tools(entry) ?: conversion->tools);
    read_content(conversion, span_of("system"), layout_system(entry));
    flush_speech(conversion, span_of("system"), NULL);
    read_items(conversion, messages);
    if (layout_answer(entry) != messages)
        read_items(conversion, layout_answer(entry));
    if (remainder_has(&conversion->remainder, entry)) {
        remainder_put(&conversion->remainder, conversion_begin(conversion), "rest", entry);
        conversion_commit(conversion, "context");
    }
    conversion->counts[COUNT_UNANSWERED] = conversion->waiting_count;
    check_records(conversion);
    return !conversion->problem;
}

void conversion_free(struct conversion *conversion)
{
    free(conversion->records);
    free(conversion->waiting);
    buffer_free(&conversion->members);
    buffer_free(&conversion->speech);
    remainder_free(&conversion->remainder);
}
