/* OTLP/JSON in a file: one export request, on one line. */
#include "replay/report/formats.h"
#include "replay/report/spans.h"

struct file {
    struct sink *sink;
    struct json_writer writer;
};

static void take_span(void *context, struct span json)
{
    struct file *file = context;
    json_put_source(&file->writer, NULL, json);
    sink_drain(file->sink);
}

bool otlp_write(const struct report *report, struct sink *sink, struct error *err)
{
    struct file file = { sink, { .out = &sink->text } };
    json_open_object(&file.writer, NULL);
    json_open_array(&file.writer, "resourceSpans");
    for (size_t i = 0; i < report->exhibits.count; i++) {
        const struct exhibit *exhibit = &report->exhibits.items[i];
        spans_open_resource(&file.writer, exhibit);
        if (!spans_make(exhibit, report->with_content, take_span, &file, err))
            return false;
        spans_close_resource(&file.writer);
    }
    json_close_array(&file.writer);
    json_close_object(&file.writer);
    json_end_line(&file.writer);
    return true;
}
