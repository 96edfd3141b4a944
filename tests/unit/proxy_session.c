/* The session's waiter and its pipes. */
#include "common/clock.h"
#include "common/io.h"
#include "proxy/session/pipes.h"
#include "proxy/session/waiter.h"
#include "tests/unit/support/test.h"

#include <fcntl.h>

/* Gives a bit for each of two descriptors that is readable within `ms`. */
static int await(struct waiter *waiter, int first, int second, int64_t ms)
{
    struct pollfd watches[] = { { first, POLLIN, 0 }, { second, POLLIN, 0 } };
    waiter_wait(waiter, watches, COUNT(watches), clock_monotonic() + ms * NS_PER_MS);
    return (watches[0].revents != 0) | (watches[1].revents != 0) << 1;
}

static int pipe_with_input(void)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && io_write_all(ends[1], "x", 1));
    return ends[0];
}

TEST(waiter_reports_only_what_is_watched_now)
{
    AUTO(waiter_close) struct waiter waiter;
    waiter_open(&waiter);
    int first = pipe_with_input(), second = pipe_with_input();
    ck_assert_int_eq(await(&waiter, first, second, 60000), 3);
    ck_assert_int_eq(await(&waiter, -1, second, 60000), 2);
    ck_assert_int_eq(await(&waiter, first, -1, 60000), 1);
    ck_assert(waiter.open);
}

TEST(waiter_keeps_a_deadline_that_is_earlier_than_the_last_and_each_one_after)
{
    AUTO(waiter_close) struct waiter waiter;
    waiter_open(&waiter);
    ck_assert_int_eq(await(&waiter, pipe_with_input(), -1, 600000), 1);
    for (int round = 0; round < 3; round++) {
        int64_t start = clock_monotonic();
        ck_assert_int_eq(await(&waiter, -1, -1, 2), 0);
        ck_assert_int_ge(clock_monotonic() - start, 2 * NS_PER_MS);
    }
    ck_assert(waiter.open);
}

TEST(waiter_forgets_a_closed_descriptor_whose_file_is_still_open)
{
    AUTO(waiter_close) struct waiter waiter;
    waiter_open(&waiter);
    int copy = dup(pipe_with_input());
    ck_assert_int_eq(await(&waiter, copy, -1, 60000), 1);
    close_fd(&copy);
    ck_assert_int_eq(await(&waiter, copy, -1, 1), 0);
}

TEST(waiter_finds_a_plain_file_ready)
{
    AUTO(waiter_close) struct waiter waiter;
    waiter_open(&waiter);
    AUTO_CLOSE int file = open(test_file("input", span_of("x")), O_RDONLY | O_CLOEXEC);
    ck_assert_int_eq(await(&waiter, pipe_with_input(), file, 60000), 3);
}

TEST(pipes_are_wide_only_while_they_are_crowded)
{
    static char bytes[200 * KIB];

    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
    const int fds[PIPES_COUNT] = { ends[0], -1, -1, -1 };
    int own = fcntl(ends[0], F_GETPIPE_SZ);
    struct pipes pipes = { 0 };
    pipes_fit(&pipes, fds, false, NS_PER_SECOND);
    ck_assert_int_eq(fcntl(ends[0], F_GETPIPE_SZ), own);
    pipes_fit(&pipes, fds, true, NS_PER_SECOND);
    pipes_fit(&pipes, fds, false, NS_PER_SECOND + 1);
    ck_assert(io_write_all(ends[1], bytes, sizeof(bytes)));

    /* It holds too much the first time. */
    pipes_fit(&pipes, fds, false, 3 * NS_PER_SECOND);
    ck_assert(io_read_all(ends[0], bytes, sizeof(bytes)));
    pipes_fit(&pipes, fds, false, 5 * NS_PER_SECOND);
    ck_assert_int_eq(fcntl(ends[0], F_GETPIPE_SZ), own);
}
