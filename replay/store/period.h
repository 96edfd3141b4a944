/* Dates and times as people type them. Each stands for a period: "tuesday" is a whole day. */
#pragma once

#include "common/clock.h"
#include "common/error.h"

/* Wall times. Both ends are inside it, so --since takes `first` and --until takes `last`. */
struct period {
    int64_t first;
    int64_t last;
};

#define PERIOD_ALWAYS ((struct period){ 0, CLOCK_NEVER })

#define HELP_TIMES                                                                                 \
    "A TIME is such as 3d, today, \"last tuesday\", \"yesterday 14:00\", 2026-10-07 or\n"          \
    "2026-10-07T09:10Z. Without a zone it is local, as TZ says."

/* A text that is no time, or could be two, is a usage error that says why. */
bool period_parse(struct span text, int64_t now, struct period *period, struct error *err);

static inline bool period_has(struct period period, int64_t wall)
{
    return wall >= period.first && wall <= period.last;
}

static inline bool period_overlaps(struct period a, struct period b)
{
    return a.first <= b.last && b.first <= a.last;
}

static inline bool period_is_bounded(struct period period)
{
    return period.first > 0 || period.last < CLOCK_NEVER;
}

/* Such as 2026-10-07 11:10:47 +02:00. */
struct timestamp period_local_time(int64_t wall);

/* Such as "from Tue 2026-10-06 00:00:00 +02:00 on", for the caller to free. */
char *period_describe(struct period period);
