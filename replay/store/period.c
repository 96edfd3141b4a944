#include "replay/store/period.h"

#include "common/memory.h"
#include "common/text.h"
#include "replay/store/wording.h"

#include <stdio.h>
#include <time.h>

#define SECONDS_PER_DAY INT64_C(86400)
#define YEAR_ZERO 1900
#define YEARS_BACK_MAX 1000

static const int64_t unit_seconds[] = {
    [UNIT_SECOND] = 1,
    [UNIT_MINUTE] = 60,
    [UNIT_HOUR] = 3600,
    [UNIT_DAY] = SECONDS_PER_DAY,
    [UNIT_WEEK] = 7 * SECONDS_PER_DAY,
};

static int64_t wall_of(int64_t seconds)
{
    if (seconds >= CLOCK_NEVER / NS_PER_SECOND - SECONDS_PER_DAY)
        return CLOCK_NEVER - SECONDS_PER_DAY * NS_PER_SECOND;
    return seconds < 0 ? 0 : seconds * NS_PER_SECOND;
}

static void move(struct tm *date, enum unit unit, int count)
{
    if (unit == UNIT_YEAR)
        date->tm_year += count;
    else if (unit == UNIT_MONTH)
        date->tm_mon += count;
    else
        date->tm_mday += unit == UNIT_WEEK ? 7 * count : count;
    timegm(date);
}

static int64_t age_start(const struct time_wording *wording, int64_t now)
{
    time_t seconds = now / NS_PER_SECOND;
    if (wording->unit < UNIT_MONTH) {
        int64_t back = wording->back * unit_seconds[wording->unit];
        return back > seconds ? 0 : now - back * NS_PER_SECOND;
    }
    struct tm date;
    int day = gmtime_r(&seconds, &date)->tm_mday;
    move(&date, wording->unit, -(int)clock_earlier(wording->back, 12 * (int64_t)YEARS_BACK_MAX));
    if (date.tm_mday != day) /* A month before the 31st of March is February's last day. */
        move(&date, UNIT_DAY, -date.tm_mday);
    return wall_of(timegm(&date));
}

static int64_t local_offset(time_t seconds)
{
    struct tm parts;
    return localtime_r(&seconds, &parts) ? parts.tm_gmtoff : 0;
}

/* Where clocks are set back, a reading comes twice; `later` picks the second time. */
static int64_t instant_of(struct tm reading, const struct time_wording *wording, bool later)
{
    int64_t plain = timegm(&reading);
    if (wording->has_zone)
        return wall_of(plain - wording->offset);
    int64_t before = plain - local_offset(plain - SECONDS_PER_DAY);
    int64_t after = plain - local_offset(plain + SECONDS_PER_DAY);
    bool before_holds = before + local_offset(before) == plain;
    bool after_holds = after + local_offset(after) == plain;
    return wall_of(after_holds && (later || !before_holds) ? after : before);
}

static struct tm today(const struct time_wording *wording, int64_t now)
{
    time_t seconds = now / NS_PER_SECOND;
    seconds += wording->has_zone ? wording->offset : local_offset(seconds);
    seconds -= seconds % SECONDS_PER_DAY;
    struct tm date;
    gmtime_r(&seconds, &date);
    return date;
}

static void find_relative_day(const struct time_wording *wording, struct tm *date)
{
    if (wording->weekday != WORDING_UNSAID) {
        int back = (date->tm_wday - wording->weekday + 7) % 7;
        move(date, UNIT_DAY, back == 0 && wording->not_today ? -7 : -back);
    }
    if (wording->unit == UNIT_WEEK)
        date->tm_mday -= (date->tm_wday + 6) % 7;
    if (wording->unit >= UNIT_MONTH)
        date->tm_mday = 1;
    if (wording->unit == UNIT_YEAR)
        date->tm_mon = 0;
    move(date, wording->unit, -wording->back);
}

