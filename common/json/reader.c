#include "common/json/reader.h"

#include "common/json/duplicates.h"
#include "common/json/scan.h"
#include "common/memory.h"
#include "common/sweep/sweep.h"
#include "common/utf8.h"

#define WRAPPER_DEPTH ((size_t)8)
#define TAPE_AT_FIRST ((size_t)64)
#define TAPE_KEPT ((size_t)256 * 1024)

#define UNLIKELY(condition) __builtin_expect(!!(condition), false)

/* Its address stays within json_parse, into which every step is inlined: it lives in registers. */
struct parse {
    struct json_reader *reader;
    const char *start;
    const char *at;
    const char *end;
    const char *duplicate;
    struct json *next; /* The free part of the tape. */
    struct json *last;
    struct json *open; /* The innermost open container. Its `size` is the way to its parent. */
    size_t depth;

    /*
     * A bit for each stop that lies ahead, among the 64 bytes from `window` on. Finding them all
     * at once spares each short string the wait for a search of its own.
     */
    const char *window;
    uint64_t stops;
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
static int peek(struct parse *parse)
{
    for (; !UNLIKELY(parse->at == parse->end); parse->at++) {
        unsigned char byte = (unsigned char)*parse->at;
        if (!UNLIKELY(byte <= ' ') || !json_is_space((char)byte))
            return byte;
        if (byte == '\r')
            parse->reader->carriage_return = true;
    }
    return -1;
}

/* Whether this comes next. Most JSON has no white space, so that is tried first. */
static bool next_is(struct parse *parse, char byte)
{
    return !UNLIKELY(parse->at == parse->end || *parse->at != byte) || peek(parse) == byte;
}

static bool grow_tape(struct parse *parse)
{
    struct json_reader *reader = parse->reader;
    size_t count = reader->capacity;
    if (count >= (reader->wrapped ? 4 : 1) * JSON_VALUES_MAX)
        return fail(parse, JSON_TOO_MANY_VALUES);
    ptrdiff_t open = parse->open - reader->tape;
    reader->capacity = 2 * count;
    reader->tape = memory_resize(reader->tape, reader->capacity, sizeof(struct json));
    parse->open = reader->tape + open;
    parse->next = reader->tape + count;
    parse->last = reader->tape + reader->capacity;
    return true;
}

/* Adds a token for the bytes up to `end`, and moves past them. */
static bool emit(struct parse *parse, enum json_type type, const char *end, bool escaped)
{
    if (UNLIKELY(parse->next == parse->last) && !grow_tape(parse))
        return false;
    const struct json token = {
        .data = parse->at,
        .size = (uint32_t)(end - parse->at),
        .extent = 1,
        .type = type & 7U,
        .escaped = escaped,
    };
    *parse->next++ = token;
    parse->at = end;
    return true;
}

/* Reads the rest of a string that is plain up to `at`. */
static bool read_long_string(struct parse *parse, const char *at)
{
    bool *lone_surrogate = &parse->reader->lone_surrogate;
    struct span rest = { at, (size_t)(parse->end - at) };
    const char *stop = sweeps()->close_string(rest, lone_surrogate);
    if (stop)
        return emit(parse, JSON_STRING, stop + 1,
                    *at == '\\' || span_has(span_head(rest, (size_t)(stop - at)), '\\'));
    parse->at = json_scan_string(at, parse->end, lone_surrogate);
    bool in_escape = parse->at < parse->end && *parse->at == '\\';
    return fail_unless_ended(parse, in_escape ? JSON_BAD_ESCAPE : JSON_CONTROL_IN_STRING);
}

static uint64_t block_stops(const char *block)
{
    return vector_block_bits((vector_flags[]){
        json_stops(vector_load(block)),
        json_stops(vector_load(block + VECTOR_SIZE)),
        json_stops(vector_load(block + 2 * VECTOR_SIZE)),
        json_stops(vector_load(block + 3 * VECTOR_SIZE)),
    });
}

/* Starts the window here. Near the end of the text, the last block is read and moved down. */
static void move_window(struct parse *parse)
{
    size_t left = size_min((size_t)(parse->end - parse->at), VECTOR_BLOCK);
    size_t back = VECTOR_BLOCK - left;
    char room[VECTOR_BLOCK];
    const char *block = room;
    if (UNLIKELY((size_t)(parse->at - parse->start) < back))
        memcpy((char *)memset(room, 0, sizeof(room)) + back, parse->at, left);
    else
        block = parse->at - back;
    parse->window = parse->at;
    parse->stops = block_stops(block) >> back;
}

/* The first stop after the quote that opens a string here. NULL if the window does not show it. */
static const char *take_stops(struct parse *parse)
{
    uint64_t later = parse->stops & (parse->stops - 1);
    if (UNLIKELY(!later || parse->window + __builtin_ctzll(parse->stops) != parse->at))
        return NULL;
    parse->stops = later & (later - 1);
    return parse->window + __builtin_ctzll(later);
}

static bool read_string(struct parse *parse)
{
    const char *stop = take_stops(parse);
    if (!stop) {
        move_window(parse);
        stop = take_stops(parse);
    }
    if (UNLIKELY(!stop || *stop != '"'))
        return read_long_string(parse, stop ? stop : parse->at + 1);
    return emit(parse, JSON_STRING, stop + 1, false);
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
    struct json_reader *reader = parse->reader;
    if (parse->depth == reader->depth) {
        if (parse->depth == JSON_DEPTH_MAX + (reader->wrapped ? WRAPPER_DEPTH : 0))
            return fail(parse, JSON_TOO_DEEP);
        reader->depth++;
    }
    parse->depth++;
    if (!emit(parse, type, parse->at + 1, false))
        return false;
    struct json *container = parse->next - 1;
    container->size = (uint32_t)(container - parse->open);
    parse->open = container;
    return true;
}

static void close_container(struct parse *parse)
{
    struct json *container = parse->open;
    parse->open -= container->size;
    parse->depth--;
    container->size = (uint32_t)(++parse->at - container->data);
    container->extent = (size_t)(parse->next - container) & 0xFFFFFFFU;
    if (container->type == JSON_OBJECT && !json_keys_surely_differ(container) && !parse->duplicate
        && !parse->reader->allow_duplicates)
        parse->duplicate = json_find_duplicate(container);
}

/* Reads a scalar, or the bracket that opens a container. */
static bool read_value(struct parse *parse)
{
    int byte = peek(parse);
    if (byte == '"')
        return read_string(parse);
    if (byte == '-' || (byte >= '0' && byte <= '9'))
        return read_number(parse);
    switch (byte) {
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
        return fail_unless_ended(parse, JSON_BAD_VALUE);
    }
}

static bool expect(struct parse *parse, char byte, enum json_flaw flaw)
{
    if (!next_is(parse, byte))
        return fail_unless_ended(parse, flaw);
    parse->at++;
    return true;
}

static bool read_key(struct parse *parse)
{
    if (!next_is(parse, '"'))
        return fail_unless_ended(parse, JSON_NO_KEY);
    return read_string(parse) && expect(parse, ':', JSON_NO_COLON);
}

/* Closes the containers that end here, and reads up to the next value, if one is due. */
static bool read_between(struct parse *parse)
{
    while (parse->depth > 0) {
        bool in_object = parse->open->type == JSON_OBJECT;
        bool first = parse->next == parse->open + 1;
        int byte = peek(parse);
        if (byte == ',' && !first) {
            parse->at++;
        } else if (byte == (in_object ? '}' : ']')) {
            close_container(parse);
            continue;
        } else if (!first) {
            return fail_unless_ended(parse, JSON_NO_COMMA);
        }
        return !in_object || read_key(parse);
    }
    return true;
}

static bool read_text(struct parse *parse, struct span text)
{
    if (text.size > UINT32_MAX)
        return fail(parse, JSON_TOO_LARGE);
    if (!utf8_is_valid(text)) {
        parse->at += utf8_valid_prefix(text);
        return fail(parse, JSON_BAD_UTF8);
    }
    do {
        if (!read_value(parse) || !read_between(parse))
            return false;
    } while (parse->depth > 0);
    if (peek(parse) >= 0)
        return fail(parse, JSON_TRAILING_DATA);
    if (!parse->duplicate)
        return true;
    parse->at = parse->duplicate;
    return fail(parse, JSON_DUPLICATE_KEY);
}

__attribute__((flatten)) const struct json *json_parse(struct json_reader *reader, struct span text)
{
    if (reader->capacity == 0 || reader->capacity > TAPE_KEPT) {
        json_reader_free(reader);
        reader->capacity = TAPE_AT_FIRST;
        reader->tape = memory_resize(NULL, reader->capacity, sizeof(struct json));
    }
    reader->flaw = JSON_SOUND;
    reader->depth = 0;
    reader->lone_surrogate = reader->carriage_return = false;

    const char *start = text.size ? text.data : "";
    struct parse parse = {
        .reader = reader,
        .start = start,
        .at = start,
        .end = start + text.size,
        .next = reader->tape,
        .last = reader->tape + reader->capacity,
        .open = reader->tape,
    };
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
