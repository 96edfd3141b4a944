#include "common/clock.h"

#include <limits.h>
#include <time.h>

#define SECONDS_PER_DAY 86400
#define DAYS_BEFORE_1970 719468 /* From March of the year 0. */

/* Each run of zeros is a part, and one other character follows it. */
#define STAMP_SHAPE "0000-00-00T00:00:00.000Z"

enum part {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    PARTS
};

static int64_t clock_read(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t clock_monotonic(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

int64_t clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}

int clock_poll_timeout(int64_t now, int64_t deadline)
{
    if (deadline == CLOCK_NEVER)
        return -1;
    if (deadline <= now)
        return 0;
    return (int)clock_earlier((deadline - now - 1) / NS_PER_MS + 1, INT_MAX);
}

/* Days from 1970 to the first of a month. Years count from March here, so a leap day comes last. */
static int64_t days_before(int64_t year, int64_t month)
{
    year -= month <= 2;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400;
    return days + (153 * ((month + 9) % 12) + 2) / 5 - DAYS_BEFORE_1970;
}

/* Both directions are arithmetic: the C library's take a lock, and ten times as long. */
struct timestamp clock_format(int64_t wall)
{
    int64_t ms = wall < 0 ? 0 : wall / NS_PER_MS, seconds = ms / 1000;
    int64_t days = seconds / SECONDS_PER_DAY, year = 1970 + days / 366, month = 12;
    while (days_before(year + 1, 1) <= days)
        year++;
    while (days_before(year, month) > days)
        month--;
    int64_t parts[PARTS] = { year,
                             month,
                             1 + days - days_before(year, month),
                             seconds / 3600 % 24,
                             seconds / 60 % 60,
                             seconds % 60,
                             ms % 1000 };

    struct timestamp stamp = { STAMP_SHAPE };
    for (size_t at = strlen(STAMP_SHAPE), part = PARTS; at-- > 0;) {
        if (STAMP_SHAPE[at] != '0') {
            part--;
            continue;
        }
        stamp.text[at] = (char)('0' + parts[part] % 10);
        parts[part] /= 10;
    }
    return stamp;
}

/* Whatever is no time in that shape gives another text when it is formatted again. */
bool clock_parse(struct span text, int64_t *wall)
{
    if (text.size != strlen(STAMP_SHAPE))
        return false;
    int64_t parts[PARTS] = { 0 };
    for (size_t at = 0, part = 0; at < text.size; at++) {
        if (STAMP_SHAPE[at] != '0')
            part++;
        else
            parts[part] = parts[part] * 10 + (unsigned char)(text.data[at] - '0') % 10;
    }
    int64_t days = days_before(parts[YEAR], parts[MONTH]) + parts[DAY] - 1;
    int64_t seconds = ((days * 24 + parts[HOUR]) * 60 + parts[MINUTE]) * 60 + parts[SECOND];
    if (seconds < 0 || seconds >= INT64_MAX / NS_PER_SECOND)
        return false;
    *wall = seconds * NS_PER_SECOND + parts[MILLISECOND] * NS_PER_MS;
    return span_is(text, clock_format(*wall).text);
}

void clock_await_file_times(int64_t wall)
{
    /* The bound is for a wall clock that is set back meanwhile. */
    for (int tries = 0; tries < 100 && clock_read(CLOCK_REALTIME_COARSE) <= wall; tries++)
        usleep(200);
}