/* `date` starts as today. Without a year, the latest such day is meant. Returns what is wrong. */
static const char *find_named_day(const struct time_wording *wording, struct tm *date)
{
    int month = wording->month - 1;
    int day = wording->day == WORDING_UNSAID ? 1 : wording->day;
    bool is_ahead = month > date->tm_mon || (month == date->tm_mon && day > date->tm_mday);
    date->tm_year =
        wording->year == WORDING_UNSAID ? date->tm_year - is_ahead : wording->year - YEAR_ZERO;
    date->tm_mon = month;
    date->tm_mday = day;
    timegm(date);
    if (date->tm_mon != month || date->tm_mday != day)
        return "the calendar has no such day";
    if (wording->weekday != WORDING_UNSAID && wording->weekday != date->tm_wday)
        return "that date falls on another day of the week";
    return NULL;
}

static const char *resolve(const struct time_wording *wording, int64_t now, struct period *period)
{
    struct tm date = today(wording, now);
    const char *problem = NULL;
    if (wording->month == WORDING_UNSAID)
        find_relative_day(wording, &date);
    else
        problem = find_named_day(wording, &date);
    if (wording->hour > 23 || wording->minute > 59 || wording->second > 59)
        return "a day has no such time";

    date.tm_hour = wording->hour;
    date.tm_min = wording->minute;
    date.tm_sec = wording->second;
    int64_t fraction = wording->millisecond * NS_PER_MS;
    period->first = instant_of(date, wording, false) + fraction;
    if (wording->has_time) {
        int64_t length = wording->precision == UNIT_MILLISECOND
            ? NS_PER_MS
            : unit_seconds[wording->precision] * NS_PER_SECOND;
        period->last = instant_of(date, wording, true) + fraction + length - 1;
    } else {
        move(&date, wording->unit, 1);
        period->last = instant_of(date, wording, false) - 1;
    }
    return problem;
}

bool period_parse(struct span text, int64_t now, struct period *period, struct error *err)
{
    struct time_wording wording;
    tzset();
    const char *problem = time_wording_read(text, &wording);
    if (!problem && wording.is_age)
        period->first = period->last = age_start(&wording, now);
    else if (!problem)
        problem = resolve(&wording, now, period);
    if (!problem)
        return true;

    AUTO(buffer_free) struct buffer shown = { 0 };
    text_append_brief(&shown, text, 80);
    error_store(err, ERROR_USAGE, "\"%s\" is no time: %s", buffer_string(&shown), problem);
    return error_advise(err,
                        "Write an age (10min, 3d, 6mo), a day (yesterday, \"last tuesday\", "
                        "2026-10-07, \"7 oct 2026\") or a day and a time (\"yesterday 14:00\", "
                        "2026-10-07T09:10Z).");
}

static struct timestamp format_local(int64_t wall, bool with_weekday)
{
    struct timestamp stamp = { "" };
    struct tm parts = { 0 };
    time_t seconds = wall / NS_PER_SECOND;
    localtime_r(&seconds, &parts);
    size_t size = with_weekday ? strftime(stamp.text, sizeof(stamp.text), "%a ", &parts) : 0;
    size += strftime(stamp.text + size, sizeof(stamp.text) - size, "%F %T", &parts);
    int minutes = abs((int)parts.tm_gmtoff) / 60;
    snprintf(stamp.text + size, sizeof(stamp.text) - size, " %c%02d:%02d",
             parts.tm_gmtoff < 0 ? '-' : '+', minutes / 60, minutes % 60);
    return stamp;
}

struct timestamp period_local_time(int64_t wall)
{
    return format_local(wall, false);
}

char *period_describe(struct period period)
{
    struct timestamp first = format_local(period.first, true);
    struct timestamp last = format_local(period.last, true);
    if (period.last == CLOCK_NEVER)
        return period.first > 0 ? string_format("from %s on", first.text)
                                : string_copy("at any time");
    return period.first > 0 ? string_format("from %s through %s", first.text, last.text)
                            : string_format("through %s", last.text);
}
