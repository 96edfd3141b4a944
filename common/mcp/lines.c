#include "common/mcp/lines.h"

#include "common/io.h"
#include "common/json/scan.h"

#define READ_SIZE (256 * KIB)

static void discard(struct lines *lines, struct span bytes)
{
    if (lines->discarded == 0) {
        lines->salvage = (struct salvage){ 0 };
        lines->head.size = 0;
        buffer_append(&lines->head, span_head(bytes, LINE_HEAD_KEPT));
    }
    salvage_feed(&lines->salvage, bytes);
    lines->discarded += bytes.size;
}

/* Keeps the start of a line for later, unless it is already too long. */
static void await_more(struct lines *lines, struct span partial)
{
    /* A last CR may be half of the line's end, so it waits for the next byte. */
    partial.size -= span_ends_with(partial, "\r");
    if (lines->discarded > 0 || partial.size > lines->limit) {
        discard(lines, partial);
        lines->start += partial.size;
    }
    buffer_consume(&lines->input, lines->start);
    lines->start = 0;
    lines->searched = lines->input.size;
}

static struct line finish(struct lines *lines, struct span bytes, bool fragment)
{
    if (span_ends_with(bytes, "\r"))
        bytes.size--;
    if (lines->discarded == 0 && bytes.size <= lines->limit)
        return (struct line){ .bytes = bytes, .size = bytes.size, .fragment = fragment };

    discard(lines, bytes);
    struct line line = { buffer_span(&lines->head), lines->discarded, &lines->salvage, fragment };
    lines->discarded = 0;
    return line;
}

static bool is_blank(const struct line *line)
{
    for (size_t i = 0; i < line->bytes.size; i++)
        if (!json_is_space(line->bytes.data[i]))
            return false;
    return !line->oversized;
}

bool lines_next(struct lines *lines, struct line *line)
{
    do {
        struct span input = buffer_span(&lines->input);
        struct span rest = span_skip(input, lines->start);
        const char *end = memchr(input.data + lines->searched, '\n', input.size - lines->searched);
        if (!end && !(lines->ended && rest.size + lines->discarded > 0)) {
            await_more(lines, rest);
            return false;
        }
        struct span bytes = end ? span_head(rest, (size_t)(end - rest.data)) : rest;
        lines->start = lines->searched = lines->start + bytes.size + (end != NULL);
        *line = finish(lines, bytes, !end);
    } while (is_blank(line));
    return true;
}

ssize_t lines_fill(struct lines *lines, int fd)
{
    ssize_t count = io_read_some(fd, &lines->input, READ_SIZE);
    lines->ended = count == 0 || (count < 0 && errno != EAGAIN);
    return count;
}

void lines_free(struct lines *lines)
{
    buffer_free(&lines->input);
    buffer_free(&lines->head);
}
