/* Text for people, patterns, paths, hosts and times. */
#include "common/clock.h"
#include "common/host.h"
#include "common/path.h"
#include "common/text.h"
#include "common/utf8.h"
#include "tests/unit/support/test.h"

#include <fnmatch.h>
#include <time.h>

static void assert_appends(void (*append)(struct buffer *, struct span), const char *text,
                           const char *expected)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    append(&out, span_of(text));
    assert_span_is(buffer_span(&out), expected);
}

TEST(text_that_could_act_or_hide_is_spelled_out)
{
    static const char *const examples[][2] = {
        { "é 😀 日本", "é 😀 日本" },
        { "\033]0;title\a\r\x7f", "\\x1b]0;title\\x07\\x0d\\x7f" },
        { "a\n\tb", "a\\n\\tb" },
        { "\xc2\x9b \x9b \xe2\x82", "\\u{9b} \\x9b \\xe2\\x82" },
        { "\xe2\x80\xae\xe2\x80\xac\u200b\u2028", "\\u{202e}\\u{202c}\\u{200b}\\u{2028}" },
        { "\U000E0041\uFEFF", "\\u{e0041}\\u{feff}" },
        { "\u034F\u115F\u3164\uFE01\uFFA0", "\\u{34f}\\u{115f}\\u{3164}\\u{fe01}\\u{ffa0}" },
        { "\u26A0\uFE0F", "\u26A0\uFE0F" },
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_appends(text_append_safe, examples[i][0], examples[i][1]);
    assert_appends(text_append_safe_lines, "a\r\n\tb", "a\\x0d\n\tb");
}

TEST(safe_text_is_valid_and_stays_as_it_is_the_second_time)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(buffer_free) struct buffer once = { 0 };
    AUTO(buffer_free) struct buffer twice = { 0 };
    for (size_t i = 0; i < 100000; i++)
        buffer_append_byte(&bytes, (char)test_random(256));
    text_append_safe(&once, buffer_span(&bytes));
    text_append_safe(&twice, buffer_span(&once));
    ck_assert(utf8_is_valid(buffer_span(&once)));
    ck_assert(span_equals(buffer_span(&once), buffer_span(&twice)));
    for (int control = 0; control < ' '; control++)
        ck_assert(!span_has(buffer_span(&once), (char)control));
}

static void append_four_bytes(struct buffer *out, struct span text)
{
    text_append_brief(out, text, 4);
}

TEST(brief_text_is_cut_between_characters)
{
    assert_appends(append_four_bytes, "abé", "abé");
    assert_appends(append_four_bytes, "abcé", "abc…");
    assert_appends(append_four_bytes, "a😀", "a…");
}

