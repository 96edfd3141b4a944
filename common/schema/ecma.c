#include "common/schema/ecma.h"

#include "common/buffer.h"
#include "common/json/scan.h"

#include <ctype.h>

/* The insides of classes. PCRE2's own `.` and `\s` cover other characters than ECMA's. */
#define LINE_ENDS "\n\r\u2028\u2029"
#define SPACES "\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
#define NOT_SPACES                                                                                 \
    "\\0-\b\x0e-\x1f!-\\x9f\u00a1-\u167f\u1681-\u1fff\u200b-\u2027\\u202a-\\u202e\u2030-\u205e"    \
    "\u2060-\u2fff\u3001-\ufefe\uff00-\U0010ffff"

struct rewriter {
    struct span rest;
    struct buffer out;
    bool in_class;
    bool after_set; /* The last item was an escape such as \d, which cannot start a range. */
};

/* PCRE2 knows the general categories only by their short names. */
static const char *const categories[][2] = {
    { "Letter", "L" },
    { "Cased_Letter", "L&" },
    { "Uppercase_Letter", "Lu" },
    { "Lowercase_Letter", "Ll" },
    { "Titlecase_Letter", "Lt" },
    { "Modifier_Letter", "Lm" },
    { "Other_Letter", "Lo" },
    { "Mark", "M" },
    { "Combining_Mark", "M" },
    { "Nonspacing_Mark", "Mn" },
    { "Spacing_Mark", "Mc" },
    { "Enclosing_Mark", "Me" },
    { "Number", "N" },
    { "Decimal_Number", "Nd" },
    { "digit", "Nd" },
    { "Letter_Number", "Nl" },
    { "Other_Number", "No" },
    { "Punctuation", "P" },
    { "punct", "P" },
    { "Connector_Punctuation", "Pc" },
    { "Dash_Punctuation", "Pd" },
    { "Open_Punctuation", "Ps" },
    { "Close_Punctuation", "Pe" },
    { "Initial_Punctuation", "Pi" },
    { "Final_Punctuation", "Pf" },
    { "Other_Punctuation", "Po" },
    { "Symbol", "S" },
    { "Math_Symbol", "Sm" },
    { "Currency_Symbol", "Sc" },
    { "Modifier_Symbol", "Sk" },
    { "Other_Symbol", "So" },
    { "Separator", "Z" },
    { "Space_Separator", "Zs" },
    { "Line_Separator", "Zl" },
    { "Paragraph_Separator", "Zp" },
    { "Other", "C" },
    { "Control", "Cc" },
    { "cntrl", "Cc" },
    { "Format", "Cf" },
    { "Surrogate", "Cs" },
    { "Private_Use", "Co" },
    { "Unassigned", "Cn" },
};

static bool replace(struct rewriter *rewriter, size_t size, const char *with)
{
    buffer_append_string(&rewriter->out, with);
    rewriter->rest = span_skip(rewriter->rest, size);
    return true;
}

static bool keep(struct rewriter *rewriter, size_t size)
{
    buffer_append(&rewriter->out, span_head(rewriter->rest, size));
    return replace(rewriter, size, "");
}

static bool starts_with_set(struct span text)
{
    return text.size >= 2 && text.data[0] == '\\' && span_has(span_of("dDsSwWpP"), text.data[1]);
}

static bool rewrite_property(struct rewriter *rewriter)
{
    struct span rest = span_skip(rewriter->rest, 2);
    const char *end = memchr(rest.data, '}', rest.size);
    if (!span_starts_with(rest, "{") || !end)
        return false;
    struct span name = { rest.data + 1, (size_t)(end - rest.data) - 1 };
    size_t size = name.size + 1;
    if (span_starts_with(name, "General_Category="))
        name = span_skip(name, strlen("General_Category="));
    else if (span_starts_with(name, "gc="))
        name = span_skip(name, strlen("gc="));
    for (size_t i = 0; i < COUNT(categories); i++)
        if (span_is(name, categories[i][0]))
            name = span_of(categories[i][1]);

    /* To PCRE2 a bare script's name means its extensions, so "Script=" stays. */
    keep(rewriter, strlen("\\p{"));
    buffer_append(&rewriter->out, name);
    return replace(rewriter, size, "}");
}

