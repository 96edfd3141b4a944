#include "replay/calls/call.h"

#include "common/clock.h"
#include "common/json/peek.h"

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_UNANSWERED] = "unanswered", [OUTCOME_OK] = "ok",
        [OUTCOME_ERROR] = "error",           [OUTCOME_DENIED] = "denied",
        [OUTCOME_TIMEOUT] = "timeout",       [OUTCOME_CANCELLED] = "cancelled",
    };
    return names[outcome];
}

const char *phase_name(enum phase phase)
{
    static const char *const names[] = {
        [PHASE_STARTUP] = "startup",
        [PHASE_IDLE] = "idle",
        [PHASE_SHUTDOWN] = "shutdown",
        [PHASE_OVER] = "over",
    };
    return names[phase];
}

bool answer_is_error(const struct json *reply)
{
    const struct json *result = json_peek(reply, "result");
    return !result || json_peek(reply, "error") || json_is_true(json_peek(result, "isError"));
}

static const struct json *blocks_of(const struct json *reply)
{
    const struct json *content = json_peek(json_peek(reply, "result"), "content");
    return json_is(content, JSON_ARRAY) ? content : NULL;
}

const struct json *answer_block_text(const struct json *block)
{
    const struct json *text = json_peek(block, "text");
    return json_text_is(json_peek(block, "type"), "text") && json_is(text, JSON_STRING) ? text
                                                                                        : NULL;
}

const struct json *answer_only_text(const struct json *reply)
{
    const struct json *blocks = blocks_of(reply);
    const struct json *first = json_first(blocks);
    return first && !json_next(blocks, first) ? answer_block_text(first) : NULL;
}

/* `name_others` adds such as "[image]" for each block that is no text. */
static bool append_blocks(const struct json *reply, bool name_others, struct buffer *out)
{
    bool found = false;
    JSON_EACH (block, blocks_of(reply)) {
        const struct json *text = answer_block_text(block);
        if (!text && !name_others)
            continue;
        buffer_append_string(out, found ? "\n" : "");
        buffer_append_string(out, text ? "" : "[");
        json_decode(text ?: json_member(block, "type"), out);
        buffer_append_string(out, text ? "" : "]");
        found = true;
    }
    return found;
}

bool answer_append_text(const struct json *reply, struct buffer *out)
{
    return append_blocks(reply, false, out);
}

void answer_append_summary(const struct json *reply, struct buffer *out)
{
    if (append_blocks(reply, true, out))
        return;
    const struct json *error = json_member(reply, "error");
    const struct json *result = json_member(reply, "result");
    const struct json *structured = json_member(result, "structuredContent");
    if (json_is(json_member(error, "message"), JSON_STRING))
        json_decode(json_member(error, "message"), out);
    else if (structured)
        buffer_append(out, json_source(structured));
    else if (error || result)
        buffer_append(out, json_source(error ? error : result));
    else
        json_decode(json_member(reply, "statusMessage"), out); /* A task that ended without one. */
}

void call_put_elapsed(struct json_writer *writer, const char *key, const struct call *call)
{
    if (call->elapsed_ns < 0)
        json_put_null(writer, key);
    else
        json_put_decimal(writer, key, (double)call->elapsed_ns / NS_PER_MS, 3);
}
