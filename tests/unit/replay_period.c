/* Times as people type them. */
#include "replay/store/period.h"
#include "tests/unit/support/test.h"

/* Central Europe, spelled so that no zone database is needed. */
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"
#define NOW "2026-10-27T10:20:30.000Z" /* A Tuesday, two days after clocks were set back. */

static bool parse(const char *text, struct period *period, struct error *err)
{
    int64_t now;
    setenv("TZ", ZONE, 1);
    return clock_parse(span_of(NOW), &now) && period_parse(span_of(text), now, period, err);
}

TEST(typed_times_give_their_periods)
{
    /* The text; then its first and last milliseconds in UTC, from the month on. */
    static const char *const examples[][3] = {
        { "now", "10-27T10:20:30.000", "10-27T10:20:30.000" },
        { "3d", "10-24T10:20:30.000", "10-24T10:20:30.000" },
        { "10m", "10-27T10:10:30.000", "10-27T10:10:30.000" },
        { " 2 Weeks ago ", "10-13T10:20:30.000", "10-13T10:20:30.000" },
        { "an hour ago", "10-27T09:20:30.000", "10-27T09:20:30.000" },
        { "6mo", "04-27T10:20:30.000", "04-27T10:20:30.000" },
        { "today", "10-26T23:00:00.000", "10-27T22:59:59.999" },
        { "tuesday", "10-26T23:00:00.000", "10-27T22:59:59.999" },
        { "Last Tuesday", "10-19T22:00:00.000", "10-20T21:59:59.999" },
        { "sun", "10-24T22:00:00.000", "10-25T22:59:59.999" },
        { "last week", "10-18T22:00:00.000", "10-25T22:59:59.999" },
        { "last month", "08-31T22:00:00.000", "09-30T21:59:59.999" },
        { "yesterday 14:00", "10-26T13:00:00.000", "10-26T13:00:59.999" },
        { "2pm yesterday", "10-26T13:00:00.000", "10-26T13:00:59.999" },
        { "monday at 12:30\u202FAM", "10-25T23:30:00.000", "10-25T23:30:59.999" },
        { "yesterday utc", "10-26T00:00:00.000", "10-26T23:59:59.999" },
        { "9:05", "10-27T08:05:00.000", "10-27T08:05:59.999" },
        { "2026-10-07", "10-06T22:00:00.000", "10-07T21:59:59.999" },
        { "2026/10/7", "10-06T22:00:00.000", "10-07T21:59:59.999" },
        { "Wed, 7th of Oct. 2026", "10-06T22:00:00.000", "10-07T21:59:59.999" },
        { "October 7, 2026", "10-06T22:00:00.000", "10-07T21:59:59.999" },
        { "oct 7 9:10", "10-07T07:10:00.000", "10-07T07:10:59.999" },
        { "2026-02", "01-31T23:00:00.000", "02-28T22:59:59.999" },
        { "13.10.2026", "10-12T22:00:00.000", "10-13T21:59:59.999" },
        { "10/13/2026", "10-12T22:00:00.000", "10-13T21:59:59.999" },
        { "2026-10-07T09:10", "10-07T07:10:00.000", "10-07T07:10:59.999" },
        { "2026-10-07T09:10:47.070Z", "10-07T09:10:47.070", "10-07T09:10:47.070" },
        { "2026-10-07T09:10:47,5+0530", "10-07T03:40:47.500", "10-07T03:40:47.500" },
        { "2026-10-07 09:10:47 -07:00", "10-07T16:10:47.000", "10-07T16:10:47.999" },
        { "20261007T091047070Z", "10-07T09:10:47.070", "10-07T09:10:47.070" },
        /* A reading that comes twice, and one that never comes. */
        { "2026-10-25 02:30", "10-25T00:30:00.000", "10-25T01:30:59.999" },
        { "2026-03-29 02:30", "03-29T01:30:00.000", "03-29T01:30:59.999" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct period period;
        struct error err = { 0 };
        ck_assert_msg(parse(examples[i][0], &period, &err), "%s", err.message);
        int64_t ends[] = { period.first, period.last };
        for (size_t end = 0; end < COUNT(ends); end++) {
            struct timestamp stamp = clock_format(ends[end]);
            ck_assert_msg(span_starts_with(span_of(stamp.text), "2026-")
                              && strstr(stamp.text, examples[i][1 + end]),
                          "%s: %s", examples[i][0], stamp.text);
        }
    }
}

TEST(day_without_a_year_is_never_ahead)
{
    struct period period;
    struct error err;
    ck_assert(parse("24 dec utc", &period, &err));
    assert_contains(clock_format(period.first).text, "2025-12-24T00:00");
}

TEST(far_times_stop_at_the_ends_of_the_clock)
{
    struct period period;
    struct error err;
    ck_assert(parse("999999999w", &period, &err) && period.first == 0);
    ck_assert(parse("999999999y", &period, &err) && period.first == 0);
    ck_assert(parse("9999-12-31 23:59", &period, &err) && period.last > CLOCK_NEVER / 2);
}

TEST(unclear_times_are_refused_with_the_reason)
{
    static const char *const examples[][2] = {
        { "03/04/2026", "the day or the month" },
        { "03.04.2026 10:00", "the day or the month" },
        { "25/12/26", "four digits" },
        { "6M", "mo for months" },
        { "2026-02-30", "no such day" },
        { "13/13/2026", "no such day" },
        { "monday 2026-10-07", "another day of the week" },
        { "25:00", "no such time" },
        { "14:00 CST", "an offset" },
        { "", "no form" },
        { "5", "no form" },
        { "-5m", "no form" },
        { "13pm", "no form" },
        { "2026-10-07T1", "no form" },
        { "2026-10-07-05", "no form" },
        { "last week 14:00", "no form" },
        { "next tuesday", "no form" },
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct period period;
        struct error err;
        ck_assert_msg(!parse(examples[i][0], &period, &err), "%s", examples[i][0]);
        assert_contains(err.message, examples[i][1]);
    }
}

TEST(period_is_described_with_its_zone)
{
    struct period period;
    struct error err;
    ck_assert(parse("sunday", &period, &err));
    AUTO_FREE char *words = period_describe(period);
    ck_assert_str_eq(words,
                     "from Sun 2026-10-25 00:00:00 +02:00 through Sun 2026-10-25 23:59:59 +01:00");
}
