/* Markdown for a pull request: what needs attention, in the room that a comment has. */
#include "common/embed.h"
#include "replay/report/escape.h"
#include "replay/report/formats.h"
#include "replay/report/template.h"
#include "replay/report/values.h"

/* GitHub takes 65,536 characters. */
#define COMMENT_BYTES ((size_t)60000)
#define GROUP_ITEMS_MAX ((size_t)50)

EMBED_TEXT(report_markdown, "replay/report/comment.md");

bool markdown_write(const struct report *report, struct sink *sink, struct error *err)
{
    (void)err;
    const struct template template = { report_markdown, escape_markdown,
                                       .quoted = escape_markdown_code };
    AUTO(document_free) struct document values = { 0 };
    for (size_t most = GROUP_ITEMS_MAX;; most /= 2) {
        struct json_writer writer = document_begin(&values);
        json_open_object(&writer, NULL);
        values_put_head(&writer, report);
        values_put_groups(&writer, report, GRADE_WAIVED, most);
        json_close_object(&writer);
        buffer_clear(&sink->text);
        template_fill(&template, document_parse(&values), &sink->text);
        if (sink->text.size <= COMMENT_BYTES || most == 0)
            return true;
    }
}
