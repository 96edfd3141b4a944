#include "tests/unit/support/repeat.h"

#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "tests/unit/support/sample.h"

static struct list texts;
static struct json_reader *readers;
static size_t reader_count;

static void append_units(struct buffer *text, struct span unit, size_t count)
{
    if (unit.size == 1) {
        memset(buffer_reserve(text, count), unit.data[0], count);
        text->size += count;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct span rest = unit;
        for (struct span part; span_has(rest, '#') && span_split(&rest, '#', &part);)
            buffer_format(text, "%.*s%zu", (int)part.size, part.data, i);
        buffer_append(text, rest);
    }
}

const char *repeat(const char *model, size_t count)
{
    struct buffer text = { 0 };
    struct span rest = span_of(sample_json(model));
    for (struct span plain, unit; span_split(&rest, '<', &plain);) {
        buffer_append(&text, plain);
        if (!span_split(&rest, '>', &unit))
            break;
        append_units(&text, unit, count);
        if (span_starts_with(rest, "]") || span_starts_with(rest, "}"))
            text.size -= span_ends_with(buffer_span(&text), ",");
    }
    buffer_string(&text);
    list_take(&texts, text.data);
    return text.data;
}

const char *padded(const char *model, size_t size)
{
    return repeat(model, size - (strlen(model) - strlen("<x>")));
}

const struct json *parsed(const char *text)
{
    struct json_reader *reader = ARRAY_PUSH(readers, reader_count);
    *reader = (struct json_reader){ 0 };
    const struct json *root = json_parse(reader, span_of(text));
    ck_assert_msg(root, "no JSON: %.500s", text);
    return root;
}

size_t figure_at(const struct json *root, const char *pointer)
{
    const struct json *value = json_at(root, span_of(pointer));
    ck_assert_msg(value, "no %s in %.*s", pointer, (int)size_min(root->size, 1500), root->data);
    return json_is(value, JSON_NUMBER) ? (size_t)json_to_double(value) : json_count(value);
}
