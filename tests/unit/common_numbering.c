/* Numbers by name. */
#include "common/numbering.h"
#include "tests/unit/support/test.h"

TEST(each_name_keeps_its_own_number)
{
    static const struct span names[] = { SPAN(""), SPAN("a"), SPAN("a\0"), SPAN("a\0b"),
                                         SPAN("b") };

    AUTO(numbering_free) struct numbering numbering = { 0 };
    for (size_t i = 0; i < COUNT(names); i++) {
        ck_assert_uint_eq(numbering_get(&numbering, names[i]), 0);
        ck_assert_uint_eq(*numbering_place(&numbering, names[i]), 0);
        *numbering_place(&numbering, names[i]) = i + 1;
    }
    for (size_t i = 0; i < COUNT(names); i++)
        ck_assert_uint_eq(numbering_get(&numbering, names[i]), i + 1);
}

TEST(name_outlives_the_text_that_gave_it)
{
    char text[] = "first";
    AUTO(numbering_free) struct numbering numbering = { 0 };
    *numbering_place(&numbering, span_of(text)) = 7;
    text[0] = 'w';
    ck_assert_uint_eq(numbering_get(&numbering, span_of("first")), 7);
    ck_assert_uint_eq(numbering_get(&numbering, span_of(text)), 0);
}
