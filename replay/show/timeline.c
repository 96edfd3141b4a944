#include "replay/show/timeline.h"

#include "common/text.h"
#include "replay/calls/stream.h"
#include "replay/show/entry.h"

#include <inttypes.h>
#include <stdio.h>

/* A folded timeline shows this many lines of stderr, and of noise, between two calls. */
#define CHATTER_MAX 5

struct chatter {
    size_t shown; /* Since the last call. */
    size_t folded;
};

struct timeline {
    struct call_stream stream;
    struct page page;
    struct embedded message;
    struct buffer scratch;
    bool is_exec;
    size_t outcomes[OUTCOME_COUNT];
    struct chatter errors;
    struct chatter noise;
};

static void on_start(void *context, const struct call *call)
{
    struct timeline *timeline = context;
    (void)call;
    call_stream_flush(&timeline->stream);
    timeline->errors.shown = timeline->noise.shown = 0;
}

static void on_call(void *context, const struct call *call)
{
    struct timeline *timeline = context;
    timeline->outcomes[call->outcome]++;
    entry_call(&timeline->page, call);
    output_text(&timeline->page.text);
}

static void on_phase(void *context, enum phase phase, const struct effects *effects)
{
    struct timeline *timeline = context;
    const char *name = timeline->is_exec && phase == PHASE_STARTUP ? "running" : phase_name(phase);
    entry_phase(&timeline->page, name, effects, timeline->stream.wall);
    output_text(&timeline->page.text);
}

/* Starts an entry that is no call, after the effects that came before it. */
static struct buffer *begin_note(struct timeline *timeline, enum tone tone, const char *word)
{
    call_stream_flush(&timeline->stream);
    entry_begin(&timeline->page, timeline->stream.wall, tone, word);
    return &timeline->page.text;
}

static void end_note(struct buffer *out, const struct json *fields)
{
    buffer_append_string(out, "  (");
    output_append_value(out, json_member(fields, "reason"), ENTRY_BRIEF);
    if (json_member(fields, "from")) {
        buffer_append_string(out, ", from the ");
        output_append_value(out, json_member(fields, "from"), ENTRY_BRIEF);
    }
    buffer_append_string(out, ")\n");
}

static bool admit(const struct timeline *timeline, struct chatter *chatter)
{
    bool admitted = timeline->page.unfolded || chatter->shown++ < CHATTER_MAX;
    chatter->folded += !admitted;
    return admitted;
}

static struct span text_of(struct timeline *timeline, const struct json *fields)
{
    struct span text;
    return json_member_bytes(fields, "text", &timeline->scratch, &text) ? text : span_of("");
}

static void note_header(struct timeline *timeline, const struct json *fields)
{
    timeline->is_exec = json_text_is(json_member(fields, "mode"), "exec");
    entry_head(&timeline->page, fields);
}

static void note_stderr(struct timeline *timeline, const struct json *fields)
{
    struct span rest = text_of(timeline, fields);
    for (struct span line; span_split(&rest, '\n', &line);) {
        if (line.size == 0 || !admit(timeline, &timeline->errors))
            continue;
        struct buffer *out = begin_note(timeline, TONE_FAINT, "stderr");
        text_append_brief(out, line, page_limit(&timeline->page));
        buffer_append_byte(out, '\n');
    }
}

static void note_noise(struct timeline *timeline, const struct json *fields)
{
    if (!admit(timeline, &timeline->noise))
        return;
    struct buffer *out = begin_note(timeline, TONE_DOUBT, "noise");
    text_append_brief(out, text_of(timeline, fields), page_limit(&timeline->page));
    end_note(out, fields);
}

/* A message that the proxy stopped. A stopped call has an entry of its own. */
static void note_message(struct timeline *timeline, const struct json *fields)
{
    if (embedded_passed(fields))
        return;
    const struct json *message = embedded_read(&timeline->message, fields, "msg");
    if (embedded_is_call(fields, message))
        return;

    bool denied = json_text_is(json_member(fields, "action"), "denied");
    struct buffer *out =
        begin_note(timeline, denied ? TONE_BAD : TONE_DOUBT, denied ? "denied" : "dropped");
    size_t limit = page_limit(&timeline->page);
    const struct json *method = json_member(message, "method");
    const struct json *request = json_member(fields, "request");
    if (method) {
        output_append_value(out, method, limit);
        buffer_append_byte(out, ' ');
        output_append_value(out, json_member(message, "params"), limit);
    } else if (request) {
        buffer_append_string(out, "the reply to seq ");
        output_append_value(out, request, limit);
    } else {
        output_append_value(out, message, limit);
    }
    end_note(out, fields);
}

static void note_gap(struct timeline *timeline, const struct json *fields)
{
    struct buffer *out = begin_note(timeline, TONE_DOUBT, "gap");
    buffer_append_string(out, "events lost: ");
    output_append_value(out, json_member(fields, "lost"), ENTRY_BRIEF);
    end_note(out, fields);
}