/* \uXXXX is spelled as in JSON, where a pair of surrogates is one character too. */
static bool rewrite_code_point(struct rewriter *rewriter)
{
    struct span rest = rewriter->rest;
    if (span_starts_with(rest, "\\u{"))
        return keep(rewriter, 2);
    uint32_t point = 0;
    size_t size = json_scan_escape(rest.data, rest.data + rest.size, &point);
    buffer_format(&rewriter->out, "\\u{%x}", point);
    return size > 0 && replace(rewriter, size, "");
}

static bool rewrite_escape(struct rewriter *rewriter)
{
    if (rewriter->rest.size < 2)
        return false;
    char letter = rewriter->rest.data[1];
    switch (letter) {
    case 's':
        return replace(rewriter, 2, rewriter->in_class ? SPACES : "[" SPACES "]");
    case 'S':
        return replace(rewriter, 2, rewriter->in_class ? NOT_SPACES : "[^" SPACES "]");
    case 'v':
        return replace(rewriter, 2, "\\x0b");
    case 'p':
    case 'P':
        return rewrite_property(rewriter);
    case 'u':
        return rewrite_code_point(rewriter);
    case 'c':
        return rewriter->rest.size > 2 && isalpha((unsigned char)rewriter->rest.data[2])
            && keep(rewriter, 3);
    default:
        return (!isalpha((unsigned char)letter) || span_has(span_of("bBdDwWfnrtxk"), letter))
            && keep(rewriter, 2);
    }
}

static bool rewrite_in_class(struct rewriter *rewriter, bool after_set)
{
    switch (rewriter->rest.data[0]) {
    case ']':
        rewriter->in_class = false;
        break;
    case '-':
        if (after_set || starts_with_set(span_skip(rewriter->rest, 1)))
            buffer_append_byte(&rewriter->out, '\\');
        break;
    case '[':
    case ':':
    case '.':
    case '=':
        /* PCRE2 would see POSIX classes in these. */
        buffer_append_byte(&rewriter->out, '\\');
        break;
    default:
        break;
    }
    return keep(rewriter, 1);
}

/* Flags, verbs, recursion and conditions belong to other dialects. */
static bool is_known_group(struct span text)
{
    if (span_starts_with(text, "(?"))
        return text.size > 2 && span_has(span_of(":=!<"), text.data[2]);
    return !span_starts_with(text, "(*");
}

static bool rewrite_item(struct rewriter *rewriter)
{
    bool after_set = rewriter->after_set;
    rewriter->after_set = starts_with_set(rewriter->rest);
    char first = rewriter->rest.data[0];
    if (first == '\\')
        return rewrite_escape(rewriter);
    if (rewriter->in_class)
        return rewrite_in_class(rewriter, after_set);
    if (first == '.')
        return replace(rewriter, 1, "[^" LINE_ENDS "]");
    rewriter->in_class = first == '[';
    return is_known_group(rewriter->rest) && keep(rewriter, 1);
}

struct pattern *ecma_compile(struct span source, struct error *err)
{
    struct rewriter rewriter = { .rest = source };
    bool known = true;
    while (known && rewriter.rest.size > 0)
        known = rewrite_item(&rewriter);

    struct pattern *pattern = NULL;
    if (known)
        pattern = pattern_compile_ecma(buffer_span(&rewriter.out), err);
    else
        error_store(err, ERROR_DEFECTS, "ECMA-262 has no such escape or group as at offset %zu",
                    source.size - rewriter.rest.size);
    buffer_free(&rewriter.out);
    return pattern;
}
