#include "replay/model/program.h"

#include "common/clock.h"
#include "common/io.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define COMPLAINT_KEPT (4 * KIB)

struct child {
    pid_t pid;
    int input;
    int output[2];
    int complaint[2];
    int failure[2]; /* Carries the errno of an exec that failed. */
    int exit;
};

static void child_free(struct child *child)
{
    close_fd(&child->input);
    close_fd(&child->exit);
    for (size_t end = 0; end < 2; end++) {
        close_fd(&child->output[end]);
        close_fd(&child->complaint[end]);
        close_fd(&child->failure[end]);
    }
}

/* Other threads may hold locks, so nothing here allocates. */
static _Noreturn void become(const struct model *model, const struct child *child, pid_t parent)
{
    signal(SIGPIPE, SIG_DFL);
    if (setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent
        && dup2(child->input, STDIN_FILENO) >= 0 && dup2(child->output[1], STDOUT_FILENO) >= 0
        && dup2(child->complaint[1], STDERR_FILENO) >= 0
        && (!model->folder || chdir(model->folder) == 0))
        execvp(model->command.items[0], model->command.items);
    int cause = errno;
    io_write_all(child->failure[1], &cause, sizeof(cause));
    _exit(127);
}

/* The input is a file, so that a command which never reads it blocks nobody. */
static bool start(const struct model *model, struct span input, struct child *child)
{
    child->input = memfd_create("request", MFD_CLOEXEC);
    if (child->input < 0 || !io_write_all(child->input, input.data, input.size)
        || lseek(child->input, 0, SEEK_SET) < 0 || pipe2(child->output, O_CLOEXEC) < 0
        || pipe2(child->complaint, O_CLOEXEC) < 0 || pipe2(child->failure, O_CLOEXEC) < 0)
        return false;
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    child->pid = fork();
    if (child->pid == 0)
        become(model, child, parent);
    if (child->pid < 0)
        return false;
    close_fd(&child->output[1]);
    close_fd(&child->complaint[1]);
    close_fd(&child->failure[1]);
    int cause;
    if (io_read_all(child->failure[0], &cause, sizeof(cause))) {
        errno = cause;
        return false;
    }
    child->exit = (int)syscall(SYS_pidfd_open, child->pid, 0);
    return child->exit >= 0;
}

/* Reads until the command has ended and its pipes are empty. Returns an errno, or 0. */
static int collect(struct child *child, int64_t deadline, size_t output_max,
                   struct program_result *result)
{
    struct buffer *sinks[] = { &result->output, &result->complaint };
    struct pollfd watched[] = {
        { child->output[0], POLLIN, 0 },
        { child->complaint[0], POLLIN, 0 },
        { child->exit, POLLIN, 0 },
    };
    for (int64_t now; (now = clock_monotonic()) < deadline;) {
        bool has_ended = watched[2].fd < 0;
        int ready =
            poll(watched, COUNT(watched), has_ended ? 0 : clock_poll_timeout(now, deadline));
        if (ready == 0 && has_ended)
            return 0;
        if (ready < 0 && errno != EINTR)
            return errno;
        for (size_t i = 0; ready > 0 && i < COUNT(watched); i++)
            if (watched[i].revents
                && (i == COUNT(sinks) || io_read_some(watched[i].fd, sinks[i], 64 * KIB) <= 0))
                watched[i].fd = -1;
        if (result->output.size > output_max)
            return EFBIG;
        if (result->complaint.size > COMPLAINT_KEPT)
            buffer_consume(&result->complaint, result->complaint.size - COMPLAINT_KEPT);
    }
    return ETIMEDOUT;
}

/* Until it is waited for, its id names its group and no other. */
static int finish(pid_t pid)
{
    int status = 0;
    kill(-pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool program_run(const struct model *model, struct span input, size_t output_max,
                 struct program_result *result, struct error *err)
{
    AUTO(child_free) struct child child = { -1, -1, { -1, -1 }, { -1, -1 }, { -1, -1 }, -1 };
    int64_t deadline = clock_monotonic() + model->timeout_ms * NS_PER_MS;
    int cause = start(model, input, &child) ? collect(&child, deadline, output_max, result) : errno;
    if (child.pid > 0)
        result->status = finish(child.pid);
    if (cause == 0)
        return true;
    errno = cause;
    if (cause == ETIMEDOUT) {
        error_store(err, ERROR_HOST, "the model's command gave no reply in %lld ms",
                    (long long)model->timeout_ms);
        error_store_recovery(err, "Raise \"timeoutMs\".");
    } else if (cause == EFBIG) {
        error_store(err, ERROR_HOST, "the model's command printed more than %zu bytes", output_max);
        error_store_recovery(err, "Have it print the reply alone.");
    } else {
        error_store_errno(err, "cannot run the model's command");
        error_store_recovery(err, "Check its name, and that it is executable.");
    }
    err->number = cause;
    return false;
}

void program_result_free(struct program_result *result)
{
    buffer_free(&result->output);
    buffer_free(&result->complaint);
}
