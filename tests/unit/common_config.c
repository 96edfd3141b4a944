/* JSON as people type it, and the defects that are named in it. */
#include "common/json/config.h"
#include "tests/unit/support/sample.h"

/* The file as compact JSON, or else its defect with its place and remedy. */
static const char *reading_of(struct span bytes)
{
    static struct buffer out;
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    struct error err;
    buffer_clear(&out);
    if (config_parse(&config, "f", bytes, &defects))
        json_put_value(&(struct json_writer){ .out = &out }, NULL, config.root);
    else if (!defects_none(&defects, &err))
        buffer_format(&out, "%s. %s", err.message, err.recovery);
    return buffer_string(&out);
}

TEST(comments_commas_and_line_ends_are_taken)
{
    static const char *const examples[][2] = {
        { "// top\n[1, // é\n 2] // end", "[1,2]" },
        { "/**/[/* a\n ] */1/*/ */]", "[1]" },
        { "{'a':[1,],'b':{'c':2 , /* x */ },\n}", "{'a':[1],'b':{'c':2}}" },
        { "[1, // CRLF\r\n2, // CR\r3]", "[1,2,3]" },
        { "\xEF\xBB\xBF[1]", "[1]" },
        { "[1] // Latin-1: caf\xE9 \xA9", "[1]" },
        { "['http://a/*b*/', ',]', '\\'//', '\\\\',]", "['http://a/*b*/',',]','\\'//','\\\\']" },
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_span_is(span_of(reading_of(span_of(sample_json(examples[i][0])))),
                       sample_json(examples[i][1]));
}

TEST(defect_is_placed_by_characters_whatever_the_line_ends)
{
    static const char *const examples[][2] = {
        { "{\n  'a': 1\n  'b': 2}", "f:3:3: expected a comma" },
        { "{\r\n  'a': 1\r\n  'b': 2}", "f:3:3: expected a comma" },
        { "{\r  'a': 1\r  'b': 2}", "f:3:3: expected a comma" },
        { "\xEF\xBB\xBF['é😀', /* é😀 */ x]", "f:1:17: expected a value" },
        { "/* a\nb */ [,]", "f:2:7: expected a value" },
        { "[1,,]", "f:1:4: expected a value" },
        { "{'a':,}", "f:1:6: expected a value" },
        { "[1/**/2]", "f:1:7: expected a comma" },
        { "{'a':1,\n'a':2}", "f:2:1: a key appears twice" },
        { "['C:\\Users']", "f:1:5: the backslash starts no valid escape. Write a backslash as" },
        { "['caf\xE9']", "f:1:6: the text is not valid UTF-8. Save it as UTF-8" },
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_contains(reading_of(span_of(sample_json(examples[i][0]))), examples[i][1]);
}

TEST(slips_that_are_hard_to_see_are_named)
{
    static const char *const examples[][2] = {
        { "", "f:1:1: the file holds no JSON" },
        { "// to do\n", "f:2:1: the file holds no JSON" },
        { "{\n\u00A0'a': 1}", "f:2:1: the character U+00A0 stands outside a string" },
        { "{'a': \u201Cb\u201D}", "f:1:7: the character U+201C stands outside a string" },
        { "{}\x1a", "f:1:3: the character U+001A stands outside a string" },
        { "{ # note\n}", "f:1:3: # starts no comment. Write // in its place" },
        { "{'a': 1 /* note }", "f:1:9: the comment is never closed" },
        { "```json\n{}\n```", "f:1:1: a Markdown fence" },
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_contains(reading_of(span_of(sample_json(examples[i][0]))), examples[i][1]);
}

static void append_unit(struct buffer *out, uint32_t unit, bool big_endian)
{
    buffer_append_byte(out, (char)(big_endian ? unit >> 8 : unit));
    buffer_append_byte(out, (char)(big_endian ? unit : unit >> 8));
}

TEST(utf16_is_read_in_both_orders_with_or_without_a_mark)
{
    static const uint16_t units[] = { 0xFEFF, '[', '"', 0xE9, 0xD83D, 0xDE00, '"', ',', ']' };
    for (size_t form = 0; form < 4; form++) {
        AUTO(buffer_free) struct buffer bytes = { 0 };
        for (size_t i = form / 2; i < COUNT(units); i++)
            append_unit(&bytes, units[i], form % 2);
        assert_span_is(span_of(reading_of(buffer_span(&bytes))), "[\"é😀\"]");
    }
    assert_contains(reading_of((struct span){ "\xFF\xFE\"\0\x3D\xD8\"\0", 8 }), "f:1:2: the text");
}

TEST(unreadable_file_is_a_defect_of_the_whole_file)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    ck_assert(!config_load(&config, test_path("absent.json"), &defects));
    ck_assert_uint_eq(defects.items[0].line, 0);
    assert_contains(defects.items[0].message, "absent.json: No such file");
}

TEST(flood_of_defects_is_counted_and_not_kept)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    ck_assert(config_parse(&config, "f", span_of("1"), &defects));
    for (size_t i = 0; i < DEFECTS_KEPT + 5; i++)
        config_expect(&config, config.root, JSON_STRING, "it");
    ck_assert_uint_eq(defects.count, DEFECTS_KEPT);
    ck_assert_uint_eq(defects.total, DEFECTS_KEPT + 5);
}
