/* Exact tests, corrections and trends, against known values. */
#include "replay/stats/exact.h"
#include "replay/stats/trend.h"
#include "tests/unit/support/test.h"

#define assert_near(actual, expected) ck_assert_double_eq_tol(actual, expected, 5e-4)

TEST(exact_tests_give_the_textbook_values)
{
    assert_near(mcnemar_p((struct pairs){ .first_only = 1, .second_only = 9 }), 22.0 / 1024);
    assert_near(mcnemar_p((struct pairs){ .both = 99, .first_only = 5 }), 2.0 / 32);
    assert_near(mcnemar_p((struct pairs){ .both = 3 }), 1);
    assert_near(fisher_p((struct share){ 4, 4 }, (struct share){ 0, 4 }), 2.0 / 70);
    assert_near(fisher_p((struct share){ 3, 3 }, (struct share){ 0, 3 }), 0.1);
    assert_near(fisher_p((struct share){ 1, 10 }, (struct share){ 11, 14 }), 0.00276);
    assert_near(fisher_p((struct share){ 0, 0 }, (struct share){ 2, 3 }), 1);
    assert_near(fisher_p((struct share){ 50000, 100000 }, (struct share){ 50000, 100000 }), 1);
}

TEST(intervals_of_a_difference_are_newcombes)
{
    struct interval apart = newcombe_interval((struct share){ 48, 80 }, (struct share){ 56, 70 });
    assert_near(apart.low, 0.0524);
    assert_near(apart.high, 0.3339);
    assert_near(newcombe_interval((struct share){ 0, 4 }, (struct share){ 4, 4 }).low, 0.307);
    struct interval paired = newcombe_paired_interval((struct pairs){ 36, 2, 12, 0 });
    assert_near(paired.low, 0.0569);
    assert_near(paired.high, 0.3404);
}

TEST(corrections_keep_each_value_in_its_place)
{
    double rate[] = { 0.04, 0.01, 0.03, 0.5 };
    double any[] = { 0.04, 0.01, 0.03, 0.5 };
    static const double expected[][2] = {
        { 0.0533, 0.09 }, { 0.04, 0.04 }, { 0.0533, 0.09 }, { 0.5, 0.5 }
    };
    benjamini_hochberg(rate, COUNT(rate));
    holm(any, COUNT(any));
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_near(rate[i], expected[i][0]);
        assert_near(any[i], expected[i][1]);
    }
}

TEST(a_trend_shrugs_off_a_wild_value)
{
    static const double values[] = { 9, 8, 7, 6, 500, 4, 3, 2, 1, 0 };
    struct trend trend = trend_of(values, COUNT(values));
    assert_near(trend.slope, -1);
    assert_near(trend.p_falling, 0.00064); /* S is -37, and its variance 125. */
    assert_near(trend_of((const double[]){ 1, 1, 1 }, 3).p_falling, 1);
}
