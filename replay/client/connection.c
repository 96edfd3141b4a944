#include "replay/client/connection.h"

#include "common/clock.h"
#include "common/trace/format.h"
#include "replay/client/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

static void close_pair(int (*pair)[2])
{
    close_fd(&(*pair)[0]);
    close_fd(&(*pair)[1]);
}

bool connection_open(struct connection *connection, const struct list *arguments, int errors,
                     struct error *err)
{
    AUTO(list_free) struct list argv = { 0 };
    if (!launcher_begin(&argv, "run", err))
        return false;
    for (size_t i = 0; i < arguments->count; i++)
        list_add(&argv, arguments->items[i]);

    AUTO(close_pair) int input[2] = { -1, -1 };
    AUTO(close_pair) int output[2] = { -1, -1 };
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0
        || fcntl(input[1], F_SETFL, O_NONBLOCK) < 0)
        return error_errno(err, "cannot make pipes for the server");

    /* A server that has gone must give EPIPE, and its exit status must wait to be read. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    pid_t pid;
    if (!launcher_spawn(&argv, input[0], output[1], errors, &pid, err))
        return false;
    *connection = (struct connection){
        .pid = pid,
        .to_server = take_fd(&input[1]),
        .from_server = take_fd(&output[0]),
        .incoming = { .limit = TRACE_FRAME_BYTES_MAX }, /* The proxy's own bound is tighter. */
    };
    return true;
}

static void send_some(struct connection *connection)
{
    struct span rest = span_skip(buffer_span(&connection->outgoing), connection->sent);
    ssize_t count = write(connection->to_server, rest.data, rest.size);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;

    /* What a closed pipe will not take is dropped; the end of the other pipe tells the owner. */
    connection->sent += count < 0 ? rest.size : (size_t)count;
    if (connection->sent > connection->outgoing.size / 2) {
        buffer_consume(&connection->outgoing, connection->sent);
        connection->sent = 0;
    }
}

/* Moves bytes in whichever directions are ready. Call it only when no line is waiting. */
static void pump(struct connection *connection, int64_t deadline)
{
    struct pollfd watched[] = {
        { .fd = connection->from_server, .events = POLLIN },
        { .fd = connection->outgoing.size > 0 ? connection->to_server : -1, .events = POLLOUT },
    };
    if (poll(watched, COUNT(watched), clock_poll_timeout(clock_monotonic(), deadline)) < 0) {
        connection->incoming.ended = errno != EINTR;
        return;
    }
    if (watched[1].revents)
        send_some(connection);
    if (watched[0].revents)
        lines_fill(&connection->incoming, connection->from_server);
}

bool connection_receive(struct connection *connection, int64_t deadline, struct line *line)
{
    while (!lines_next(&connection->incoming, line)) {
        if (connection->incoming.ended || clock_monotonic() >= deadline)
            return false;
        pump(connection, deadline);
    }
    return true;
}

int connection_close(struct connection *connection)
{
    if (connection->pid == 0)
        return 0;
    while (!connection->incoming.ended) {
        for (struct line line; lines_next(&connection->incoming, &line);)
            continue;
        if (connection->outgoing.size == 0)
            close_fd(&connection->to_server);
        pump(connection, CLOCK_NEVER);
    }
    close_fd(&connection->to_server);
    close_fd(&connection->from_server);

    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(connection->pid, &status, 0));
    buffer_free(&connection->outgoing);
    lines_free(&connection->incoming);
    *connection = (struct connection){ 0 };
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
