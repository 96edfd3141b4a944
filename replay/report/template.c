#include "replay/report/template.h"

struct scope {
    const struct json *value;
    const struct scope *outer;
};

struct tag {
    char sign; /* NUL for none. */
    struct span name;
    struct span before;
};

/* Takes the text up to the end of the next tag off `rest`. */
static bool next_tag(const struct template *template, struct span *rest, struct tag *tag)
{
    const char *open = memmem(rest->data, rest->size, "{{", 2);
    const char *close = open ? strstr(open, "}}") : NULL;
    if (!close)
        return false;
    bool has_sign = strchr("*#^/=>&", open[2]) != NULL;
    const char *name = open + 2 + has_sign;
    *tag = (struct tag){ .name = { name, (size_t)(close - name) },
                         .before = { rest->data, (size_t)(open - rest->data) } };
    if (has_sign)
        tag->sign = open[2];

    const char *margin = open;
    while (margin > rest->data && margin[-1] == ' ')
        margin--;
    bool alone = has_sign && strchr("#^/=>", tag->sign) && close[2] == '\n'
        && (margin == template->text || margin[-1] == '\n');
    if (alone)
        tag->before.size = (size_t)(margin - rest->data);
    *rest = span_skip(*rest, (size_t)(close - rest->data) + 2 + alone);
    return true;
}

static bool opens_block(const struct tag *tag)
{
    return tag->sign == '#' || tag->sign == '^' || tag->sign == '=';
}

/* Takes the rest of a block that has begun off `rest`, and gives its inside. */
static struct span take_block(const struct template *template, struct span *rest)
{
    const char *start = rest->data;
    struct tag tag = { .before = *rest };
    for (size_t depth = 1; depth > 0 && next_tag(template, rest, &tag);)
        depth = depth + opens_block(&tag) - (tag.sign == '/');
    return (struct span){ start, (size_t)(tag.before.data - start) + tag.before.size };
}

static struct span find_block(const struct template *template, struct span name)
{
    struct tag tag;
    for (struct span rest = span_of(template->text); next_tag(template, &rest, &tag);)
        if (tag.sign == '=' && span_equals(tag.name, name))
            return take_block(template, &rest);
    return span_of("");
}

static const struct json *look_up(const struct scope *scope, struct span name)
{
    if (span_is(name, "."))
        return scope->value;
    for (; scope; scope = scope->outer) {
        const struct json *value = json_member_named(scope->value, name);
        if (value)
            return value;
    }
    return NULL;
}

static bool is_empty(const struct json *value)
{
    static const char *const empties[] = { "", "null", "false", "0", "\"\"", "[]" };
    for (size_t i = 0; i < COUNT(empties); i++)
        if (span_is(json_source(value), empties[i]))
            return true;
    return false;
}

static void put_value(const struct template *template, const struct tag *tag,
                      const struct json *value, struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text =
        json_is(value, JSON_NUMBER) ? json_source(value) : json_text(value, &scratch);
    (tag->sign == '*' ? template->quoted : template->plain)(out, text);
}

static void fill(const struct template *template, struct span rest, const struct scope *scope,
                 struct buffer *out)
{
    for (struct tag tag; next_tag(template, &rest, &tag);) {
        buffer_append(out, tag.before);
        const struct json *value = look_up(scope, tag.name);
        struct span block = opens_block(&tag) ? take_block(template, &rest) : span_of("");
        if (tag.sign == '#' && json_is(value, JSON_ARRAY)) {
            JSON_EACH (element, value)
                fill(template, block, &(struct scope){ element, scope }, out);
        } else if (tag.sign == (is_empty(value) ? '^' : '#')) {
            fill(template, block, tag.sign == '#' ? &(struct scope){ value, scope } : scope, out);
        } else if (tag.sign == '>') {
            fill(template, find_block(template, tag.name), scope, out);
        } else if (tag.sign == '&') {
            template->insert(template->context, tag.name);
        } else if (!tag.sign || tag.sign == '*') {
            put_value(template, &tag, value, out);
        }
    }
    buffer_append(out, rest);
}

void template_fill(const struct template *template, const struct json *values, struct buffer *out)
{
    fill(template, span_of(template->text), &(struct scope){ values, NULL }, out);
}
