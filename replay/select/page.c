#include "replay/select/page.h"

#include "common/disk.h"
#include "common/embed.h"
#include "common/text.h"
#include "replay/report/escape.h"
#include "replay/report/formats.h"
#include "replay/report/template.h"
#include "replay/report/values.h"
#include "replay/select/heat.h"
#include "replay/select/result.h"
#include "replay/select/view.h"

EMBED_TEXT(select_page, "replay/select/page.html");
EMBED_TEXT(select_style, "replay/select/page.css");
EMBED_TEXT(select_comment, "replay/select/comment.md");

/* Always a span: a text that ended a line would otherwise be taken for a block. */
static void escape_code_span(struct buffer *out, struct span text)
{
    AUTO(buffer_free) struct buffer safe = { 0 };
    text_append_safe(&safe, text);
    escape_markdown_code(out, buffer_span(&safe));
}

static const struct form {
    const char *name;
    struct template template;
    size_t tools_max;
    void (*more)(struct json_writer *writer, const struct json *model);
} forms[] = {
    { "html", { select_page, escape_markup, .quoted = escape_html_marked }, 2000, heat_put },
    { "markdown", { select_comment, escape_markdown, .quoted = escape_code_span }, 20, NULL },
};

struct styling {
    struct buffer style;
    struct buffer *out;
};

static void insert_style(void *context, struct span name)
{
    (void)name;
    struct styling *styling = context;
    buffer_append(styling->out, buffer_span(&styling->style));
}

static bool fill(const struct form *form, const struct json *result, struct buffer *out,
                 struct error *err)
{
    AUTO(document_free) struct document values = { 0 };
    struct styling styling = { .out = out };
    buffer_format(&styling.style, "%s\n%s", html_style(), select_style);
    struct json_writer writer = document_begin(&values);
    json_open_object(&writer, NULL);
    html_put_hash(&writer, "styleHash", buffer_string(&styling.style));
    json_put_string(&writer, "version", BELLGLASS_VERSION);
    view_put(&writer, result, form->tools_max, form->more);
    json_close_object(&writer);

    struct template template = form->template;
    template.insert = insert_style;
    template.context = &styling;
    bool is_sound = values_finish(&values, err);
    if (is_sound)
        template_fill(&template, values.root, out);
    buffer_free(&styling.style);
    return is_sound;
}

bool select_page_write(const char *source, const char *format, const char *destination,
                       struct error *err)
{
    const struct form *form = forms;
    while (form < forms + COUNT(forms) && strcmp(form->name, format) != 0)
        form++;
    if (form == forms + COUNT(forms)) {
        error_store(err, ERROR_USAGE, "a result of `select` cannot be written as %s", format);
        return error_advise(err, "Give --format html or markdown.");
    }
    AUTO_FREE char *from = disk_real_path(source);
    AUTO_FREE char *to = destination ? disk_real_path(destination) : NULL;
    if (to && ((from && strcmp(from, to) == 0) || span_ends_with(span_of(to), TRACE_SUFFIX))) {
        error_store(err, ERROR_USAGE, "writing %s would replace the result or a trace",
                    destination);
        return error_advise(err, "Name another file with -o.");
    }
    AUTO(document_free) struct document result = { 0 };
    AUTO(sink_free) struct sink sink = { .fd = -1 };
    return select_result_load(&result, source, err) && sink_open(&sink, destination, err)
        && fill(form, result.root, &sink.text, err) && sink_finish(&sink, err);
}
