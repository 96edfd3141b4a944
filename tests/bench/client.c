/*
 * Plays a script to a server, and notes the time: client REQUESTS TURNS ROOM COMMAND...
 *
 * A turn sends the next bytes of REQUESTS, and waits for a number of lines. ROOM bounds the bytes
 * of all the replies. They are only stored, in memory that is ready beforehand, so that the client
 * adds almost nothing to a round trip.
 *
 * Once the command has exited, stdout gets the times in nanoseconds (of the start, of each turn's
 * end, and of the exit), and then the replies.
 */
#include "tests/bench/helpers.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct turn {
    uint64_t bytes;
    uint64_t lines;
};

struct replies {
    struct bytes room;
    size_t size;
};

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static struct bytes receive(int fd, struct replies *replies)
{
    if (replies->size == replies->room.size)
        errx(1, "the replies are longer than expected");
    char *start = replies->room.data + replies->size;
    ssize_t count = read(fd, start, replies->room.size - replies->size);
    if (count < 0)
        err(1, "cannot read");
    replies->size += (size_t)count;
    return (struct bytes){ start, (size_t)count };
}

static void await_lines(int fd, uint64_t wanted, struct replies *replies)
{
    for (uint64_t lines = 0; lines < wanted;) {
        struct bytes piece = receive(fd, replies);
        if (piece.size == 0)
            errx(1, "the server ended before it had answered");
        const char *end = piece.data + piece.size;
        for (const char *at = piece.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
            lines++;
    }
}

int main(int argc, char **argv)
{
    if (argc < 5)
        errx(2, "usage: client REQUESTS TURNS ROOM COMMAND...");
    const char *request = map_file(argv[1], MAP_POPULATE).data;
    struct bytes script = map_file(argv[2], MAP_POPULATE);
    const struct turn *turns = (const struct turn *)script.data;
    size_t count = script.size / sizeof *turns;
    struct replies replies = { .room = map_room(strtoull(argv[3], NULL, 10), MAP_POPULATE) };
    struct bytes times = map_room((count + 2) * sizeof(int64_t), MAP_POPULATE);
    int64_t *time = (int64_t *)times.data;

    *time++ = now();
    struct child server = child_start(argv + 4);
    for (const struct turn *turn = turns; turn < turns + count; turn++) {
        write_all(server.input, request, turn->bytes);
        request += turn->bytes;
        await_lines(server.output, turn->lines, &replies);
        *time++ = now();
    }
    close(server.input);
    while (receive(server.output, &replies).size > 0)
        continue;
    if (!child_succeeds(&server))
        errx(1, "%s failed", argv[4]);
    *time = now();

    write_all(STDOUT_FILENO, times.data, times.size);
    write_all(STDOUT_FILENO, replies.room.data, replies.size);
    return 0;
}
