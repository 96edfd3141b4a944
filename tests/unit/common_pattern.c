/* The bound on a pattern's work. */
#include "common/pattern.h"
#include "tests/unit/support/test.h"

static enum pattern_result search(const char *source, char filler, size_t size, const char *tail)
{
    struct error err;
    AUTO(pattern_free) struct pattern *pattern = pattern_compile(span_of(source), &err);
    AUTO(buffer_free) struct buffer text = { 0 };
    memset(buffer_reserve(&text, size), filler, size);
    text.size = size;
    buffer_append_string(&text, tail);
    return pattern_search(pattern, buffer_span(&text));
}

TEST(pattern_gives_up_only_on_runaway_work)
{
    ck_assert_int_eq(search("needle", 'n', 4 * MIB, "eedle"), PATTERN_FOUND);
    ck_assert_int_eq(search("^[a-z]+$", 'a', 4 * MIB, "!"), PATTERN_ABSENT);
    ck_assert_int_eq(search("^(a+)+$", 'a', 60, "!"), PATTERN_GAVE_UP);
    ck_assert_int_eq(search("(?=\\s+[xy])", ' ', MIB, "!"), PATTERN_GAVE_UP);
}
