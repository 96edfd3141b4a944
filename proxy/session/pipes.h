/*
 * Widens the pipes while large messages pass, since each fill of a pipe costs both its ends a
 * wake-up. They are narrowed again afterwards: once a user's pipes hold 64 MiB in all, the kernel
 * gives each of that user's new ones only two pages.
 */
#pragma once

#include "common/base.h"

#define PIPES_COUNT 4

/* Zeroed, it stands for pipes that have their own widths. */
struct pipes {
    bool wide;
    int64_t narrow_at;
    int own_widths[PIPES_COUNT]; /* 0 for one that is as it was. */
};

/* Takes the same descriptors each time, or -1. Those that are no pipes are left alone. */
void pipes_fit(struct pipes *pipes, const int fds[PIPES_COUNT], bool crowded, int64_t now);
