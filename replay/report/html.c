/* The page: one file, in which nothing runs or loads but its own script and style. */
#include "common/embed.h"
#include "replay/report/entries.h"
#include "replay/report/escape.h"
#include "replay/report/formats.h"
#include "replay/report/template.h"
#include "replay/report/values.h"

#define GROUP_ITEMS_MAX ((size_t)2000)

EMBED_TEXT(report_page, "replay/report/page.html");
EMBED_TEXT(report_style, "replay/report/page.css");
EMBED_TEXT(report_script, "replay/report/page.js");

/* Each writes the values for a block of page.html. A new section is a row, and such a block. */
static bool (*const sections[])(struct json_writer *, const struct report *, struct error *) = {
    values_put_tools,
    values_put_matrix,
    values_put_drift,
};

struct filling {
    const struct report *report;
    struct sink *sink;
    struct error *err;
    bool failed;
};

const char *html_style(void)
{
    return report_style;
}

void html_put_hash(struct json_writer *writer, const char *key, const char *text)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const unsigned char *)text, strlen(text));
    json_put_base64(writer, key, (struct span){ (const char *)hash, sizeof(hash) });
}

static void insert(void *context, struct span name)
{
    struct filling *filling = context;
    if (span_is(name, "entries"))
        filling->failed = !entries_write(filling->report, filling->sink, filling->err);
    else
        buffer_append_string(&filling->sink->text,
                             span_is(name, "style") ? report_style : report_script);
}

bool html_write(const struct report *report, struct sink *sink, struct error *err)
{
    AUTO(document_free) struct document values = { 0 };
    struct json_writer writer = document_begin(&values);
    json_open_object(&writer, NULL);
    html_put_hash(&writer, "styleHash", report_style);
    html_put_hash(&writer, "scriptHash", report_script);
    values_put_head(&writer, report);
    values_put_groups(&writer, report, GRADE_PASSED, GROUP_ITEMS_MAX);
    for (size_t i = 0; i < COUNT(sections); i++)
        if (!sections[i](&writer, report, err))
            return false;
    json_close_object(&writer);
    if (!values_finish(&values, err))
        return false;

    struct filling filling = { report, sink, err, false };
    struct template template = { report_page, escape_markup, escape_html_marked, insert, &filling };
    template_fill(&template, values.root, &sink->text);
    return !filling.failed;
}
