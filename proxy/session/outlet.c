#include "proxy/session/outlet.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

struct outlet outlet_own(int fd)
{
    return (struct outlet){ .fd = fd };
}

struct outlet outlet_share(int fd)
{
    struct stat status = { 0 };
    fstat(fd, &status);
    if (S_ISFIFO(status.st_mode)) {
        AUTO_FREE char *path = string_format("/proc/self/fd/%d", fd);
        int own = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
        if (own >= 0)
            return outlet_own(own);
    }
    struct outlet outlet = { .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0), .shows_text = isatty(fd) };
    if (!S_ISREG(status.st_mode))
        outlet.kind = S_ISSOCK(status.st_mode) ? OUTLET_SOCKET : OUTLET_POLLED;
    return outlet;
}

void outlet_put(struct outlet *outlet, struct span bytes)
{
    if (outlet->fd < 0)
        return;
    if (outlet_backlog(outlet) == 0)
        outlet->waiting_since = clock_monotonic();
    if (outlet->shows_text)
        text_append_safe_lines(&outlet->queue, bytes);
    else
        buffer_append(&outlet->queue, bytes);
}

static ssize_t write_some(const struct outlet *outlet, struct span bytes)
{
    if (outlet->kind == OUTLET_SOCKET)
        return send(outlet->fd, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (outlet->kind == OUTLET_PLAIN)
        return write(outlet->fd, bytes.data, bytes.size);
    errno = EAGAIN;
    if (poll(&(struct pollfd){ outlet->fd, POLLOUT, 0 }, 1, 0) <= 0)
        return -1;
    return write(outlet->fd, bytes.data, size_min(bytes.size, PIPE_BUF));
}

void outlet_flush(struct outlet *outlet)
{
    if (outlet_backlog(outlet) == 0)
        return;
    ssize_t count = write_some(outlet, span_skip(buffer_span(&outlet->queue), outlet->sent));
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
        outlet->failure = errno == EPIPE || errno == ECONNRESET ? 0 : errno;
        outlet_close(outlet);
    }
    if (count <= 0)
        return;

    outlet->sent += (size_t)count;
    if (outlet_backlog(outlet) == 0) {
        buffer_clear(&outlet->queue);
        outlet->sent = 0;
        return;
    }
    outlet->waiting_since = clock_monotonic();
    if (outlet->sent > outlet_backlog(outlet)) {
        buffer_consume(&outlet->queue, outlet->sent);
        outlet->sent = 0;
    }
}

void outlet_drain(struct outlet *outlet, int64_t patience, int interrupt)
{
    for (outlet_flush(outlet); outlet_backlog(outlet) > 0; outlet_flush(outlet)) {
        int64_t deadline = patience == CLOCK_NEVER ? patience : outlet->waiting_since + patience;
        struct pollfd ready[] = { { outlet->fd, POLLOUT, 0 }, { interrupt, POLLIN, 0 } };
        if (poll(ready, COUNT(ready), clock_poll_timeout(clock_monotonic(), deadline)) <= 0
            || ready[1].revents)
            return;
    }
}

void outlet_close(struct outlet *outlet)
{
    close_fd(&outlet->fd);
    buffer_free(&outlet->queue);
    outlet->sent = 0;
}
