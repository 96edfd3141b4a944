#include "common/schema/locator.h"

#include "common/json/scan.h"

/* Each part keeps its delimiter, so an empty part is an absent one. */
struct parts {
    struct span scheme;
    struct span authority;
    struct span path;
    struct span query;
    struct span fragment;
};

/* The index of the first of the `stops` from `from` on, or the size. */
static size_t find_stop(struct span text, size_t from, const char *stops)
{
    while (from < text.size && !span_has(span_of(stops), text.data[from]))
        from++;
    return from;
}

static struct span take(struct span *rest, size_t size)
{
    struct span head = span_head(*rest, size);
    *rest = span_skip(*rest, size);
    return head;
}

static struct parts split(struct span rest)
{
    struct parts parts = { 0 };
    size_t colon = find_stop(rest, 0, ":/?#");
    if (colon > 0 && span_starts_with(span_skip(rest, colon), ":"))
        parts.scheme = take(&rest, colon + 1);
    if (span_starts_with(rest, "//"))
        parts.authority = take(&rest, find_stop(rest, 2, "/?#"));
    parts.path = take(&rest, find_stop(rest, 0, "?#"));
    parts.query = take(&rest, find_stop(rest, 0, "#"));
    parts.fragment = rest;
    return parts;
}

/* Up to and including the last slash. */
static struct span folder_of(struct span path)
{
    while (path.size > 0 && path.data[path.size - 1] != '/')
        path.size--;
    return path;
}

static void append_without_dots(struct buffer *out, struct span path)
{
    if (span_starts_with(path, "/"))
        buffer_append(out, take(&path, 1));
    size_t floor = out->size;
    while (path.size > 0) {
        size_t size = find_stop(path, 0, "/");
        struct span name = span_head(path, size);
        struct span segment = take(&path, size + 1);
        if (!span_is(name, ".") && !span_is(name, ".."))
            buffer_append(out, segment);
        else if (name.size == 2 && out->size > floor)
            out->size =
                floor + folder_of((struct span){ out->data + floor, out->size - floor - 1 }).size;
    }
}

static void append_decoded(struct buffer *out, struct span text)
{
    for (size_t i = 0; i < text.size; i++) {
        bool escape = text.data[i] == '%' && i + 2 < text.size;
        int high = escape ? json_hex_digit(text.data[i + 1]) : -1;
        int low = escape ? json_hex_digit(text.data[i + 2]) : -1;
        if (high >= 0 && low >= 0) {
            buffer_append_byte(out, (char)(high << 4 | low));
            i += 2;
        } else {
            buffer_append_byte(out, text.data[i]);
        }
    }
}

void locator_resolve(struct span base, struct span reference, struct buffer *uri,
                     struct buffer *fragment)
{
    struct parts from = split(base);
    struct parts to = split(reference);
    AUTO(buffer_free) struct buffer path = { 0 };
    if (to.scheme.size == 0 && to.authority.size == 0) {
        to.authority = from.authority;
        if (to.path.size == 0 && to.query.size == 0)
            to.query = from.query;
        if (to.path.size == 0)
            buffer_append(&path, from.path);
        else if (to.path.data[0] != '/' && from.authority.size > 0 && from.path.size == 0)
            buffer_append_byte(&path, '/');
        else if (to.path.data[0] != '/')
            buffer_append(&path, folder_of(from.path));
    }
    buffer_append(&path, to.path);

    buffer_append(uri, to.scheme.size > 0 ? to.scheme : from.scheme);
    buffer_append(uri, to.authority);
    append_without_dots(uri, buffer_span(&path));
    buffer_append(uri, to.query);
    append_decoded(fragment, span_skip(to.fragment, 1));
}
