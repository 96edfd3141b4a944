#include "tests/unit/support/validate.h"

#include "common/json/reader.h"
#include "common/memory.h"
#include "common/utf8.h"
#include "tests/unit/support/test.h"

#include <stdio.h>

static char outcome[2048];

static char *swap(char *text, char from, char to)
{
    for (char *at = text; (at = strchr(at, from));)
        *at = to;
    return text;
}

static const struct json *parse(struct json_reader *reader, char *sketch)
{
    const struct json *root = json_parse(reader, span_of(swap(sketch, '\'', '"')));
    ck_assert_msg(root, "not JSON: %.200s", sketch);
    return root;
}

/* The source is gone on return, so the sanitizers would see a schema that points into it. */
static struct schema *compile(const char *sketch, struct schema_options options)
{
    AUTO_FREE char *text = string_copy(sketch);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct schema_defect defect;
    struct schema *schema = schema_compile(parse(&reader, text), options, &defect);
    if (!schema)
        snprintf(outcome, sizeof(outcome), "%s at %.*s: %s. %s",
                 defect.unsupported ? "unsupported" : "defect", (int)size_min(defect.at->size, 60),
                 defect.at->data, defect.message, defect.recovery);
    return schema;
}

const char *validate_with(struct schema_options options, const char *schema, const char *instance)
{
    struct schema *compiled = compile(schema, options);
    if (!compiled)
        return swap(outcome, '"', '\'');

    AUTO_FREE char *text = string_copy(instance);
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct schema_failure failure;
    enum schema_verdict verdict = schema_check(compiled, parse(&reader, text), &failure);
    schema_free(compiled);
    if (verdict == SCHEMA_VALID)
        return "valid";
    snprintf(outcome, sizeof(outcome), "%s%s: %s", verdict == SCHEMA_GAVE_UP ? "gave up at " : "",
             failure.pointer, failure.cause);
    ck_assert(utf8_is_valid(span_of(outcome)));
    return swap(outcome, '"', '\'');
}

char *validate_repeat(const char *head, const char *part, size_t count, const char *tail)
{
    struct buffer out = { 0 };
    buffer_append_string(&out, head);
    for (size_t i = 0; i < count; i++) {
        for (const char *at = part; *at; at++) {
            if (*at == '#')
                buffer_format(&out, "%zu", i);
            else
                buffer_append_byte(&out, *at);
        }
    }
    buffer_append_string(&out, tail);
    buffer_append_byte(&out, '\0');
    return out.data;
}
