#include "replay/eval/pool.h"

#include "common/io.h"
#include "common/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#define OUTPUT_KEPT (16 * KIB)
#define RESULT_MAX (256 * MIB)

/* `run` takes a second to stop a server that ignores SIGTERM. */
#define STOP_PATIENCE_SECONDS 3

/* In a job's process, its own `rest_fd`. */
static int own_rest = -1;

bool pool_open(struct pool *pool, struct error *err)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&stops, SIGHUP);
    *pool = (struct pool){ .signals = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK) };
    if (pool->signals < 0)
        return error_errno(err, "cannot watch for signals");
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &stops, &pool->old_mask);
    pool->is_open = true;
    return true;
}

static void kill_group(int number)
{
    (void)number;
    kill(0, SIGKILL);
}

/* A job leads a process group, and adopts its orphans. So when it has gone, all of them have. */
static void stop_group(int number)
{
    signal(SIGALRM, kill_group);
    alarm(STOP_PATIENCE_SECONDS);
    kill(0, number);
    while (wait(NULL) > 0)
        continue;
    _exit(EXIT_FAILURE);
}

static bool become_job(pid_t parent, int output)
{
    sigset_t none;
    sigemptyset(&none);
    AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return setpgid(0, 0) == 0 && signal(SIGTERM, stop_group) != SIG_ERR
        && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0
        && getppid() == parent && dup2(nothing, STDIN_FILENO) >= 0
        && dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0
        && sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

bool pool_start(struct pool *pool, size_t tag, void (*work)(void *context, struct buffer *result),
                void *context, struct error *err)
{
    int ends[2] = { -1, -1 };
    AUTO_CLOSE int result = memfd_create("result", MFD_CLOEXEC);
    AUTO_CLOSE int rest = eventfd(0, EFD_CLOEXEC);
    bool ready = result >= 0 && rest >= 0 && pipe2(ends, O_CLOEXEC) == 0;
    AUTO_CLOSE int reading = ends[0];
    AUTO_CLOSE int writing = ends[1];
    fflush(stdout);
    pid_t parent = getpid(), pid = ready ? fork() : -1;
    if (pid < 0)
        return error_errno(err, "cannot start a trial") || error_advise(err, "Lower --jobs.");
    if (pid == 0) {
        struct buffer made = { 0 };
        own_rest = rest;
        if (become_job(parent, writing))
            work(context, &made);
        _exit(io_write_all(result, made.data, made.size) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    *ARRAY_PUSH(pool->jobs, pool->count) = (struct job){ .tag = tag,
                                                         .pid = pid,
                                                         .output_fd = take_fd(&reading),
                                                         .result_fd = take_fd(&result),
                                                         .rest_fd = take_fd(&rest) };
    return true;
}

void pool_wind_down(void)
{
    eventfd_write(own_rest, 1);
}

size_t pool_count_working(const struct pool *pool)
{
    size_t count = 0;
    for (size_t i = 0; i < pool->count; i++)
        count += pool->jobs[i].rest_fd >= 0;
    return count;
}

bool pool_check(struct pool *pool, struct error *err)
{
    struct signalfd_siginfo received;
    if (read(pool->signals, &received, sizeof(received)) == sizeof(received))
        pool->stopped_by = (int)received.ssi_signo;
    return pool->stopped_by == 0 || error_set(err, ERROR_HOST, "interrupted");
}

/* False once the job and all its children have closed their output. */
static bool take_output(struct job *job)
{
    struct buffer *output = &job->output;
    ssize_t count = io_read_some(job->output_fd, output, 64 * KIB);
    buffer_consume(output, output->size - size_min(output->size, OUTPUT_KEPT));
    return count > 0;
}

static struct job collect(struct pool *pool, size_t index)
{
    struct job job = pool->jobs[index];
    pool->jobs[index] = pool->jobs[--pool->count];
    int status = 1;
    TEMP_FAILURE_RETRY(waitpid(job.pid, &status, 0));
    if (status != 0 || lseek(job.result_fd, 0, SEEK_SET) < 0
        || !io_read_rest(job.result_fd, RESULT_MAX, &job.result))
        job.result.size = 0;
    close_fd(&job.output_fd);
    close_fd(&job.result_fd);
    close_fd(&job.rest_fd);
    return job;
}

bool pool_wait(struct pool *pool, struct job *ended, struct error *err)
{
    size_t count = pool->count;
    AUTO_FREE struct pollfd *outputs = memory_new(2 * count + 1, sizeof(*outputs));
    struct pollfd *rests = outputs + count;
    for (size_t i = 0; i < count; i++) {
        outputs[i] = (struct pollfd){ .fd = pool->jobs[i].output_fd, .events = POLLIN };
        rests[i] = (struct pollfd){ .fd = pool->jobs[i].rest_fd, .events = POLLIN };
    }
    outputs[2 * count] = (struct pollfd){ .fd = pool->signals, .events = POLLIN };
    while (pool_check(pool, err)) {
        if (TEMP_FAILURE_RETRY(poll(outputs, 2 * count + 1, -1)) < 0)
            return error_errno(err, "cannot wait for the trials");
        for (size_t i = 0; i < count; i++) {
            if (outputs[i].revents && !take_output(&pool->jobs[i])) {
                *ended = collect(pool, i);
                return true;
            }
            if (rests[i].revents) {
                close_fd(&pool->jobs[i].rest_fd);
                return true;
            }
        }
    }
    return false;
}

void pool_stop(struct pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        kill(pool->jobs[i].pid, SIGTERM);
    while (pool->count > 0) {
        while (take_output(&pool->jobs[0]))
            continue;
        struct job job = collect(pool, 0);
        job_free(&job);
    }
}

void pool_close(struct pool *pool)
{
    if (!pool->is_open)
        return;
    pool_stop(pool);
    free(pool->jobs);
    close_fd(&pool->signals);
    if (pool->stopped_by) {
        signal(pool->stopped_by, SIG_DFL);
        raise(pool->stopped_by);
    }
    sigprocmask(SIG_SETMASK, &pool->old_mask, NULL);
    *pool = (struct pool){ 0 };
}

void job_free(struct job *job)
{
    buffer_free(&job->output);
    buffer_free(&job->result);
}
