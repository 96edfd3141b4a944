#include "replay/script/recap.h"

#include "common/memory.h"
#include "replay/calls/stream.h"

#define LIVE_PATHS_MAX ((size_t)4096)

struct reading {
    struct recap *recap;
    struct footprint_rules rules;
    struct footprint outside;
    bool traced;
    bool launched;
    int64_t first_reply; /* The seq of the server's first reply, or 0. */
};

static const char untraced[] = "no tracer was on";

static struct quote keep(struct recap *recap, const struct buffer *facts)
{
    struct quote quote = { .offset = spool_size(&recap->spool), .size = (uint32_t)facts->size };
    spool_append(&recap->spool, buffer_span(facts));
    return quote;
}

static void note_start(void *context, const struct call *call)
{
    struct recap *recap = ((struct reading *)context)->recap;
    struct recap_entry *entry = ARRAY_PUSH(recap->calls, recap->count);
    *entry = (struct recap_entry){ .seq = call->seq };
    if (!span_to_count(call->id, &entry->id))
        entry->id = 0;
}

static void note_end(void *context, const struct call *call)
{
    struct reading *reading = context;
    AUTO(footprint_free) struct footprint footprint = { .rules = &reading->rules };

    /* A 2026 client needs no handshake, so its first call may span the server's start. */
    bool is_early = reading->first_reply == 0 || call->seq < reading->first_reply;
    footprint_add_effects(&footprint, &call->effects, is_early ? OCCASION_EITHER : OCCASION_CALL);
    if (is_early)
        footprint_add_effects(&reading->outside, &call->effects, OCCASION_EITHER);
    if (!reading->traced)
        footprint.incomplete = untraced;
    else if (call->outcome > OUTCOME_DENIED)
        footprint.incomplete = "the call did not run to its end";

    AUTO(buffer_free) struct buffer facts = { 0 };
    struct json_writer writer = { .out = &facts };
    json_open_object(&writer, NULL);
    json_put_text(&writer, "tool", call->tool);
    json_put_source(&writer, "arguments", call->arguments);
    json_put_value(&writer, "masked", call->reply_masked);
    footprint_put(&footprint, &writer, "effects");
    if (call->reply)
        json_put_source(&writer, "reply", json_source(call->reply));
    json_close_object(&writer);
    struct recap_entry *entry = &reading->recap->calls[call->index];
    entry->outcome = call->outcome;
    entry->facts = keep(reading->recap, &facts);
}

static void note_phase(void *context, enum phase phase, const struct effects *effects)
{
    (void)phase;
    footprint_add_effects(&((struct reading *)context)->outside, effects, OCCASION_OUTSIDE);
}

static void take_header(struct reading *reading, const struct json *header)
{
    reading->traced = effects_are_traced(header);
    reading->rules.workspace =
        json_copy_text(json_member(json_member(header, "workspace"), "path"));
    const struct json *live = json_member(json_member(header, "policy"), "write");
    JSON_EACH (path, json_is(live, JSON_ARRAY) ? live : NULL)
        if (json_is(path, JSON_STRING) && reading->rules.omitted->live.count < LIVE_PATHS_MAX)
            list_take(&reading->rules.omitted->live, json_copy_text(path));
}

/* The first exec is the server's command, which is meant to differ. */
static bool is_launch(struct reading *reading, const struct trace_record *record)
{
    if (reading->launched || !json_text_is(record->type, "syscall"))
        return false;
    reading->launched = true;
    return json_text_is(json_member(record->fields, "kind"), "exec");
}

static void keep_outside(struct reading *reading, bool whole)
{
    if (!reading->traced)
        reading->outside.incomplete = untraced;
    else if (!whole)
        reading->outside.incomplete = "the trace was never closed";
    AUTO(buffer_free) struct buffer facts = { 0 };
    struct json_writer writer = { .out = &facts };
    json_open_object(&writer, NULL);
    footprint_put(&reading->outside, &writer, "effects");
    json_close_object(&writer);
    reading->recap->outside = keep(reading->recap, &facts);
}

static void reading_free(struct reading *reading)
{
    free(reading->rules.workspace);
    footprint_free(&reading->outside);
}

bool recap_read(struct recap *recap, const char *path, struct omissions *omitted, struct error *err)
{
    *recap = (struct recap){ 0 };
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    if (!trace_reader_open(&reader, path, err))
        return false;
    AUTO(reading_free) struct reading reading = { .recap = recap, .rules.omitted = omitted };
    reading.outside.rules = &reading.rules;

    struct call_stream stream;
    call_stream_start(&stream,
                      (struct call_listener){ &reading, note_start, note_end, note_phase });
    bool fits = true;
    for (struct trace_record record; fits && trace_read(&reader, &record, err);) {
        if (record.seq == 0)
            take_header(&reading, record.fields);
        if (reading.first_reply == 0 && json_member(record.fields, "request")
            && json_text_is(json_member(record.fields, "from"), "server"))
            reading.first_reply = record.seq;
        if (json_text_is(record.type, "change"))
            footprint_add_change(&reading.outside, record.fields);
        else if (!is_launch(&reading, &record))
            call_stream_feed(&stream, &record);
        fits = script_check_size(&recap->spool, recap->count, path, err);
    }
    recap->obscured = stream.obscured;
    call_stream_finish(&stream);
    keep_outside(&reading, reader.state == TRACE_WHOLE);
    return fits && reader.state != TRACE_INVALID;
}

void recap_free(struct recap *recap)
{
    free(recap->calls);
    spool_clear(&recap->spool);
    *recap = (struct recap){ 0 };
}
