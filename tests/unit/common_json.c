/* The JSON reader's flaws and bounds, its values, and the writer. */
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "tests/unit/support/sample.h"

static struct json_reader reader;
static struct json_reader second;

static const struct json *parse_with(struct json_reader *with, const char *text)
{
    return json_parse(with, span_of(sample_json(text)));
}

static const struct json *parse(const char *text)
{
    return parse_with(&reader, text);
}

TEST(each_flaw_is_named_and_placed)
{
    static const struct {
        const char *text;
        enum json_flaw flaw;
        size_t offset;
    } examples[] = {
        { "", JSON_ENDS_EARLY, 0 },
        { "{'a':[1", JSON_ENDS_EARLY, 7 },
        { "'open", JSON_ENDS_EARLY, 5 },
        { "['é\xff']", JSON_BAD_UTF8, 4 },
        { "'\xED\xA0\x80'", JSON_BAD_UTF8, 1 },
        { "\xEF\xBB\xBF{}", JSON_BAD_VALUE, 0 },
        { "[NaN]", JSON_BAD_VALUE, 1 },
        { "[1,]", JSON_BAD_VALUE, 3 },
        { "[tru]", JSON_BAD_VALUE, 1 },
        { "[01]", JSON_BAD_NUMBER, 1 },
        { "[1.]", JSON_BAD_NUMBER, 1 },
        { "[1e+]", JSON_BAD_NUMBER, 1 },
        { "-", JSON_BAD_NUMBER, 0 },
        { "'a\\x'", JSON_BAD_ESCAPE, 2 },
        { "'\\u12G4'", JSON_BAD_ESCAPE, 1 },
        { "'a\nb'", JSON_CONTROL_IN_STRING, 2 },
        { "{a:1}", JSON_NO_KEY, 1 },
        { "{'a' 1}", JSON_NO_COLON, 5 },
        { "[1 2]", JSON_NO_COMMA, 3 },
        { "[1}", JSON_NO_COMMA, 2 },
        { "{} {}", JSON_TRAILING_DATA, 3 },
        { "{'a':1,'a':2}", JSON_DUPLICATE_KEY, 7 },
        { "[{'a':1,'a':2}", JSON_ENDS_EARLY, 14 },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        ck_assert_ptr_null(parse(examples[i].text));
        ck_assert_msg(reader.flaw == examples[i].flaw && reader.flaw_offset == examples[i].offset,
                      "%s: %s at %zu", examples[i].text, json_flaw_cause(reader.flaw),
                      reader.flaw_offset);
        ck_assert_str_ne(json_flaw_remedy(reader.flaw), "");
    }
}

TEST(duplicate_keys_are_found_after_unescaping_in_objects_of_any_size)
{
    static const struct {
        const char *first;
        const char *last;
        bool same;
    } pairs[] = {
        { "name", "n\\u0061me", true },   { "/", "\\/", true },       { "\\n", "\\u000A", true },
        { "😀", "\\ud83d\\uDE00", true },  { "", "", true },           { "name", "Name", false },
        { "name", "name\\u0000", false }, { "é", "e\\u0301", false }, { "\\\\n", "\\n", false },
    };
    for (size_t between = 0; between < 30; between++) {
        for (size_t i = 0; i < COUNT(pairs); i++) {
            AUTO(buffer_free) struct buffer text = { 0 };
            buffer_format(&text, "[{'%s':0,", pairs[i].first);
            for (size_t j = 0; j < between; j++)
                buffer_format(&text, "'k%zu':{'name':0},", j);
            size_t offset = text.size;
            buffer_format(&text, "'%s':0}]", pairs[i].last);
            ck_assert_msg(!parse(buffer_string(&text)) == pairs[i].same, "%s", text.data);
            ck_assert(!pairs[i].same || reader.flaw_offset == offset);
        }
    }
}

TEST(duplicate_keys_can_be_let_in_for_display)
{
    reader.allow_duplicates = true;
    ck_assert_uint_eq(json_count(parse("{'a':1,'a':2}")), 2);
}

static bool parses_nested(size_t depth)
{
    AUTO_FREE char *text = memory_new(2 * depth, 1);
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    return json_parse(&reader, (struct span){ text, 2 * depth });
}

TEST(depth_is_bounded_with_room_for_a_record_around_a_message)
{
    ck_assert(parses_nested(JSON_DEPTH_MAX));
    ck_assert_uint_eq(reader.depth, JSON_DEPTH_MAX);
    ck_assert(!parses_nested(JSON_DEPTH_MAX + 1));
    ck_assert_int_eq(reader.flaw, JSON_TOO_DEEP);
    reader.wrapped = true;
    ck_assert(parses_nested(JSON_DEPTH_MAX + 1));
    ck_assert(!parses_nested(MIB));
}

TEST(count_of_values_is_bounded_and_the_tape_is_given_back)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_append_byte(&text, '[');
    for (size_t i = 0; i < JSON_VALUES_MAX; i++)
        buffer_append_string(&text, "0,");
    text.data[text.size - 1] = ']';
    ck_assert_ptr_null(json_parse(&reader, buffer_span(&text)));
    ck_assert_int_eq(reader.flaw, JSON_TOO_MANY_VALUES);
    ck_assert_ptr_nonnull(parse("[]"));
    ck_assert_uint_lt(reader.capacity, 1000);
}

TEST(values_keep_their_own_text)
{
    const struct json *root = parse(" {'n': 18446744073709551615, 'l': [ 1.50 , '\\u0041' ]}\r\n");
    assert_span_is(json_source(json_member(root, "n")), "18446744073709551615");
    assert_span_is(json_source(json_member(root, "l")), "[ 1.50 , \"\\u0041\" ]");
    ck_assert(json_text_is(json_element(json_member(root, "l"), 1), "A"));
    ck_assert_ptr_null(json_member(json_element(json_member(root, "none"), 0), "n"));
}

