/* Time in nanoseconds, and wall time as text. */
#pragma once

#include "common/span.h"

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)
#define CLOCK_NEVER INT64_MAX

/* Such as 2026-10-07T09:10:47.070Z. */
struct timestamp {
    char text[40];
};

int64_t clock_monotonic(void);
int64_t clock_wall(void);

/* File times move in ticks. Returns once any file that changes gets a time after `wall`. */
void clock_await_file_times(int64_t wall);

static inline int64_t clock_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The timeout that makes poll() return at `deadline` and not before. */
int clock_poll_timeout(int64_t now, int64_t deadline);

struct timestamp clock_format(int64_t wall);

/* Reads exactly what clock_format writes. */
bool clock_parse(struct span text, int64_t *wall);
