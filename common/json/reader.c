#include "common/json/reader.h"

#include "common/json/scan.h"
#include "common/memory.h"
#include "common/utf8.h"

#define WRAPPER_DEPTH ((size_t)8)
#define TAPE_KEPT ((size_t)256 * 1024)

/* Up to this many keys, comparing each pair beats sorting. */
#define FEW_KEYS ((size_t)12)

struct parse {
    struct json_reader *reader;
    const char *start;
    const char *at;
    const char *end;
    const char *duplicate;
    size_t count;
    size_t depth;
    uint32_t open[JSON_DEPTH_MAX + WRAPPER_DEPTH]; /* The tape index of each open container. */
};

static bool fail(struct parse *parse, enum json_flaw flaw)
{
    parse->reader->flaw = flaw;
    parse->reader->flaw_offset = (size_t)(parse->at - parse->start);
    return false;
}

static bool fail_unless_ended(struct parse *parse, enum json_flaw flaw)
{
    return fail(parse, parse->at == parse->end ? JSON_ENDS_EARLY : flaw);
}

/* The next byte that is not white space, or -1 at the end. */
static inline int peek(struct parse *parse)
{
    while (parse->at < parse->end && json_is_space(*parse->at))
        parse->reader->carriage_return |= *parse->at++ == '\r';
    return parse->at < parse->end ? (unsigned char)*parse->at : -1;
}

static bool grow_tape(struct parse *parse)
{
    struct json_reader *reader = parse->reader;
    if (reader->capacity >= (reader->wrapped ? 4 : 1) * JSON_VALUES_MAX)
        return fail(parse, JSON_TOO_MANY_VALUES);
    reader->capacity = reader->capacity ? 2 * reader->capacity : 64;
    reader->tape = memory_resize(reader->tape, reader->capacity, sizeof(struct json));
    return true;
}

/* Adds a token for the bytes up to `end`, and moves past them. */
static inline bool emit(struct parse *parse, enum json_type type, const char *end, bool escaped)
{
    if (parse->count == parse->reader->capacity && !grow_tape(parse))
        return false;
    parse->reader->tape[parse->count++] = (struct json){
        .data = parse->at,
        .size = (uint32_t)(end - parse->at),
        .extent = 1,
        .type = type & 7U,
        .escaped = escaped,
    };
    parse->at = end;
    return true;
}

static bool read_string(struct parse *parse)
{
    bool escaped = false;
    const char *at = json_scan_plain(parse->at + 1, parse->end);
    while (at < parse->end && *at == '\\') {
        uint32_t point;
        size_t size = json_scan_escape(at, parse->end, &point);
        if (size == 0)
            break;
        escaped = true;
        parse->reader->lone_surrogate |= point >= 0xD800 && point <= 0xDFFF;
        at = json_scan_plain(at + size, parse->end);
    }
    if (at < parse->end && *at == '"')
        return emit(parse, JSON_STRING, at + 1, escaped);
    parse->at = at;
    return fail_unless_ended(
        parse, at < parse->end && *at == '\\' ? JSON_BAD_ESCAPE : JSON_CONTROL_IN_STRING);
}

static bool read_word(struct parse *parse, const char *word, enum json_type type)
{
    if (!span_starts_with((struct span){ parse->at, (size_t)(parse->end - parse->at) }, word))
        return fail(parse, JSON_BAD_VALUE);
    return emit(parse, type, parse->at + strlen(word), false);
}

static bool read_number(struct parse *parse)
{
    const char *end = json_scan_number(parse->at, parse->end);
    return end ? emit(parse, JSON_NUMBER, end, false) : fail(parse, JSON_BAD_NUMBER);
}

static bool open_container(struct parse *parse, enum json_type type)
{
    if (parse->depth == JSON_DEPTH_MAX + (parse->reader->wrapped ? WRAPPER_DEPTH : 0))
        return fail(parse, JSON_TOO_DEEP);
    parse->open[parse->depth++] = (uint32_t)parse->count;
    if (parse->depth > parse->reader->depth)
        parse->reader->depth = parse->depth;
    return emit(parse, type, parse->at + 1, false);
}

/* Reads a scalar, or the bracket that opens a container. */
static bool read_value(struct parse *parse)
{
    int byte = peek(parse);
    switch (byte) {
    case '"':
        return read_string(parse);
    case '{':
        return open_container(parse, JSON_OBJECT);
    case '[':
        return open_container(parse, JSON_ARRAY);
    case 't':
        return read_word(parse, "true", JSON_BOOLEAN);
    case 'f':
        return read_word(parse, "false", JSON_BOOLEAN);
    case 'n':
        return read_word(parse, "null", JSON_NULL);
    default:
        if (byte == '-' || (byte >= '0' && byte <= '9'))
            return read_number(parse);
        return fail_unless_ended(parse, JSON_BAD_VALUE);
    }
}

static bool expect(struct parse *parse, char byte, enum json_flaw flaw)
{
    if (peek(parse) != byte)
        return fail_unless_ended(parse, flaw);
    parse->at++;
    return true;
}

static bool read_key(struct parse *parse)
{
    if (peek(parse) != '"')
        return fail_unless_ended(parse, JSON_NO_KEY);
    return read_string(parse) && expect(parse, ':', JSON_NO_COLON);
}