TEST(text_is_compared_by_length)
{
    const struct json *text = parse("'read\\u0000more'");
    ck_assert(!json_text_is(text, "read"));
    ck_assert(json_text_equals(text, (struct span){ "read\0more", 9 }));
    ck_assert(!json_text_equals(text, (struct span){ "read\0more!", 10 }));
}

TEST(lone_surrogate_is_read_and_noted_but_never_written)
{
    ck_assert(parse("'\\ud83d\\ude00'") && !reader.lone_surrogate);
    const struct json *cut = parse("['a\\ud83d', '\\ude00\\ud83d\\u0041']");
    ck_assert(cut && reader.lone_surrogate);
    AUTO(buffer_free) struct buffer out = { 0 };
    json_put_value(&(struct json_writer){ .out = &out }, NULL, cut);
    assert_span_is(buffer_span(&out), "[\"a\uFFFD\",\"\uFFFD\uFFFDA\"]");
}

TEST(numbers_are_ordered_as_decimals)
{
    /* Each row holds spellings of one value, and the rows ascend. */
    const struct json *rows =
        parse("[[-1e400],[-10,-1e1],[-9.99],[-1e-400],[0,-0,0.000,0e999,-0.0E-5],[1e-400],"
              "[0.05,5e-2,0.0500],[0.1],[0.10000000000000000001],[1,1.0,10e-1,0.001e3],"
              "[100,1E+2,1.00e002],[9007199254740992],[9007199254740993],[1e400]]");
    JSON_EACH (low, rows)
        JSON_EACH (high, rows)
            JSON_EACH (a, low)
                JSON_EACH (b, high) {
                    int order = json_number_compare(a, b);
                    ck_assert_msg((order > 0) == (low > high) && (order < 0) == (low < high),
                                  "%.*s against %.*s", (int)a->size, a->data, (int)b->size,
                                  b->data);
                }
}

TEST(integer_is_whatever_is_whole_and_fits)
{
    static const struct {
        const char *text;
        int64_t value;
    } whole[] = {
        { "-0", 0 },
        { "0e99999999999999999999", 0 },
        { "100.0", 100 },
        { "-1.5e1", -15 },
        { "1200e-2", 12 },
        { "9223372036854775807", INT64_MAX },
        { "-9223372036854775808", INT64_MIN },
    };
    static const char *const others[] = {
        "0.5", "1e-1", "9223372036854775808", "-9223372036854775809", "1e99999999999999999999",
        "'1'", "null",
    };
    int64_t value;
    for (size_t i = 0; i < COUNT(whole); i++)
        ck_assert_msg(json_to_integer(parse(whole[i].text), &value) && value == whole[i].value,
                      "%s", whole[i].text);
    for (size_t i = 0; i < COUNT(others); i++)
        ck_assert_msg(!json_to_integer(parse(others[i]), &value), "%s", others[i]);
}

TEST(sameness_ignores_spelling_and_nothing_else)
{
    static const struct {
        const char *a;
        const char *b;
        bool same;
    } pairs[] = {
        { "{'a':1,'b':['x']}", "{ '\\u0062':['\\u0078'], 'a':1.0 }", true },
        { "[1,2]", "[2,1]", false },
        { "[[],1]", "[[1]]", false },
        { "{'a':1}", "{'b':1}", false },
        { "{'a':[1,2]}", "{'a':1,'b':2}", false },
        { "true", "false", false },
        { "1", "'1'", false },
        { "[]", "{}", false },
    };
    for (size_t i = 0; i < COUNT(pairs); i++)
        ck_assert_msg(json_same(parse(pairs[i].a), parse_with(&second, pairs[i].b))
                          == pairs[i].same,
                      "%s", pairs[i].a);
}

TEST(pointers_follow_rfc_6901)
{
    static const char *const examples[][2] = {
        { "/list/1", "[7]" }, { "/list/1/0", "7" }, { "/", "0" },     { "/a~1b", "1" },
        { "/m~0n", "2" },     { "/~01", "3" },      { "/0", "4" },    { "/list/2", "" },
        { "/list/01", "" },   { "/list/-", "" },    { "/list/", "" }, { "/list/0/x", "" },
        { "list", "" },       { "/m~n", "" },       { "/m~", "" },    { "/list/-1", "" },
    };
    const struct json *root = parse("{'list':[6,[7]],'':0,'a/b':1,'m~n':2,'~1':3,'0':4}");
    ck_assert_ptr_eq(json_at(root, span_of("")), root);
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_span_is(json_source(json_at(root, span_of(examples[i][0]))), examples[i][1]);
}

TEST(writer_places_commas_and_escapes)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_open_array(&writer, "l");
    json_put_integer(&writer, NULL, INT64_MIN);
    json_put_decimal(&writer, NULL, 1.25, 3);
    json_put_string(&writer, NULL, NULL);
    json_open_object(&writer, NULL);
    json_close_object(&writer);
    json_close_array(&writer);
    json_put_key(&writer, (struct span){ "k\0", 2 });
    json_put_string(&writer, NULL, "\\\r\n\x1b\xff");
    json_put_bytes(&writer, "b", span_of("\xff"));
    json_close_object(&writer);
    json_end_line(&writer);
    json_put_boolean(&writer, NULL, true);
    assert_span_is(buffer_span(&out),
                   sample_json("{'l':[-9223372036854775808,1.250,null,{}],"
                               "'k\\u0000':'\\\\\\r\\n\\u001b\uFFFD','bBase64':'/w=='}\ntrue"));
}
