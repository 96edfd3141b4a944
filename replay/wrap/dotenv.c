#include "replay/wrap/dotenv.h"

#include <ctype.h>

static bool is_name(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) && !span_has(span_of("_.-"), text.data[i]))
            return false;
    return text.size > 0;
}

/* A quoted value may run on into `rest`. Its lines must not be taken for names: it may be a key. */
static struct span read_value(struct span value, struct span *rest)
{
    const char *limit = rest->size > 0 ? rest->data + rest->size : value.data + value.size;
    const char *close = value.size > 0 && span_has(span_of("\"'`"), value.data[0])
        ? memchr(value.data + 1, value.data[0], (size_t)(limit - value.data - 1))
        : NULL;
    if (close && rest->size > 0 && close >= rest->data)
        *rest = span_skip(*rest, (size_t)(close - rest->data));
    if (close)
        return (struct span){ value.data + 1, (size_t)(close - value.data - 1) };
    const char *comment = value.size > 0 ? memmem(value.data, value.size, " #", 2) : NULL;
    return span_trim(span_head(value, comment ? (size_t)(comment - value.data) : value.size));
}

bool dotenv_next(struct span *text, struct span *name, struct span *value)
{
    for (struct span line; span_split(text, '\n', &line);) {
        line = span_trim(line);
        line = span_skip(line, span_starts_with(line, "export ") ? strlen("export ") : 0);
        if (!span_has(line, '=') || !span_split(&line, '=', name) || !is_name(span_trim(*name)))
            continue;
        *name = span_trim(*name);
        *value = read_value(span_trim(line), text);
        return true;
    }
    return false;
}
