#include "replay/lift/confined.h"

#include "common/cli/command.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool spawn(const struct confined *confined, int output, pid_t *pid, struct error *err)
{
    AUTO(list_free) struct list argv = { 0 };
    char *program = path_program("bellglass", err);
    if (!program)
        return false;
    list_take(&argv, program);
    list_add(&argv, "exec");
    if (confined->usher)
        list_take(&argv, string_format("--bridge=%d", confined->usher->far_end));
    for (size_t i = 0; i < confined->arguments->count; i++)
        list_add(&argv, confined->arguments->items[i]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int cause = posix_spawn(pid, program, &actions, NULL, argv.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (confined->usher)
        close_fd(&confined->usher->far_end);
    errno = cause;
    return cause == 0 || error_errno(err, "cannot start %s", program);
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
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return error_errno(err, "cannot wait for the sandbox");
    confined->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_OWN_FAILURE;
    return true;
}

void confined_free(struct confined *confined)
{
    buffer_free(&confined->output);
}
