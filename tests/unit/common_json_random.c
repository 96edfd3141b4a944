/* The reader and writer against jansson, and the short vector paths against scalar twins. */
#include "common/json/reader.h"
#include "common/json/scan.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/utf8.h"
#include "tests/unit/support/jansson_twin.h"
#include "tests/unit/support/test.h"

#define DOCUMENTS 20000
#define PICK(choices) ((choices)[test_random(COUNT(choices))])

/* Each assertion costs Check a write, so long loops speak only when they fail. */
static void require(bool holds, const char *claim, struct span text)
{
    if (!holds)
        ck_abort_msg("not so that %s: %.*s", claim, (int)size_min(text.size, 1500), text.data);
}

static void add_space(struct buffer *out)
{
    static const char *const spaces[] = { "", "", "", " ", "\n", "\t", "\r\n  " };
    buffer_append_string(out, PICK(spaces));
}

/* The same characters come in several spellings, so that keys collide only once decoded. */
static void add_string(struct buffer *out, size_t pieces_max)
{
    static const char *const pieces[] = {
        "a",     "\\u0061",
        "é",     "\\u00E9",
        "😀",     "\\ud83d\\ude00",
        "/",     "\\/",
        "\\n",   "\\u000a",
        "\\\"",  "\\\\",
        "\\b",   "\\f",
        "\\r",   "\\t",
        "€",     "\x7f",
        "[{:,",  "\\uffff",
        "\\\\u", "a run that is longer than one vector",
    };
    buffer_append_byte(out, '"');
    for (size_t count = test_random(pieces_max + 1); count > 0; count--)
        buffer_append_string(out, PICK(pieces));
    buffer_append_byte(out, '"');
}

static void add_number(struct buffer *out)
{
    static const char *const exponents[] = { "e", "E", "e+", "e-", "E-0" };
    buffer_format(out, "%s%zu", test_random(3) ? "" : "-", test_random(1U << test_random(24)));
    if (test_random(3) == 0)
        buffer_format(out, ".%03zu", test_random(100000));
    if (test_random(4) == 0) {
        buffer_append_string(out, PICK(exponents));
        buffer_format(out, "%zu", test_random(40));
    }
}

static void add_value(struct buffer *out, size_t depth);

static void add_container(struct buffer *out, bool is_object, size_t depth)
{
    /* Some objects are large enough that the reader sorts their keys. */
    size_t count = test_random(test_random(10) ? 5 : 20);
    buffer_append_byte(out, is_object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(out, i > 0 ? "," : "");
        if (is_object) {
            add_space(out);
            add_string(out, count < 5 ? 3 : 12);
            add_space(out);
            buffer_append_byte(out, ':');
        }
        add_value(out, depth - 1);
    }
    add_space(out);
    buffer_append_byte(out, is_object ? '}' : ']');
}

static void add_value(struct buffer *out, size_t depth)
{
    static const char *const words[] = { "true", "false", "null", "\"\\u0000\"" };
    size_t choice = test_random(depth > 0 ? 6 : 3);
    add_space(out);
    if (choice == 0)
        buffer_append_string(out, PICK(words));
    else if (choice == 1)
        add_number(out);
    else if (choice == 2)
        add_string(out, 6);
    else
        add_container(out, choice > 3, depth);
    add_space(out);
}

static void mutate(struct buffer *text)
{
    static const char telling[] = "{}[]\",:\\/-+.eEu019dtfn \n";
    char *bytes = buffer_reserve(text, 1) - text->size;
    size_t at = test_random(text->size);
    size_t choice = test_random(8);
    if (choice == 0) {
        text->size = at + 1;
    } else if (choice == 1 && text->size > 1) {
        memmove(bytes + at, bytes + at + 1, --text->size - at);
    } else if (choice == 2) {
        bytes[at] = (char)test_random(256);
    } else {
        if (choice == 3)
            memmove(bytes + at + 1, bytes + at, text->size++ - at);
        bytes[at] = PICK(telling);
    }
}

/* A copy with no room after it, so that the sanitizer sees any read past the end. */
static char *tight_copy(struct span text)
{
    return memcpy(memory_new(text.size, 1), text.data, text.size);
}

/* Returns jansson's verdict, once ours is shown to match it. */
static enum twin_verdict compare(struct json_reader *reader, struct span source)
{
    AUTO_FREE char *copy = tight_copy(source);
    struct span text = { copy, source.size };
    const struct json *root = json_parse(reader, text);
    enum twin_verdict verdict = twin_judge(text);
    if (verdict == TWIN_ABSTAINS || (root && reader->lone_surrogate))
        return TWIN_ABSTAINS;
    require((root != NULL) == (verdict == TWIN_ACCEPTS), "both give one verdict", text);
    if (!root) {
        require(reader->flaw_offset <= text.size, "the flaw lies in the text", text);
        return verdict;
    }
    AUTO(buffer_free) struct buffer ours = { 0 };
    json_put_value(&(struct json_writer){ .out = &ours }, NULL, root);
    require(twin_same(text, buffer_span(&ours)), "jansson reads our rewrite alike", text);
    return verdict;
}

TEST(reader_agrees_with_jansson_on_random_documents)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(json_reader_free) struct json_reader second = { 0 };
    size_t duplicates = 0;
    for (size_t i = 0; i < DOCUMENTS; i++) {
        AUTO(buffer_free) struct buffer document = { 0 };
        AUTO(buffer_free) struct buffer theirs = { 0 };
        add_value(&document, 3);
        struct span text = buffer_span(&document);
        if (compare(&reader, text) != TWIN_ACCEPTS) {
            require(reader.flaw == JSON_DUPLICATE_KEY, "only a duplicate key is refused", text);
            duplicates++;
            continue;
        }
        twin_rewrite(text, &theirs);
        require(json_same(json_parse(&reader, text), json_parse(&second, buffer_span(&theirs))),
                "we read jansson's rewrite alike", text);
    }
    ck_assert_uint_gt(duplicates, DOCUMENTS / 20);
    ck_assert_uint_lt(duplicates, DOCUMENTS / 2);
}

