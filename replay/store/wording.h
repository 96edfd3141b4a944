/* What the words of a typed date say, before any clock or time zone is consulted. */
#pragma once

#include "common/span.h"

enum unit {
    UNIT_INSTANT,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_YEAR,
};

#define WORDING_UNSAID (-1)

struct time_wording {
    bool is_age;
    int back; /* How many of `unit` ago: 3 in "3d", 1 in "yesterday" and in "last week". */
    enum unit unit;

    /* Each of these four may be WORDING_UNSAID. Months count from 1, and Sunday is 0. */
    int year;
    int month;
    int day;
    int weekday;
    bool not_today; /* "last tuesday" */

    bool has_time;
    int hour;
    int minute;
    int second;
    int millisecond;
    enum unit precision;

    bool has_zone;
    int offset; /* Seconds east of UTC. */
};

/* Returns why the text cannot be read, or NULL. */
const char *time_wording_read(struct span text, struct time_wording *wording);
