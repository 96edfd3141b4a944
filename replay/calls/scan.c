#include "replay/calls/scan.h"

#include "common/memory.h"
#include "common/utf8.h"
#include "replay/member.h"

#include <limits.h>

struct audience {
    const struct scan *scan;
    const struct scan_listener *listeners;
    size_t count;
};

static void ignore_call(void *context, const struct call *call)
{
    (void)context, (void)call;
}

static void hand_on_call(void *context, const struct call *call)
{
    const struct audience *audience = context;
    for (size_t i = 0; i < audience->count; i++)
        if (audience->listeners[i].call)
            audience->listeners[i].call(audience->listeners[i].context, audience->scan, call);
}

bool scan_open(struct scan *scan, const char *path, struct error *err)
{
    call_stream_start(&scan->calls, (struct call_listener){ .ended = ignore_call });
    struct trace_record record;
    if (!trace_reader_open(&scan->reader, path, err))
        return false;
    if (!trace_read(&scan->reader, &record, err)) {
        if (scan->reader.state == TRACE_INVALID)
            return false;
        error_store(err, ERROR_INVALID, "%s ends before its header", path);
        return error_advise(err, "Name another trace.");
    }
    call_stream_feed(&scan->calls, &record);
    buffer_append(&scan->header_text, json_source(record.fields));
    scan->header_reader.wrapped = true;
    scan->header = json_parse(&scan->header_reader, buffer_span(&scan->header_text));
    scan->policy = json_member(scan->header, "policy");
    scan->wall = scan->calls.wall;
    return true;
}

static void finish_calls(struct scan *scan)
{
    if (scan->calls.listener.ended)
        call_stream_finish(&scan->calls);
    scan->calls.listener.ended = NULL;
}

bool scan_run(struct scan *scan, const struct scan_listener *listeners, size_t count,
              struct error *err)
{
    struct audience audience = { scan, listeners, count };
    scan->calls.listener = (struct call_listener){ .context = &audience, .ended = hand_on_call };
    for (struct trace_record record; trace_read(&scan->reader, &record, err);) {
        call_stream_feed(&scan->calls, &record);
        scan->wall = scan->calls.wall;
        scan->message = json_text_is(record.type, "message")
            ? embedded_read(&scan->embedded, record.fields, "msg")
            : NULL;
        for (size_t i = 0; i < count; i++)
            if (listeners[i].record)
                listeners[i].record(listeners[i].context, scan, &record);
    }
    finish_calls(scan);
    scan->calls.listener.context = NULL;
    return scan->reader.state != TRACE_INVALID;
}

void scan_close(struct scan *scan)
{
    finish_calls(scan);
    trace_reader_close(&scan->reader);
    buffer_free(&scan->header_text);
    json_reader_free(&scan->header_reader);
    embedded_free(&scan->embedded);
}

char *scan_copy_span(struct span text)
{
    bool is_fit =
        text.size > 0 && text.size < PATH_MAX && !span_has(text, '\0') && utf8_is_valid(text);
    return is_fit ? span_copy(text) : NULL;
}

char *scan_copy_word(const struct json *string)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return json_is(string, JSON_STRING) ? scan_copy_span(json_text(string, &scratch)) : NULL;
}

bool scan_item_matches(const struct json *item, const char *name)
{
    AUTO_FREE char *pattern =
        scan_copy_word(json_is(item, JSON_OBJECT) ? json_member(item, "name") : item);
    return pattern && span_matches(span_of(name), pattern);
}

bool scan_allows(const struct scan *scan, const char *key, const char *name)
{
    const struct json *list = member_list(scan->policy, key);
    JSON_EACH (item, list)
        if (scan_item_matches(item, name))
            return true;
    return false;
}

struct need scan_need_of(const struct json *request)
{
    static const struct {
        const char *method;
        const char *key;
        const char *parameter; /* That holds the value; or NULL, and then the next one is it. */
        const char *value;
    } rows[] = {
        { "resources/read", "resources", "uri", NULL },
        { "resources/subscribe", "resources", "uri", NULL },
        { "resources/unsubscribe", "resources", "uri", NULL },
        { "prompts/get", "prompts", "name", NULL },
        { "sampling/createMessage", "clientFeatures", NULL, "sampling" },
        { "elicitation/create", "clientFeatures", NULL, "elicitation" },
        { "roots/list", "clientFeatures", NULL, "roots" },
    };

    const struct json *method = json_member(request, "method");
    const struct json *params = json_member(request, "params");
    if (!method || json_text_is(method, "tools/call"))
        return (struct need){ 0 };
    if (json_text_is(method, "completion/complete")) {
        const struct json *reference = json_member(params, "ref");
        const struct json *uri = json_member(reference, "uri");
        return (struct need){ uri ? "resources" : "prompts",
                              scan_copy_word(uri ? uri : json_member(reference, "name")) };
    }
    for (size_t i = 0; i < COUNT(rows); i++)
        if (json_text_is(method, rows[i].method))
            return (struct need){ rows[i].key,
                                  rows[i].parameter
                                      ? scan_copy_word(json_member(params, rows[i].parameter))
                                      : string_copy(rows[i].value) };
    return (struct need){ "methods", scan_copy_word(method) };
}
