#include "replay/show/timeline.h"

#include "common/text.h"
#include "replay/calls/stream.h"
#include "replay/show/entry.h"

#include <inttypes.h>

/* A folded timeline shows this many lines of stderr, and of noise, between two calls. */
#define CHATTER_MAX 5
#define CHANGES_MAX 50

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
    size_t calls_shown;
    size_t outcomes[OUTCOME_COUNT];
    struct chatter errors;
    struct chatter noise;
    size_t changes;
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
    if (!view_shows_call(timeline->page.view, call, timeline->stream.wall))
        return;
    timeline->calls_shown++;
    entry_call(&timeline->page, call);
    output_text(&timeline->page.text);
}

static void on_phase(void *context, enum phase phase, const struct effects *effects)
{
    struct timeline *timeline = context;
    const char *name = timeline->is_exec && phase == PHASE_STARTUP ? "running" : phase_name(phase);
    if (view_shows_others(timeline->page.view))
        entry_phase(&timeline->page, name, effects);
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
    bool admitted = timeline->page.view->unfolded || chatter->shown++ < CHATTER_MAX;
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

static void note_chat(struct timeline *timeline, const struct json *fields)
{
    static const char *const roles[] = { "user", "assistant", "system", "developer", "tool" };

    const char *word = "chat";
    for (size_t i = 0; i < COUNT(roles); i++)
        word = json_text_is(json_member(fields, "role"), roles[i]) ? roles[i] : word;
    struct buffer *out = begin_note(timeline, TONE_FAINT, word);
    output_append_value(out, json_member(fields, "text") ?: json_member(fields, "rest"),
                        page_limit(&timeline->page));
    buffer_append_byte(out, '\n');
}

static void note_gap(struct timeline *timeline, const struct json *fields)
{
    struct buffer *out = begin_note(timeline, TONE_DOUBT, "gap");
    buffer_append_string(out, "events lost: ");
    output_append_value(out, json_member(fields, "lost"), ENTRY_BRIEF);
    end_note(out, fields);
}

static void note_change(struct timeline *timeline, const struct json *fields)
{
    call_stream_flush(&timeline->stream);
    if (timeline->changes++ < CHANGES_MAX || timeline->page.view->unfolded)
        entry_change(&timeline->page, timeline->stream.wall, fields);
}

static void note(struct timeline *timeline, const struct trace_record *record)
{
    static const struct {
        const char *type;
        void (*note)(struct timeline *timeline, const struct json *fields);
        bool under_denied; /* It is a refusal, or may hide one. */
    } notes[] = {
        { "message", note_message, true }, { "gap", note_gap, true },
        { "stderr", note_stderr, false },  { "noise", note_noise, false },
        { "change", note_change, false },  { "chat", note_chat, false },
    };
    const struct view *view = timeline->page.view;
    if (record->seq == 0)
        note_header(timeline, record->fields);
    if (!view_shows_others(view) || timeline->stream.wall < view->since)
        return;
    for (size_t i = 0; i < COUNT(notes); i++)
        if (json_text_is(record->type, notes[i].type) && (notes[i].under_denied || !view->denied))
            notes[i].note(timeline, record->fields);
}

static void on_record(void *context, const struct trace_record *record)
{
    struct timeline *timeline = context;
    call_stream_feed(&timeline->stream, record);
    if (!record->passed)
        note(timeline, record);
    if (record->kind == RECORD_END) {
        call_stream_finish(&timeline->stream);
        entry_end(&timeline->page, timeline->stream.wall, record->fields);
    }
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
    if (timeline->calls_shown < calls)
        buffer_format(out, "The filters leave %zu of them.\n", timeline->calls_shown);
    if (timeline->changes > CHANGES_MAX && !timeline->page.view->unfolded)
        buffer_format(out, "--all shows all %zu changes.\n", timeline->changes);
    size_t folded = timeline->errors.folded + timeline->noise.folded;
    if (folded > 0)
        buffer_format(out, "--all shows %zu more line%s of stderr and noise.\n", folded,
                      text_plural(folded));
}

void timeline_print(struct trace_reader *reader, const struct view *view, struct error *err)
{
    struct timeline timeline = { .page = { .view = view } };
    struct call_stream *stream = &timeline.stream;
    call_stream_start(stream, (struct call_listener){ &timeline, on_start, on_call, on_phase });
    view_read(view, reader, stream, on_record, err);
    call_stream_finish(stream);
    if (reader->records > 0)
        append_totals(&timeline);
    view_append_unclosed(&timeline.page.text, reader);
    output_text(&timeline.page.text);
    buffer_free(&timeline.page.text);
    buffer_free(&timeline.scratch);
    embedded_free(&timeline.message);
}
