/*
 * Mutations that keep JSON sound, since few changes of a byte get past the reader. They work on an
 * input that is one value, or on any of its lines from the first bracket on.
 */
#include "common/memory.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/libfuzzer.h"

#define PICK(choices) ((choices)[below(COUNT(choices))])

/* A value in an input, with the container that holds it. */
struct spot {
    struct json_reader reader;
    const struct json *value;
    const struct json *parent; /* NULL for a root. */
};

static unsigned state;

static size_t below(size_t bound)
{
    return bound ? (size_t)rand_r(&state) % bound : 0;
}

static void spot_free(struct spot *spot)
{
    json_reader_free(&spot->reader);
}

static struct span pick_line(struct span input)
{
    const char *before = memrchr(input.data, '\n', below(input.size));
    struct span rest = span_skip(input, before ? (size_t)(before + 1 - input.data) : 0);
    struct span line = rest;
    span_split(&rest, '\n', &line);
    while (line.size > 0 && line.data[0] != '{' && line.data[0] != '[')
        line = span_skip(line, 1);
    return line;
}

static bool spot_pick(struct spot *spot, struct span input)
{
    const struct json *root = json_parse(&spot->reader, input);
    if (!root)
        root = json_parse(&spot->reader, pick_line(input));
    if (!root)
        return false;
    const struct json *token = root + below(root->extent);
    for (const struct json *each = root; each < token; each++)
        if (each + each->extent > token)
            spot->parent = each;
    spot->value = token;
    JSON_EACH (key, json_is(spot->parent, JSON_OBJECT) ? spot->parent : NULL)
        if (key == token)
            spot->value = json_value_of(key);
    return true;
}

/* The value, from its key on where it has one. */
static struct span spot_item(const struct spot *spot)
{
    const struct json *first = spot->value - json_is(spot->parent, JSON_OBJECT);
    return (struct span){ first->data,
                          (size_t)(spot->value->data - first->data) + spot->value->size };
}

static void append_word(struct buffer *out)
{
    static struct list words;
    if (words.count == 0) {
        AUTO(buffer_free) struct buffer text = { 0 };
        fuzz_read("words", &text);
        for (struct span word, rest = buffer_span(&text); span_split(&rest, '\n', &word);)
            list_take(&words, span_copy(word));
    }
    json_put_string(&(struct json_writer){ .out = out }, NULL, words.items[below(words.count)]);
}

static void append_value(struct buffer *out, struct span donor)
{
    /* clang-format off */
    static const char *const edges[] = {
        "null", "true", "false", "0", "-0", "1", "-1", "2", "0.5", "1e400", "1e-400", "65536",
        "4294967296", "9007199254740993", "9223372036854775807", "-9223372036854775808",
        "1e9223372036854775807", "[]", "{}", "[[]]", "[{}]", "[null]", "\"\"", "\"\\u0000\"",
        "\"\\ud800\"", "\"\\u001b[2J\\u202e\"", "\"*\"", "\"/\"", "\"..\"", "\"<a>&'\\\"\\n\"",
    };
    /* clang-format on */
    AUTO(spot_free) struct spot other = { 0 };
    if (below(3) == 0)
        append_word(out);
    else if (below(2) == 0 && spot_pick(&other, donor))
        buffer_append(out, json_source(other.value));
    else
        buffer_append_string(out, PICK(edges));
}

/* Each edit appends new text, and returns the part of the input that this replaces. */

static struct span replace_value(const struct spot *spot, struct span donor, struct buffer *out)
{
    append_value(out, donor);
    return json_source(spot->value);
}

static struct span mutate_text(const struct spot *spot, struct span donor, struct buffer *out)
{
    if (!json_is(spot->value, JSON_STRING))
        return replace_value(spot, donor, out);
    AUTO(buffer_free) struct buffer text = { 0 };
    json_decode(spot->value, &text);
    size_t more = 1 + below(64);
    buffer_reserve(&text, more);
    text.size = LLVMFuzzerMutate((uint8_t *)text.data, text.size, text.size + more);
    json_put_text(&(struct json_writer){ .out = out }, NULL, buffer_span(&text));
    return json_source(spot->value);
}

static struct span wrap_value(const struct spot *spot, struct span donor, struct buffer *out)
{
    (void)donor;
    AUTO(buffer_free) struct buffer opening = { 0 };
    bool in_object = below(2);
    buffer_append_string(&opening, in_object ? "{" : "[");
    if (in_object) {
        append_word(&opening);
        buffer_append_byte(&opening, ':');
    }
    size_t depth = below(16) ? 1 : below(600);
    for (size_t i = 0; i < depth; i++)
        buffer_append(out, buffer_span(&opening));
    buffer_append(out, json_source(spot->value));
    for (size_t i = 0; i < depth; i++)
        buffer_append_string(out, in_object ? "}" : "]");
    return json_source(spot->value);
}

static struct span add_item(const struct spot *spot, struct span donor, struct buffer *out)
{
    AUTO(spot_free) struct spot other = { 0 };
    bool in_object = json_is(spot->parent, JSON_OBJECT);
    if (below(2) && spot_pick(&other, donor) && json_is(other.parent, JSON_OBJECT) == in_object) {
        buffer_append(out, spot_item(&other));
    } else {
        if (in_object) {
            append_word(out);
            buffer_append_byte(out, ':');
        }
        append_value(out, donor);
    }
    buffer_append_byte(out, ',');
    return span_head(spot_item(spot), 0);
}

static struct span remove_item(const struct spot *spot, struct span donor, struct buffer *out)
{
    (void)donor, (void)out;
    struct span item = spot_item(spot);
    if (spot->parent && item.data[item.size] == ',')
        return (struct span){ item.data, item.size + 1 };
    return spot->parent && item.data[-1] == ',' ? (struct span){ item.data - 1, item.size + 1 }
                                                : item;
}

/* An element within its list, or else a root on lines of its own. */
static struct span repeat_value(const struct spot *spot, struct span donor, struct buffer *out)
{
    if (json_is(spot->parent, JSON_OBJECT))
        return add_item(spot, donor, out);
    for (size_t count = below(8) ? 1 : below(100); count > 0; count--) {
        buffer_append(out, json_source(spot->value));
        buffer_append_byte(out, spot->parent ? ',' : '\n');
    }
    return span_head(json_source(spot->value), 0);
}

/* Returns the new size, or 0 where the input has no JSON or the result does not fit. */
static size_t edit(struct span input, struct span donor, uint8_t *out, size_t room)
{
    static struct span (*const edits[])(const struct spot *, struct span, struct buffer *) = {
        replace_value, replace_value, mutate_text, wrap_value,
        add_item,      add_item,      remove_item, repeat_value,
    };
    AUTO(spot_free) struct spot spot = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    if (!spot_pick(&spot, input))
        return 0;
    struct span old = PICK(edits)(&spot, donor, &text);
    size_t start = (size_t)(old.data - input.data);
    buffer_append(&text, span_skip(input, start + old.size));
    if (start + text.size > room)
        return 0;
    memmove(out, input.data, start);
    memcpy(out + start, buffer_span(&text).data, text.size);
    return start + text.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    state = seed;
    struct span input = { (const char *)data, size };
    size_t edited = below(5) ? edit(input, input, data, room) : 0;
    return edited ? edited : LLVMFuzzerMutate(data, size, size_min(room, size + 1 + below(256)));
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed)
{
    state = seed;
    return edit((struct span){ (const char *)data, size },
                (struct span){ (const char *)other, other_size }, out, room);
}