TEST(shell_word_is_quoted_where_it_must_be)
{
    static const char *const examples[][2] = {
        { "--a=b/c.d", "--a=b/c.d" }, { "", "''" },   { "a b", "'a b'" }, { "$(x)", "'$(x)'" },
        { "it's", "'it'\\''s'" },     { "*", "'*'" }, { "'", "''\\'''" }, { "\033", "'\\x1b'" },
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_appends(text_append_shell_word, examples[i][0], examples[i][1]);
}

static void fill_randomly(char *text, size_t size, const char *alphabet)
{
    text[size] = '\0';
    while (size-- > 0)
        text[size] = alphabet[test_random(strlen(alphabet))];
}

TEST(star_patterns_agree_with_fnmatch)
{
    size_t matches = 0;
    for (size_t i = 0; i < 100000; i++) {
        char name[10], pattern[10];
        fill_randomly(name, test_random(sizeof(name)), "ab");
        fill_randomly(pattern, test_random(sizeof(pattern)), "ab*");
        bool expected = fnmatch(pattern, name, 0) == 0;
        if (span_matches(span_of(name), pattern) != expected)
            ck_abort_msg("%s against %s", name, pattern);
        matches += expected;
    }
    ck_assert_uint_gt(matches, 1000);
    ck_assert(!span_matches((struct span){ "read\0x", 6 }, "read"));
}

static void append_tidy(struct buffer *out, struct span path)
{
    buffer_append_string(out, "/kept:");
    path_tidy(path, out);
}

TEST(tidy_path_cannot_climb_above_the_root)
{
    assert_appends(append_tidy, "//a/./b//../c/", "/kept:/a/c");
    assert_appends(append_tidy, "/a/../../../b", "/kept:/b");
    assert_appends(append_tidy, "/a/..", "/kept:/");
    assert_appends(append_tidy, "/.../..a", "/kept:/.../..a");
}

TEST(path_is_within_a_folder_only_by_whole_names)
{
    ck_assert(path_within(span_of("/a/b"), "/a") && path_within(span_of("/a"), "/a"));
    ck_assert(path_within(span_of("/a"), "/") && path_within(span_of("/"), "/"));
    ck_assert(!path_within(span_of("/ab"), "/a") && !path_within(span_of("/a"), "/a/b"));
}

static void assert_gives(char *owned, const char *expected)
{
    assert_span_is(span_of(owned), expected);
    free(owned);
}

TEST(paths_are_joined_expanded_and_split)
{
    setenv("HOME", "/h", 1);
    assert_gives(path_expand("/f", "~/a"), "/h/a");
    assert_gives(path_expand("/f", "~a"), "/f/~a");
    assert_gives(path_expand("/", "a"), "/a");
    assert_gives(path_expand("/f", "/a"), "/a");
    assert_gives(path_parent("/a"), "/");
    assert_gives(path_parent("a"), ".");
    setenv("XDG_STATE_HOME", "relative", 1);
    assert_gives(path_xdg("XDG_STATE_HOME", ".local/state"), "/h/.local/state/bellglass");
}

TEST(resolved_path_is_free_of_links_as_far_as_it_exists)
{
    static const char *const spellings[] = { "real/new/x", "link/new//x/", "link/new/y/../x",
                                             "gone/../link/new/x" };
    test_file("real/file", span_of(""));
    ck_assert_int_eq(symlink("real", test_path("link")), 0);
    AUTO_FREE char *real = realpath(test_path("real"), NULL);
    AUTO_FREE char *expected = path_join(real, "new/x");
    for (size_t i = 0; i < COUNT(spellings); i++)
        assert_gives(path_resolve_existing(test_path(spellings[i])), expected);
    assert_gives(path_resolve_existing("/bellglass-absent/x"), "/bellglass-absent/x");
}

TEST(host_rule_needs_a_host_and_a_port)
{
    static const char *const wrong[] = {
        "a.test",    "a.test:",   "a.test:0",      "a.test:65536", ":1",         "*:1",
        "*.:1",      "a.*.b:1",   "*a.test:1",     "a..test:1",    "a.test..:1", "a b:1",
        "::1:1",     "[::1]",     "[a.test]:1",    "2130706433:1", "0x7f.1:1",   "http://a.test:1",
        "a.test:+1", "a.test/:1", "*.127.0.0.1:1", "é.test:1",
    };
    struct host_rule rule;
    for (size_t i = 0; i < COUNT(wrong); i++)
        ck_assert_msg(!host_rule_parse(wrong[i], &rule), "%s", wrong[i]);

    struct host_rule mapped;
    ck_assert(host_rule_parse("192.0.2.1:65535", &rule));
    ck_assert(host_rule_parse("[::ffff:c000:201]:1", &mapped));
    ck_assert(rule.kind == HOST_ADDRESS && rule.port == 65535);
    ck_assert_mem_eq(&rule.address, &mapped.address, sizeof(rule.address));
}

static bool covers(const char *text, const char *asked)
{
    struct host_rule rule;
    char name[HOST_NAME_SIZE];
    ck_assert(host_rule_parse(text, &rule) && host_name_read(span_of(asked), name));
    return host_rule_covers(&rule, name);
}

TEST(host_rule_covers_whole_labels_in_any_case)
{
    ck_assert(covers("A.test.:1", "a.TEST") && covers("a.test:1", "a.test."));
    ck_assert(covers("*.a.test:1", "b.a.test") && covers("*.a.test:1", "c.b.a.test"));
    ck_assert(!covers("a.test:1", "b.a.test") && !covers("*.a.test:1", "a.test"));
    ck_assert(!covers("*.a.test:1", "bba.test") && !covers("*.a.test:1", "b.a.test.other"));

    char name[HOST_NAME_SIZE];
    ck_assert(!host_name_read((struct span){ "x\0.a.test", 9 }, name));
}

TEST(time_is_read_only_as_it_is_written)
{
    int64_t wall;
    ck_assert(clock_parse(span_of("2024-02-29T09:10:47.070Z"), &wall));
    ck_assert_int_eq(wall, INT64_C(1709197847070) * NS_PER_MS);
    ck_assert(!clock_parse(span_of("2023-02-29T09:10:47.070Z"), &wall));
    ck_assert(!clock_parse(span_of("9999-01-01T00:00:00.000Z"), &wall));
    ck_assert(!clock_parse(span_of("2024-02-29T09:10:47Z"), &wall));
}

TEST(every_day_is_written_as_the_c_library_writes_it)
{
    for (time_t seconds = 0; seconds < INT64_MAX / NS_PER_SECOND; seconds += 86399) {
        struct timestamp expected;
        struct tm parts;
        int64_t wall = seconds * NS_PER_SECOND + 907 * NS_PER_MS, read = 0;
        strftime(expected.text, sizeof(expected.text), "%FT%T.907Z", gmtime_r(&seconds, &parts));
        if (strcmp(clock_format(wall).text, expected.text) != 0
            || !clock_parse(span_of(expected.text), &read) || read != wall)
            ck_abort_msg("%s is written or read wrongly", expected.text);
    }
}

TEST(time_with_one_wrong_character_is_refused)
{
    for (size_t at = 0; at < strlen("2024-02-29T09:10:47.070Z"); at++) {
        struct timestamp stamp = { "2024-02-29T09:10:47.070Z" };
        int64_t wall;
        stamp.text[at] += 10;
        ck_assert_msg(!clock_parse(span_of(stamp.text), &wall), "%s is read", stamp.text);
    }
}

TEST(poll_never_wakes_before_its_deadline)
{
    ck_assert_int_eq(clock_poll_timeout(5, 5), 0);
    ck_assert_int_eq(clock_poll_timeout(0, NS_PER_MS), 1);
    ck_assert_int_eq(clock_poll_timeout(0, NS_PER_MS + 1), 2);
    ck_assert_int_eq(clock_poll_timeout(0, CLOCK_NEVER - 1), INT32_MAX);
    ck_assert_int_eq(clock_poll_timeout(0, CLOCK_NEVER), -1);
}
