/* Confidence intervals. */
#include "replay/stats/interval.h"
#include "tests/unit/support/test.h"

#include <math.h>

/* The definition: at each end, the observed share lies 1.96 standard errors away. */
TEST(wilson_ends_are_where_the_score_test_starts_to_reject)
{
    for (size_t successes = 1; successes < 40; successes++) {
        struct interval interval = wilson_interval(successes, 40);
        double share = (double)successes / 40;
        double low_error = sqrt(interval.low * (1 - interval.low) / 40);
        double high_error = sqrt(interval.high * (1 - interval.high) / 40);
        ck_assert_double_eq_tol((share - interval.low) / low_error, 1.959964, 1e-6);
        ck_assert_double_eq_tol((interval.high - share) / high_error, 1.959964, 1e-6);
    }
}

TEST(wilson_is_exact_at_none_and_all)
{
    ck_assert(wilson_interval(0, 4).low == 0 && wilson_interval(4, 4).high == 1);
    ck_assert_double_eq_tol(wilson_interval(4, 4).low, 0.5101, 1e-4);
    ck_assert(wilson_interval(0, 0).low == 0 && wilson_interval(0, 0).high == 1);
}
