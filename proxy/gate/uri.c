#include "proxy/gate/uri.h"

#include "common/buffer.h"
#include "common/json/scan.h"

/* Decodes until nothing is left to decode, in one pass: each new byte may complete an escape. */
static void decode_fully(struct span uri, struct buffer *out)
{
    for (size_t i = 0; i < uri.size; i++) {
        buffer_append_byte(out, uri.data[i]);
        while (out->size >= 3) {
            char *escape = out->data + out->size - 3;
            int high = json_hex_digit(escape[1]), low = json_hex_digit(escape[2]);
            if (escape[0] != '%' || high < 0 || low < 0)
                break;
            escape[0] = (char)(high << 4 | low);
            out->size -= 2;
        }
    }
}

/* URL parsers drop tabs and line ends, trim spaces, and take a backslash for a slash. */
static bool can_climb(struct span uri)
{
    size_t start = 0;
    for (size_t i = 0; i <= uri.size; i++) {
        if (i < uri.size && (unsigned char)uri.data[i] < ' ')
            return true;
        if (i < uri.size && !strchr("/\\?#;: ", uri.data[i]))
            continue;
        if (span_is(span_skip(span_head(uri, i), start), ".."))
            return true;
        start = i + 1;
    }
    return false;
}

static struct span before_query(struct span uri)
{
    size_t size = 0;
    while (size < uri.size && uri.data[size] != '?' && uri.data[size] != '#')
        size++;
    return span_head(uri, size);
}

bool uri_matches(struct span uri, const char *pattern)
{
    if (span_is(uri, pattern) || strcmp(pattern, "*") == 0)
        return true;
    if (!span_matches(uri, pattern)
        || (!strpbrk(pattern, "?#") && !span_matches(before_query(uri), pattern)))
        return false;
    AUTO(buffer_free) struct buffer decoded = { 0 };
    decode_fully(uri, &decoded);
    return !can_climb(buffer_span(&decoded));
}