TEST(reader_agrees_with_jansson_on_mutated_documents)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    size_t verdicts[TWIN_ABSTAINS + 1] = { 0 };
    for (size_t i = 0; i < DOCUMENTS; i++) {
        AUTO(buffer_free) struct buffer document = { 0 };
        add_value(&document, 2);
        for (size_t round = 0; round < 3; round++) {
            mutate(&document);
            verdicts[compare(&reader, buffer_span(&document))]++;
        }
    }
    ck_assert_uint_gt(verdicts[TWIN_ACCEPTS], DOCUMENTS / 5);
    ck_assert_uint_gt(verdicts[TWIN_REFUSES], DOCUMENTS);
    ck_assert_uint_lt(verdicts[TWIN_ABSTAINS], DOCUMENTS / 20);
}

TEST(any_bytes_are_written_as_valid_json_and_come_back)
{
    static const char *const pieces[] = { "plain text, long enough", "\"", "\\", "é", "😀" };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t in_base64 = 0;
    for (size_t i = 0; i < DOCUMENTS; i++) {
        AUTO(buffer_free) struct buffer bytes = { 0 };
        AUTO(buffer_free) struct buffer out = { 0 };
        for (size_t count = test_random(8); count > 0; count--) {
            buffer_append_string(&bytes, PICK(pieces));
            buffer_append_byte(&bytes, (char)test_random(150));
        }
        struct json_writer writer = { .out = &out };
        json_open_object(&writer, NULL);
        json_put_text(&writer, "lossy", buffer_span(&bytes));
        json_put_bytes(&writer, "exact", buffer_span(&bytes));
        json_close_object(&writer);

        struct span text = buffer_span(&out), back;
        const struct json *root = json_parse(&reader, text);
        require(twin_judge(text) == TWIN_ACCEPTS, "jansson reads it", text);
        require(json_member_bytes(root, "exact", &scratch, &back)
                    && span_equals(back, buffer_span(&bytes)),
                "the bytes come back", text);
        in_base64 += json_member(root, "exactBase64") != NULL;
    }
    ck_assert(in_base64 > 0 && in_base64 < DOCUMENTS);
}

TEST(string_scan_matches_its_scalar_twin_for_each_byte_in_each_place)
{
    for (size_t size = 1; size <= 3 * VECTOR_SIZE + 1; size++) {
        AUTO_FREE char *text = memory_new(size, 1);
        for (size_t trial = 0; trial < size * 256; trial++) {
            memset(text, 'a', size);
            text[trial / 256] = (char)trial;
            require(json_scan_plain(text, text + size) == json_scan_plain_scalar(text, text + size),
                    "both stop at one byte", (struct span){ text, size });
        }
    }
}

TEST(every_code_point_round_trips_and_no_surrogate_does)
{
    for (uint32_t point = 0; point <= 0x10FFFF; point++) {
        char room[4];
        struct span text = { room, utf8_encode(point, room) };
        uint32_t back = UINT32_MAX;
        bool valid = point < 0xD800 || point > 0xDFFF;
        require(utf8_decode(text, &back) == (valid ? text.size : 0) && (back == point) == valid
                    && utf8_is_valid(text) == valid,
                "it round-trips", text);
    }
}

TEST(a_decimal_is_written_as_printf_writes_it)
{
    static const double divisors[] = { 1, 2, 8, 1000, 2000, 20000, 3, 7e5, 1e-7, 1e12, -16, -1e9 };
    AUTO(buffer_free) struct buffer ours = { 0 };
    AUTO(buffer_free) struct buffer expected = { 0 };
    for (size_t i = 0; i < 5 * DOCUMENTS; i++) {
        double value = (double)test_random((size_t)1 << test_random(31)) / PICK(divisors);
        int digits = (int)test_random(12);
        ours.size = expected.size = 0;
        json_put_decimal(&(struct json_writer){ .out = &ours }, NULL, value, digits);
        buffer_format(&expected, "%.*f", digits, value);
        require(span_equals(buffer_span(&ours), buffer_span(&expected)), "the digits are these",
                buffer_span(&expected));
    }
}

TEST(picking_members_gives_what_looking_each_up_does)
{
    static const struct span names[] = { SPAN("a"),  SPAN(""),  SPAN("é"),
                                         SPAN("/"),  SPAN("😀"), SPAN("\n"),
                                         SPAN("aé"), SPAN("€"), SPAN("a[{:,€") };
    AUTO(json_reader_free) struct json_reader reader = { .allow_duplicates = true };
    size_t found = 0;
    for (size_t round = 0; round < DOCUMENTS / 4; round++) {
        AUTO(buffer_free) struct buffer document = { 0 };
        add_container(&document, true, 2);
        struct span text = buffer_span(&document);
        const struct json *root = json_parse(&reader, text);
        require(reader.carriage_return == span_has(text, '\r'), "a return is reported", text);
        const struct json *values[COUNT(names)];
        json_pick(root, names, COUNT(names), values);
        for (size_t i = 0; i < COUNT(names); i++) {
            const struct json *expected = NULL;
            JSON_EACH (key, root)
                if (!expected && json_text_equals(key, names[i]))
                    expected = json_value_of(key);
            require(values[i] == expected && json_member_named(root, names[i]) == expected,
                    "the first of that name is given", text);
            found += expected != NULL;
        }
    }
    ck_assert_uint_gt(found, DOCUMENTS / 10);
}
