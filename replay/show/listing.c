#include "replay/show/listing.h"

#include "common/clock.h"
#include "replay/output.h"

#include <stdio.h>

#define PART_SIZE (64 * KIB)

struct printer {
    const struct view *view;
    bool met_damage;
    struct call_stream stream;
    struct json_writer writer;
    struct spool changes; /* JSON objects, joined by commas. */
};

void listing_flush(struct json_writer *writer, struct spool *into)
{
    if (!into) {
        output_json_part(writer);
        return;
    }
    AUTO(buffer_free) struct buffer safe = { 0 };
    output_escape_json(&safe, buffer_span(writer->out));
    spool_append(into, buffer_span(&safe));
    buffer_clear(writer->out);
}

static void put_effects(struct json_writer *writer, const struct view *view,
                        const struct effects *effects, bool is_phase, struct spool *into)
{
    json_open_array(writer, "effects");
    AUTO(effect_batch_free) struct effect_batch batch = { .of = effects };
    while (view_next_batch(view, &batch, is_phase)) {
        for (size_t i = 0; i < batch.count; i++) {
            effect_put(writer, &batch.items[i]);
            if (writer->out->size > PART_SIZE)
                listing_flush(writer, into);
        }
    }
    json_close_array(writer);
    if (effects->omitted > 0)
        json_put_integer(writer, "effectsOmitted", (int64_t)effects->omitted);
    if (effects->gaps > 0)
        json_put_integer(writer, "gaps", (int64_t)effects->gaps);
}

static void put_masked(struct json_writer *writer, const struct call *call)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *request = json_parse(&reader, call->masked);
    if (!request && !call->reply_masked)
        return;
    json_open_object(writer, "masked");
    if (request)
        json_put_value(writer, "request", request);
    if (call->reply_masked)
        json_put_value(writer, "reply", call->reply_masked);
    json_close_object(writer);
}

void listing_put_call(struct json_writer *writer, const struct view *view, const struct call *call,
                      struct spool *into)
{
    json_put_integer(writer, "seq", call->seq);
    json_put_string(writer, "time", call->imported ? NULL : clock_format(call->wall).text);
    json_put_source(writer, "id", call->id);
    json_put_text(writer, "tool", call->tool);
    json_put_source(writer, "arguments", call->arguments);
    json_put_string(writer, "outcome", outcome_name(call->outcome));
    if (call->reason[0])
        json_put_string(writer, "reason", call->reason);
    call_put_elapsed(writer, "elapsedMs", call);
    if (call->imported)
        json_put_boolean(writer, "imported", true);
    else
        put_effects(writer, view, &call->effects, false, into);
    put_masked(writer, call);
    if (call->abandoned)
        json_put_boolean(writer, "abandoned", true);
}

static void on_call(void *context, const struct call *call)
{
    struct printer *printer = context;
    if (!view_shows_call(printer->view, call, printer->stream.wall))
        return;
    json_open_object(&printer->writer, NULL);
    listing_put_call(&printer->writer, printer->view, call, NULL);
    json_close_object(&printer->writer);
    output_json(&printer->writer);
}

/* A change as it is printed: escaped already, since it is read back in pieces of any length. */
static void keep_change(struct printer *printer, const struct json *fields)
{
    static const char *const paths[] = { "target", "source" };
    static const char *const others[] = { "zone", "entry", "size", "digest" };

    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct json_writer writer = { &text, spool_size(&printer->changes) > 0 };
    json_open_object(&writer, NULL);
    json_put_value(&writer, "kind", json_member(fields, "kind"));
    struct span path;
    for (size_t i = 0; i < COUNT(paths); i++)
        if (json_member_bytes(fields, paths[i], &scratch, &path))
            effect_put_path(&writer, paths[i], path);
    for (size_t i = 0; i < COUNT(others); i++)
        if (json_member(fields, others[i]))
            json_put_value(&writer, others[i], json_member(fields, others[i]));
    if (json_member(fields, "masked"))
        json_put_boolean(&writer, "masked", true);
    json_close_object(&writer);
    listing_flush(&writer, &printer->changes);
}

static void put_changes(struct printer *printer)
{
    uint64_t size = spool_size(&printer->changes);
    if (size == 0)
        return;
    json_open_array(&printer->writer, "changes");
    output_json_part(&printer->writer);
    AUTO(buffer_free) struct buffer part = { 0 };
    for (uint64_t done = 0; done < size; done += PART_SIZE) {
        spool_read(&printer->changes, done, size_min(PART_SIZE, size - done), &part);
        output_text(&part);
    }
    json_close_array(&printer->writer);
    spool_clear(&printer->changes);
}

static void on_phase(void *context, enum phase phase, const struct effects *effects)
{
    struct printer *printer = context;
    if (!view_shows_others(printer->view) || printer->stream.imported
        || (printer->met_damage && effects->count == 0))
        return;
    json_open_object(&printer->writer, NULL);
    json_put_string(&printer->writer, "phase", phase_name(phase));
    put_effects(&printer->writer, printer->view, effects, true, NULL);
    if (phase == PHASE_SHUTDOWN)
        put_changes(printer);
    json_close_object(&printer->writer);
    output_json(&printer->writer);
}

static void on_record(void *context, const struct trace_record *record)
{
    struct printer *printer = context;
    const struct view *view = printer->view;
    struct call_stream *stream = &printer->stream;
    call_stream_feed(stream, record);
    if (json_text_is(record->type, "change") && !view->denied && stream->wall >= view->since)
        keep_change(printer, record->fields);
    if (record->seq == 0 && !stream->imported && !effects_are_traced(record->fields))
        fputs("bellglass: this trace was recorded without a tracer, so it lacks effects\n", stderr);
}

void listing_print(struct trace_reader *reader, const struct view *view, struct error *err)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct printer printer = { .view = view, .writer.out = &out };
    struct call_stream *stream = &printer.stream;
    call_stream_start(stream, (struct call_listener){ &printer, NULL, on_call, on_phase });
    view_read(view, reader, stream, on_record, err);
    printer.met_damage = reader->state == TRACE_INVALID;
    call_stream_finish(stream);
    spool_clear(&printer.changes);
    view_append_unclosed(&out, reader);
    fputs(buffer_string(&out), stderr);
}
