#include "replay/lift/confined.h"

#include "common/io.h"
#include "common/memory.h"
#include "replay/client/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

static bool spawn(const struct confined *confined, int output, pid_t *pid, struct error *err)
{
    AUTO(list_free) struct list argv = { 0 };
    if (!launcher_begin(&argv, "exec", err))
        return false;
    if (confined->usher)
        list_take(&argv, string_format("--bridge=%d", confined->usher->far_end));
    for (size_t i = 0; i < confined->arguments->count; i++)
        list_add(&argv, confined->arguments->items[i]);

    bool started = launcher_spawn(&argv, -1, output, -1, pid, err);
    if (confined->usher)
        close_fd(&confined->usher->far_end);
    return started;
}

static void take_output(struct confined *confined, int *pipe)
{
    struct buffer *output = &confined->output;
    if (io_read_some(*pipe, output, 64 * KIB) <= 0)
        close_fd(pipe);
    confined->output_is_cut |= output->size > CONFINED_OUTPUT_MAX;
    output->size = size_min(output->size, CONFINED_OUTPUT_MAX);
}

bool confined_run(struct confined *confined, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "cannot make a pipe");
    AUTO_CLOSE int reading = ends[0];
    pid_t pid;
    bool started = spawn(confined, ends[1], &pid, err);
    close(ends[1]);
    if (!started)
        return false;

    /* A command may close its stdout and go on using the bridge. */
    AUTO_CLOSE int running = (int)syscall(SYS_pidfd_open, pid, 0);
    while (reading >= 0 || running >= 0) {
        struct pollfd ready[] = {
            { reading, POLLIN, 0 },
            { running, POLLIN, 0 },
            { confined->usher ? usher_descriptor(confined->usher) : -1, POLLIN, 0 },
        };
        poll(ready, COUNT(ready), -1);
        if (ready[0].revents)
            take_output(confined, &reading);
        if (ready[1].revents)
            close_fd(&running);
        if (confined->usher && ready[2].revents)
            usher_attend(confined->usher);
    }
    return launcher_wait(pid, &confined->status, err);
}

void confined_free(struct confined *confined)
{
    buffer_free(&confined->output);
}
