/* The deadlines of a shutdown, against a client's 2 s after EOF and 2 s after SIGTERM. */
#include "common/clock.h"
#include "proxy/session/state.h"
#include "tests/unit/support/test.h"

#include <fcntl.h>
#include <signal.h>

#define CLIENT_PATIENCE (2 * NS_PER_SECOND)

static struct session session;

static int next_order(int fd)
{
    char order;
    return read(fd, &order, 1) == 1 ? order : 0;
}

TEST(each_step_of_a_shutdown_is_due_before_the_clients_next_signal)
{
    struct error err;
    int orders[2];
    ck_assert_int_eq(pipe2(orders, O_NONBLOCK), 0);
    struct trace_options options = { .folder = test_path("traces"),
                                     .record_bytes_max = MIB,
                                     .file_bytes_max = MIB };
    session.recorder.trace = trace_create(&options, &err);
    ck_assert_ptr_nonnull(session.recorder.trace);
    trace_begin_header(session.recorder.trace);
    trace_commit(session.recorder.trace);
    session.sandbox.control = orders[1];
    session.session_ends = session.terminate_at = session.kill_at = CLOCK_NEVER;
    session.exchange.next_deadline = CLOCK_NEVER;

    session_end_gently(&session, ENDING_CLIENT_CLOSED);
    ck_assert_int_lt(session.terminate_at, clock_monotonic() + CLIENT_PATIENCE);
    ck_assert_int_eq(next_order(orders[0]), 0);
    session_end_with(&session, ENDING_SIGNAL, SIGTERM);
    ck_assert_int_eq(next_order(orders[0]), SIGTERM);

    /* A second signal must not put the end off. */
    int64_t kill_at = session.kill_at;
    ck_assert_int_lt(kill_at, clock_monotonic() + CLIENT_PATIENCE);
    session_end_with(&session, ENDING_SIGNAL, SIGTERM);
    ck_assert_int_eq(next_order(orders[0]), SIGTERM);
    session_keep_time(&session, kill_at);
    ck_assert_int_eq(next_order(orders[0]), SIGKILL);
    trace_abandon(session.recorder.trace);
}