static void note(struct timeline *timeline, const struct trace_record *record)
{
    static const struct {
        const char *type;
        void (*note)(struct timeline *timeline, const struct json *fields);
    } notes[] = {
        { "message", note_message }, { "stderr", note_stderr }, { "noise", note_noise },
        { "gap", note_gap },         { "header", note_header },
    };
    for (size_t i = 0; i < COUNT(notes); i++)
        if (json_text_is(record->type, notes[i].type))
            notes[i].note(timeline, record->fields);

    /* A long phase is printed in parts, so that it never meets the bound on effects. */
    if (timeline->stream.outside.bytes > EFFECT_LIST_BYTES_MAX / 2)
        call_stream_flush(&timeline->stream);
    output_text(&timeline->page.text);
}

static void append_totals(struct timeline *timeline)
{
    struct buffer *out = &timeline->page.text;
    size_t calls = timeline->stream.calls;
    if (calls > 0 || !timeline->is_exec) {
        buffer_format(out, "\n%zu call%s", calls, text_plural(calls));
        const char *separator = ":";
        for (enum outcome i = 0; i < OUTCOME_COUNT; i++) {
            if (timeline->outcomes[i] == 0)
                continue;
            buffer_format(out, "%s %zu %s", separator, timeline->outcomes[i], outcome_name(i));
            separator = ",";
        }
        buffer_append_string(out, ".\n");
    }
    size_t folded = timeline->errors.folded + timeline->noise.folded;
    if (folded > 0)
        buffer_format(out, "--all shows %zu more line%s of stderr and noise.\n", folded,
                      text_plural(folded));
}

static void append_unclosed(struct buffer *out, const struct trace_reader *reader)
{
    if (reader->state != TRACE_UNCLOSED && reader->state != TRACE_CUT)
        return;
    buffer_append_string(out,
                         "This trace is not closed: it is still being written, or bellglass "
                         "was killed, or the file was cut.\n");
    if (reader->journal_records > 0)
        buffer_format(out, "Records from its journal, which no hash covers: %" PRId64 ".\n",
                      reader->journal_records);
}

static void print_text(struct trace_reader *reader, bool unfolded, struct error *err)
{
    struct timeline timeline = { .page = { .unfolded = unfolded } };
    call_stream_start(&timeline.stream,
                      (struct call_listener){ &timeline, on_start, on_call, on_phase });
    struct trace_record record;
    bool ended = false;
    while (!ended && trace_read(reader, &record, err)) {
        call_stream_feed(&timeline.stream, &record);
        note(&timeline, &record);
        ended = json_text_is(record.type, "end");
    }
    call_stream_finish(&timeline.stream);
    if (ended)
        entry_end(&timeline.page, timeline.stream.wall, record.fields);

    /* One more read finds out whether anything follows the end. */
    trace_read(reader, &record, err);
    if (reader->records > 0)
        append_totals(&timeline);
    append_unclosed(&timeline.page.text, reader);
    output_text(&timeline.page.text);
    buffer_free(&timeline.page.text);
    buffer_free(&timeline.scratch);
    embedded_free(&timeline.message);
}

struct json_lines {
    struct json_writer writer;
    const struct trace_reader *reader;
};

static void on_json_call(void *context, const struct call *call)
{
    struct json_lines *lines = context;
    json_open_object(&lines->writer, NULL);
    call_put_members(&lines->writer, call);
    json_close_object(&lines->writer);
    output_json(&lines->writer);
}

static void on_json_phase(void *context, enum phase phase, const struct effects *effects)
{
    struct json_lines *lines = context;
    if (lines->reader->state == TRACE_INVALID && effects->count == 0)
        return;
    json_open_object(&lines->writer, NULL);
    phase_put_members(&lines->writer, phase, effects);
    json_close_object(&lines->writer);
    output_json(&lines->writer);
}

static void print_json(struct trace_reader *reader, struct error *err)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_lines lines = { { .out = &out }, reader };
    struct call_stream stream;
    call_stream_start(&stream, (struct call_listener){ &lines, NULL, on_json_call, on_json_phase });
    for (struct trace_record record; trace_read(reader, &record, err);) {
        call_stream_feed(&stream, &record);
        if (record.seq == 0 && !effects_are_traced(record.fields))
            fputs("bellglass: this trace was recorded without a tracer, so it lacks effects\n",
                  stderr);
    }
    call_stream_finish(&stream);
    append_unclosed(&out, reader);
    fputs(buffer_string(&out), stderr);
}

bool timeline_print(struct trace_reader *reader, enum timeline_form form, struct error *err)
{
    if (form == TIMELINE_JSON)
        print_json(reader, err);
    else
        print_text(reader, form == TIMELINE_UNFOLDED, err);
    return reader->state != TRACE_INVALID;
}
