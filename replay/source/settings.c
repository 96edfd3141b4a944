/* The sites of YAML, TOML, INI and plain text, which are read a line at a time. */
#include "replay/source/sites.h"

#include <ctype.h>

#define SWITCHES "true false True False TRUE FALSE yes no Yes No on off enabled disabled allow deny"

/* What opens and closes a stretch that is left alone. */
static const char *const blocks[][2] = {
    { "/*", "*/" },
    { "<!--", "-->" },
    { "\"\"\"", "\"\"\"" },
    { "'''", "'''" },
};

static size_t indent_of(struct span line)
{
    return (size_t)(span_trim(line).data - line.data);
}

static bool starts_word(struct span line, size_t offset)
{
    return offset == 0 || span_has(span_of(" \t=:,[{"), line.data[offset - 1]);
}

/* The line up to its comment or block. `closer` is set where a block goes on past the line. */
static struct span without_comment(struct span line, const char **closer)
{
    char quote = 0;
    for (size_t i = 0; i < line.size; i++) {
        struct span rest = span_skip(line, i);
        if (quote) {
            i += quote == '"' && rest.data[0] == '\\';
            if (rest.data[0] == quote)
                quote = 0;
            continue;
        }
        for (size_t j = 0; j < COUNT(blocks) && starts_word(line, i); j++) {
            if (span_starts_with(rest, blocks[j][0])) {
                struct span inside = span_skip(rest, strlen(blocks[j][0]));
                *closer = span_contains(inside, span_of(blocks[j][1])) ? NULL : blocks[j][1];
                return span_head(line, j < 2 ? i : 0);
            }
        }
        bool after_space = i == 0 || isspace((unsigned char)line.data[i - 1]);
        bool after_quote = i > 0 && span_has(span_of("\"'"), line.data[i - 1]);
        if ((after_space || after_quote)
            && (span_has(span_of("#;"), rest.data[0]) || span_starts_with(rest, "//")))
            return span_head(line, i);
        if (starts_word(line, i) && span_has(span_of("\"'"), rest.data[0]))
            quote = rest.data[0];
    }
    return line;
}

/* What follows `key:`, `key =` or a list's dash. Empty where the line has no value. */
static struct span value_of(struct span line)
{
    for (size_t i = 1; i < line.size; i++) {
        bool spaced = i + 1 == line.size || isspace((unsigned char)line.data[i + 1]);
        if (line.data[i] == '=' || (line.data[i] == ':' && spaced))
            return span_trim(span_skip(line, i + 1));
    }
    return span_starts_with(line, "- ") ? span_trim(span_skip(line, 2)) : span_head(line, 0);
}

static bool is_balanced(struct span line)
{
    int depth = 0;
    for (size_t i = 0; i < line.size && depth >= 0; i++)
        depth += span_has(span_of("[{"), line.data[i]) - span_has(span_of("]}"), line.data[i]);
    return depth == 0;
}

static void add_value(struct sites *sites, struct span value)
{
    if (span_ends_with(value, ",") || span_ends_with(value, ";"))
        value.size--;
    if (value.size == 0 || span_has(span_of("[{|>&*!"), value.data[0])
        || sites_add_opposite(sites, SOURCE_BOOLEAN, value, SWITCHES)
        || sites_add_number(sites, span_skip(value, value.data[0] == '-')))
        return;
    if (!span_has(span_of("\"'"), value.data[0]))
        sites_add(sites, SOURCE_STRING, value, SITE_TEXT);
    else if (value.size > 1 && value.data[value.size - 1] == value.data[0])
        sites_add(sites, SOURCE_STRING, span_head(span_skip(value, 1), value.size - 2), SITE_TEXT);
}

static struct span take_line(struct span *rest)
{
    struct span line = source_line_around(*rest, rest->data, rest->size);
    *rest = span_skip(*rest,
                      line.size + (span_starts_with(span_skip(*rest, line.size), "\r\n") ? 2 : 1));
    return line;
}

/* Whether the lines that follow are indented under this one, and would be left without it. */
static bool has_children(struct span line, struct span rest)
{
    struct span next = take_line(&rest);
    return span_trim(next).size > 0 && indent_of(next) > indent_of(line);
}

void sites_find_in_settings(struct sites *sites)
{
    const char *closer = NULL;
    for (struct span rest = sites->text; rest.size > 0;) {
        struct span line = take_line(&rest);
        if (closer) {
            closer = span_contains(line, span_of(closer)) ? NULL : closer;
            continue;
        }
        struct span code = span_trim(without_comment(line, &closer));
        if (code.size == 0 || line.size > SITE_LINE_SIZE_MAX || !is_balanced(code)
            || code.data[0] == '[' || span_starts_with(code, "---") || span_ends_with(code, "\\"))
            continue;
        add_value(sites, value_of(code));
        if (!span_ends_with(code, ":") && !has_children(line, rest))
            sites_add_removal(sites, code);
    }
}
