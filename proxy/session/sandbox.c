#include "proxy/session/sandbox.h"

#include "common/io.h"
#include "common/path.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

/* More than a pipe holds, so that one read empties it. */
#define READ_SIZE MIB

void event_pipe_fill(struct event_pipe *pipe)
{
    buffer_consume(&pipe->bytes, pipe->taken);
    pipe->taken = 0;
    ssize_t count = pipe->fd < 0 ? 0 : io_read_some(pipe->fd, &pipe->bytes, READ_SIZE);
    if (count == 0 || (count < 0 && errno != EAGAIN))
        close_fd(&pipe->fd);
}

bool event_pipe_next(struct event_pipe *pipe, struct event *event)
{
    struct span rest = span_skip(buffer_span(&pipe->bytes), pipe->taken);
    enum event_status status = event_take(&rest, event);
    pipe->taken = pipe->bytes.size - rest.size;
    if (status == EVENT_MALFORMED)
        close_fd(&pipe->fd);
    return status == EVENT_TAKEN;
}

/* The supervisor's end lies above every number that it will be moved to. */
static bool open_pipe(bool we_write, int *ours, int *theirs)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    *ours = ends[we_write];
    *theirs = fcntl(ends[!we_write], F_DUPFD_CLOEXEC, LAUNCH_FD_COUNT);
    close_fd(&ends[!we_write]);
    return *theirs >= 0;
}

/* In a session of its own, so that it has no terminal and a Ctrl-C reaches only the proxy. */
static int spawn(pid_t *pid, char *program, const int *fds, int bridge_channel)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < LAUNCH_FD_COUNT; fd++)
        posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
    if (bridge_channel)
        posix_spawn_file_actions_adddup2(&actions, bridge_channel, LAUNCH_FD_BRIDGE);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    char *arguments[] = { program, NULL };
    int status = posix_spawn(pid, program, &actions, &attributes, arguments, arguments + 1);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

bool sandbox_start(struct sandbox *sandbox, int bridge_channel, struct error *err)
{
    *sandbox = (struct sandbox){
        .control = -1, .streams = { -1, -1, -1 }, .events.fd = -1, .net_events.fd = -1
    };
    /* A client may leave SIGCHLD ignored, and then no child could be waited for. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    AUTO_FREE char *program = path_program("bellglass-supervisor", err);
    if (!program)
        return false;
    int *ours[LAUNCH_FD_COUNT] = {
        &sandbox->streams[0], &sandbox->streams[1], &sandbox->streams[2],
        &sandbox->control,    &sandbox->events.fd,  &sandbox->net_events.fd,
    };
    int theirs[LAUNCH_FD_COUNT];
    bool started = true;
    for (int fd = 0; fd < LAUNCH_FD_COUNT; fd++) {
        theirs[fd] = -1;
        started = started
            && open_pipe(fd == STDIN_FILENO || fd == LAUNCH_FD_CONTROL, ours[fd], &theirs[fd])
            && (fd == LAUNCH_FD_CONTROL || fcntl(*ours[fd], F_SETFL, O_NONBLOCK) == 0);
    }
    started =
        started && (errno = spawn(&sandbox->supervisor, program, theirs, bridge_channel)) == 0;
    for (int fd = 0; fd < LAUNCH_FD_COUNT; fd++)
        close_fd(&theirs[fd]);
    return started || error_errno(err, "cannot start %s", program);
}

void sandbox_describe(const struct sandbox *sandbox, const struct launch *launch)
{
    struct error ignored; /* If it fails, the supervisor says why. */
    launch_send(sandbox->control, launch, &ignored);
}

bool sandbox_await(struct sandbox *sandbox, struct error *err)
{
    struct event event;
    while (!event_pipe_next(&sandbox->events, &event)) {
        if (sandbox->events.fd < 0)
            return error_set(err, ERROR_HOST, "bellglass-supervisor ended without a word");
        poll(&(struct pollfd){ sandbox->events.fd, POLLIN, 0 }, 1, -1);
        event_pipe_fill(&sandbox->events);
    }
    if (event.head.type == EVENT_FAILED)
        return event_error(&event, err);
    sandbox->server = (pid_t)event.head.ready.pid;
    sandbox->protections = event.head.ready.protections;
    sandbox->workspace_traits = event.head.ready.workspace_traits;
    return event.head.type == EVENT_READY
        || error_set(err, ERROR_HOST, "the sandbox ended before the server could start");
}

void sandbox_order(const struct sandbox *sandbox, int order)
{
    io_write_all(sandbox->control, &(char){ (char)order }, 1);
}

void sandbox_close(struct sandbox *sandbox)
{
    close_fd(&sandbox->control);
    for (size_t i = 0; i < COUNT(sandbox->streams); i++)
        close_fd(&sandbox->streams[i]);
    struct event_pipe *pipes[] = { &sandbox->events, &sandbox->net_events };
    for (size_t i = 0; i < COUNT(pipes); i++) {
        close_fd(&pipes[i]->fd);
        buffer_free(&pipes[i]->bytes);
    }
    if (sandbox->supervisor > 0)
        TEMP_FAILURE_RETRY(waitpid(sandbox->supervisor, NULL, 0));
    sandbox->supervisor = 0;
}
