#include "common/clock.h"

#include <limits.h>
#include <stdio.h>
#include <time.h>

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

struct timestamp clock_format(int64_t wall)
{
    struct timestamp stamp = { "" };
    struct tm parts;
    wall = wall < 0 ? 0 : wall;
    time_t seconds = wall / NS_PER_SECOND;
    size_t size = strftime(stamp.text, sizeof(stamp.text), "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(stamp.text + size, sizeof(stamp.text) - size, ".%03dZ",
             (int)(wall % NS_PER_SECOND / NS_PER_MS));
    return stamp;
}

bool clock_parse(struct span text, int64_t *wall)
{
    char copy[sizeof("2026-10-07T09:10:47.070Z")] = "";
    if (text.size != sizeof(copy) - 1)
        return false;
    memcpy(copy, text.data, text.size);

    struct tm parts = { 0 };
    int64_t milliseconds;
    const char *rest = strptime(copy, "%Y-%m-%dT%H:%M:%S.", &parts);
    if (!rest || !span_to_count(span_head(span_of(rest), 3), &milliseconds))
        return false;
    int64_t seconds = timegm(&parts);
    if (seconds < 0 || seconds >= INT64_MAX / NS_PER_SECOND)
        return false;
    *wall = seconds * NS_PER_SECOND + milliseconds * NS_PER_MS;
    return span_is(text, clock_format(*wall).text);
}

void clock_await_file_times(int64_t wall)
{
    /* The bound is for a wall clock that is set back meanwhile. */
    for (int tries = 0; tries < 100 && clock_read(CLOCK_REALTIME_COARSE) <= wall; tries++)
        usleep(200);
}
