/* Carrying out one edit, and showing it as a unified diff. */
#include "common/utf8.h"
#include "replay/source/source.h"

#define CONTEXT_LINES 2
#define LINE_SIZE_MAX ((size_t)2000)
#define SHOWN_AROUND ((size_t)100)

void source_apply(struct span bytes, struct source_edit edit, struct buffer *out)
{
    buffer_append(out, span_head(bytes, edit.offset));
    buffer_append(out, edit.replacement);
    buffer_append(out, span_skip(bytes, edit.offset + edit.length));
}

/* The start of the line that holds an offset. */
static size_t line_start(struct span bytes, size_t offset)
{
    const char *end = memrchr(bytes.data, '\n', offset);
    return end ? (size_t)(end + 1 - bytes.data) : 0;
}

/* The start of the line after it. */
static size_t next_line(struct span bytes, size_t offset)
{
    const char *end = memchr(bytes.data + offset, '\n', bytes.size - offset);
    return end ? (size_t)(end + 1 - bytes.data) : bytes.size;
}

static struct span between(struct span bytes, size_t from, size_t to)
{
    return span_skip(span_head(bytes, to), from);
}

static size_t count_lines(struct span text)
{
    size_t count = 0;
    for (size_t offset = 0; offset < text.size; offset = next_line(text, offset))
        count++;
    return count;
}

static void append_cut(struct span line, size_t focus, struct buffer *out)
{
    size_t start = focus - size_min(focus, SHOWN_AROUND);
    while (start < focus && utf8_is_continuation(line.data[start]))
        start++;
    struct span shown = span_head(span_skip(line, start), 3 * SHOWN_AROUND);
    bool whole = start + shown.size == line.size;
    shown.size = utf8_whole_size(shown) - span_ends_with(shown, "\n");
    buffer_append_string(out, start > 0 ? "…" : "");
    buffer_append(out, shown);
    buffer_append_string(out, whole ? "\n" : "…\n");
}

/* `focus` is where the first of the lines is edited. */
static void append_lines(char mark, struct span text, size_t focus, struct buffer *out)
{
    for (size_t offset = 0; offset < text.size; offset = next_line(text, offset)) {
        struct span line = between(text, offset, next_line(text, offset));
        buffer_append_byte(out, mark);
        if (line.size > LINE_SIZE_MAX) {
            append_cut(line, offset == 0 ? size_min(focus, line.size) : 0, out);
            continue;
        }
        buffer_append(out, line);
        if (!span_ends_with(line, "\n"))
            buffer_append_string(out, "\n\\ No newline at end of file\n");
    }
}

static bool ends_lines(struct span text)
{
    return text.size == 0 || span_ends_with(text, "\n");
}

void source_diff(const struct source_file *file, struct source_edit edit, struct buffer *out)
{
    struct span bytes = file->bytes;
    size_t start = line_start(bytes, edit.offset);
    size_t end = edit.offset + edit.length;
    AUTO(buffer_free) struct buffer added = { 0 };
    buffer_append(&added, between(bytes, start, edit.offset));
    buffer_append(&added, edit.replacement);
    if (!ends_lines(between(bytes, start, end)) || !ends_lines(buffer_span(&added))) {
        buffer_append(&added, between(bytes, end, next_line(bytes, end)));
        end = next_line(bytes, end);
    }

    size_t first = start;
    size_t last = end;
    for (int i = 0; i < CONTEXT_LINES; i++) {
        first = first > 0 ? line_start(bytes, first - 1) : 0;
        last = next_line(bytes, last);
    }
    size_t above = count_lines(span_head(bytes, first));
    size_t old_count = count_lines(between(bytes, first, last));
    size_t new_count =
        old_count - count_lines(between(bytes, start, end)) + count_lines(buffer_span(&added));

    /* A tab ends a name that has spaces. */
    const char *tab = strchr(file->name, ' ') ? "\t" : "";
    buffer_format(out, "--- a/%s%s\n+++ b/%s%s\n@@ -%zu,%zu +%zu,%zu @@\n", file->name, tab,
                  file->name, tab, above + (old_count > 0), old_count, above + (new_count > 0),
                  new_count);
    append_lines(' ', between(bytes, first, start), 0, out);
    append_lines('-', between(bytes, start, end), edit.offset - start, out);
    append_lines('+', buffer_span(&added), edit.offset - start, out);
    append_lines(' ', between(bytes, end, last), 0, out);
}
