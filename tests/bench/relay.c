/*
 * The least that anything between a client and a server can do, which is to copy their bytes:
 * relay poll|threads narrow|wide COMMAND...
 *
 * It has one loop, or a thread for each direction; and pipes as the kernel makes them, or of 1 MiB.
 */
#include "tests/bench/helpers.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>

#define WIDE (1 << 20)

struct direction {
    int from;
    int to;
    char buffer[WIDE];
};

static struct direction up, down;

/* False at the end, which it passes on. */
static bool copy(struct direction *direction)
{
    ssize_t count = read(direction->from, direction->buffer, sizeof direction->buffer);
    if (count < 0)
        err(1, "cannot read");
    if (count == 0)
        close(direction->to);
    write_all(direction->to, direction->buffer, (size_t)count);
    return count > 0;
}

static void *copy_all(void *direction)
{
    while (copy(direction))
        continue;
    return NULL;
}

static void relay_with_threads(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, copy_all, &up) != 0)
        errx(1, "cannot start a thread");
    copy_all(&down);
}

/* Its writes block, which is safe while the client waits for each reply. */
static void relay_with_poll(void)
{
    struct pollfd ends[] = { { up.from, POLLIN, 0 }, { down.from, POLLIN, 0 } };
    while (poll(ends, 2, -1) > 0) {
        if (ends[0].revents && !copy(&up))
            ends[0].fd = -1;
        if (ends[1].revents && !copy(&down))
            return;
    }
    err(1, "cannot poll");
}

static void widen(const struct direction *direction)
{
    if (fcntl(direction->from, F_SETPIPE_SZ, WIDE) < 0
        || fcntl(direction->to, F_SETPIPE_SZ, WIDE) < 0)
        err(1, "cannot widen a pipe");
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: relay poll|threads narrow|wide COMMAND...");
    struct child server = child_start(argv + 3);
    up.from = STDIN_FILENO;
    up.to = server.input;
    down.from = server.output;
    down.to = STDOUT_FILENO;
    if (strcmp(argv[2], "wide") == 0) {
        widen(&up);
        widen(&down);
    }
    if (strcmp(argv[1], "threads") == 0)
        relay_with_threads();
    else
        relay_with_poll();
    return child_succeeds(&server) ? 0 : 1;
}