/* Sorting needs no hash, so no choice of keys can make it slow. */
static const char *duplicate_among_many(const struct json *object)
{
    size_t count = json_count(object);
    AUTO_FREE const struct json **keys = memory_new(count, sizeof(const struct json *));
    json_sort_keys(object, keys);
    for (size_t i = 1; i < count; i++)
        if (json_text_compare(keys[i - 1], keys[i]) == 0)
            return keys[i - 1] > keys[i] ? keys[i - 1]->data : keys[i]->data;
    return NULL;
}

static const char *find_duplicate(const struct json *object)
{
    const struct json *seen[FEW_KEYS];
    size_t count = 0;
    JSON_EACH (key, object) {
        if (count == FEW_KEYS)
            return duplicate_among_many(object);
        for (size_t i = 0; i < count; i++)
            if ((key->size == seen[i]->size || key->escaped || seen[i]->escaped)
                && json_text_compare(key, seen[i]) == 0)
                return key->data;
        seen[count++] = key;
    }
    return NULL;
}

static void close_container(struct parse *parse)
{
    size_t index = parse->open[--parse->depth];
    struct json *container = &parse->reader->tape[index];
    container->size = (uint32_t)(++parse->at - container->data);
    container->extent = (parse->count - index) & 0xFFFFFFFU;
    if (container->type == JSON_OBJECT && !parse->duplicate && !parse->reader->allow_duplicates)
        parse->duplicate = find_duplicate(container);
}

/* Reads the innermost open container's next item, or its end. */
static bool read_item(struct parse *parse)
{
    size_t index = parse->open[parse->depth - 1];
    bool in_object = parse->reader->tape[index].type == JSON_OBJECT;
    if (peek(parse) == (in_object ? '}' : ']')) {
        close_container(parse);
        return true;
    }
    bool first = parse->count == index + 1;
    return (first || expect(parse, ',', JSON_NO_COMMA)) && (!in_object || read_key(parse))
        && read_value(parse);
}

static bool read_text(struct parse *parse, struct span text)
{
    if (text.size > UINT32_MAX)
        return fail(parse, JSON_TOO_LARGE);
    if (!utf8_is_valid(text)) {
        parse->at += utf8_valid_prefix(text);
        return fail(parse, JSON_BAD_UTF8);
    }
    if (!read_value(parse))
        return false;
    while (parse->depth > 0)
        if (!read_item(parse))
            return false;
    if (peek(parse) >= 0)
        return fail(parse, JSON_TRAILING_DATA);
    if (!parse->duplicate)
        return true;
    parse->at = parse->duplicate;
    return fail(parse, JSON_DUPLICATE_KEY);
}

const struct json *json_parse(struct json_reader *reader, struct span text)
{
    if (reader->capacity > TAPE_KEPT)
        json_reader_free(reader);
    reader->flaw = JSON_SOUND;
    reader->depth = 0;
    reader->lone_surrogate = reader->carriage_return = false;

    /* Filled field by field, because clearing `open` would cost more than a small parse. */
    struct parse parse;
    parse.reader = reader;
    parse.start = parse.at = text.size ? text.data : "";
    parse.end = parse.start + text.size;
    parse.duplicate = NULL;
    parse.count = parse.depth = 0;
    return read_text(&parse, text) ? reader->tape : NULL;
}

void json_reader_free(struct json_reader *reader)
{
    free(reader->tape);
    reader->tape = NULL;
    reader->capacity = 0;
}

static const struct {
    const char *cause;
    const char *remedy;
} flaws[] = {
    [JSON_SOUND] = { "the JSON is sound", "" },
    [JSON_ENDS_EARLY] = { "the JSON ends too early", "Close each string, list and object." },
    [JSON_BAD_UTF8] = { "the text is not valid UTF-8", "Save it as UTF-8." },
    [JSON_BAD_VALUE] = { "expected a value",
                         "Put text in straight double quotes, and write true, false and null in "
                         "lower case." },
    [JSON_BAD_NUMBER] = { "the number is malformed", "Write it like 30000, -1 or 0.5." },
    [JSON_BAD_ESCAPE] = { "the backslash starts no valid escape", "Write a backslash as \\\\." },
    [JSON_CONTROL_IN_STRING] = { "a string holds a line end or a control character",
                                 "Close the string with \", or write the character as \\n or "
                                 "\\t." },
    [JSON_NO_KEY] = { "expected a key", "Put each key in straight double quotes." },
    [JSON_NO_COLON] = { "expected a colon after the key", "Write \"key\": value." },
    [JSON_NO_COMMA] = { "expected a comma or a closing bracket",
                        "Add the comma before this point, or close the list or object." },
    [JSON_TRAILING_DATA] = { "more text follows the JSON", "Remove it, or check the brackets." },
    [JSON_DUPLICATE_KEY] = { "a key appears twice in one object", "Keep one of the two." },
    [JSON_TOO_DEEP] = { "the JSON is nested deeper than 512 levels", "Nest it less deeply." },
    [JSON_TOO_MANY_VALUES] = { "the JSON has more than 16,777,216 values", "Split it up." },
    [JSON_TOO_LARGE] = { "the JSON is larger than 4 GiB", "Split it up." },
};

const char *json_flaw_cause(enum json_flaw flaw)
{
    return flaws[flaw].cause;
}

const char *json_flaw_remedy(enum json_flaw flaw)
{
    return flaws[flaw].remedy;
}
