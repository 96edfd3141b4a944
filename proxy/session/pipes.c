#include "proxy/session/pipes.h"

#include "common/clock.h"

#include <fcntl.h>

/* The most that the kernel lets an ordinary user ask for, by default. */
#define WIDE_BYTES ((int)MIB)
#define WIDE_PERIOD NS_PER_SECOND

static void widen(struct pipes *pipes, const int fds[PIPES_COUNT])
{
    for (size_t i = 0; i < PIPES_COUNT; i++) {
        int width = fcntl(fds[i], F_GETPIPE_SZ);
        if (width > 0 && width < WIDE_BYTES && fcntl(fds[i], F_SETPIPE_SZ, WIDE_BYTES) > 0)
            pipes->own_widths[i] = width;
    }
    pipes->wide = true;
}

/* One that holds too much to be narrowed is tried again later. */
static void narrow(struct pipes *pipes, const int fds[PIPES_COUNT])
{
    for (size_t i = 0; i < PIPES_COUNT; i++) {
        int *width = &pipes->own_widths[i];
        if (*width > 0 && (fcntl(fds[i], F_SETPIPE_SZ, *width) > 0 || errno != EBUSY))
            *width = 0;
    }
    pipes->wide = false;
}

void pipes_fit(struct pipes *pipes, const int fds[PIPES_COUNT], bool crowded, int64_t now)
{
    if (!crowded && now < pipes->narrow_at)
        return;
    pipes->narrow_at = now + WIDE_PERIOD;
    if (!crowded)
        narrow(pipes, fds);
    else if (!pipes->wide)
        widen(pipes, fds);
}
