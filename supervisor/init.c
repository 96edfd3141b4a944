#include "supervisor/init.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/sandbox/confine.h"
#include "supervisor/channel.h"
#include "supervisor/gateway/gateway.h"
#include "supervisor/gateway/listeners.h"
#include "supervisor/landlock.h"
#include "supervisor/limits.h"
#include "supervisor/obstacle.h"
#include "supervisor/root/changes.h"
#include "supervisor/root/root.h"
#include "supervisor/server.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

/* A client that has had to signal will kill bellglass soon, and the trace must close first. */
#define HASTY_REPORT_MS 600

struct watch {
    const struct init *init;
    struct workspaces workspaces;
    int scratch;
    int child_ends; /* A signalfd. */
    pid_t server;
    int status;
    bool ended;
    bool signalled;
    bool limit_reported;
};

static bool await_maps(const struct init *init, struct error *err)
{
    char order;
    return io_read_all(init->channel, &order, 1) || error_errno(err, "the supervisor has gone");
}

/* After the change of user, which would undo it. A death before this shows on the channel. */
static bool follow_supervisor(struct error *err)
{
    return (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0)
        || error_errno(err, "cannot tie the sandbox to the supervisor");
}

static bool name_host(struct error *err)
{
    return sethostname(LAUNCH_HOSTNAME, strlen(LAUNCH_HOSTNAME)) == 0
        || error_errno(err, "cannot use the new namespaces") || obstacle_to_namespaces(err);
}

static bool build(struct init *init, struct watch *watch, struct error *err)
{
    cgroup_keep_events(&init->cgroup);
    limits_offer_to_oom_killer();
    bool built = await_maps(init, err) && identity_assume(init->identity, err)
        && follow_supervisor(err) && name_host(err)
        && gateway_listen(init->launch, init->gateway, err)
        && (!init->launch->settings.bridge || listeners_offer_bridge(LAUNCH_FD_BRIDGE, err))
        && (init->identity->by_root
            || sources_open(&init->sources, init->launch, init->identity, err))
        && root_build(init->launch, &init->sources, &watch->workspaces, err);
    watch->scratch = take_fd(&init->sources.scratch);
    sources_close(&init->sources);
    close_fd(&init->gateway);
    return built && confine_privilege(err);
}

static int64_t protections_of(const struct init *init)
{
    int64_t protections = landlock_protections();
    if (!(protections & PROTECTION_SOCKET_FENCE))
        protections |= PROTECTION_SOCKET_BROKER;
    if (init->launch->cgroup)
        protections |= PROTECTION_CGROUP;
    return init->identity->by_root ? protections | PROTECTION_OTHER_USER : protections;
}

/* Returns once the command runs, or has failed to. Until then the channel is the child's. */
static bool start_server(struct watch *watch, struct error *err)
{
    const struct init *init = watch->init;
    sigset_t child_ends;
    sigemptyset(&child_ends);
    sigaddset(&child_ends, SIGCHLD);
    int until_exec[2];
    if (sigprocmask(SIG_BLOCK, &child_ends, NULL) < 0
        || (watch->child_ends = signalfd(-1, &child_ends, SFD_CLOEXEC)) < 0
        || pipe2(until_exec, O_CLOEXEC) < 0 || (watch->server = fork()) < 0)
        return error_errno(err, "cannot start the server's process");

    if (watch->server == 0) {
        struct server_start start = { init->launch, init->channel, protections_of(init),
                                      watch->workspaces.traits, init->open_files };
        server_become(&start, err);
        event_send_failure(init->channel, err);
        _exit(EXIT_FAILURE);
    }

    static const int needed[] = {
        SCMP_SYS(wait4),      SCMP_SYS(kill),    SCMP_SYS(getrusage), SCMP_SYS(openat),
        SCMP_SYS(getdents64), SCMP_SYS(fstatfs), SCMP_SYS(shmctl),    SCMP_SYS(openat2),
        SCMP_SYS(readlinkat), SCMP_SYS(fchmod),  SCMP_SYS(fchmodat),  SCMP_SYS(fgetxattr),
        SCMP_SYS(pread64),
    };
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    close(until_exec[1]);
    AUTO_CLOSE int exec_ends = until_exec[0];
    char nothing;
    return confine_syscalls(needed, COUNT(needed), err) && read(exec_ends, &nothing, 1) == 0;
}

static void reap(struct watch *watch, int options)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, options | __WALL)) > 0;) {
        if (pid == watch->server) {
            watch->status = status;
            watch->ended = true;
        }
    }
}

/* A server that is refused a fork may exit at once, which leaves the rest just within bounds. */
static void check_limits(struct watch *watch)
{
    if (watch->limit_reported)
        return;
    const char *limit = cgroup_was_full(&watch->init->cgroup)
        ? "memoryMiB"
        : limits_reached(&watch->init->launch->settings, watch->scratch, watch->ended ? 1 : 0);
    if (!limit)
        return;
    kill(-1, SIGKILL);
    watch->limit_reported = true;
    event_send(watch->init->channel,
               &(struct event){ .head.type = EVENT_LIMIT, .name = span_of(limit) });
}

/* False once the supervisor has gone. */
static bool take_order(struct watch *watch)
{
    char signal;
    if (!io_read_all(watch->init->channel, &signal, 1))
        return false;
    watch->signalled = true;
    kill(signal == SIGKILL ? -1 : watch->server, signal);
    return true;
}

static void watch_server(struct watch *watch)
{
    int64_t next_check = clock_monotonic() + LIMITS_PERIOD_MS * NS_PER_MS;
    while (!watch->ended) {
        struct pollfd ready[] = { { watch->init->channel, POLLIN, 0 },
                                  { watch->child_ends, POLLIN, 0 } };
        poll(ready, COUNT(ready), clock_poll_timeout(clock_monotonic(), next_check));
        if (ready[0].revents && !take_order(watch))
            return;
        struct signalfd_siginfo ended;
        if (ready[1].revents && read(watch->child_ends, &ended, sizeof(ended)) > 0)
            reap(watch, WNOHANG);
        if (watch->ended || clock_monotonic() >= next_check) {
            check_limits(watch);
            next_check = clock_monotonic() + LIMITS_PERIOD_MS * NS_PER_MS;
        }
    }
}

static int64_t milliseconds(struct timeval time)
{
    return time.tv_sec * 1000 + time.tv_usec / 1000;
}

static void finish(struct watch *watch)
{
    kill(-1, SIGKILL);
    reap(watch, 0);

    struct rusage usage = { 0 };
    getrusage(RUSAGE_CHILDREN, &usage);
    const struct launch_settings *settings = &watch->init->launch->settings;
    bool in_haste = watch->signalled && !settings->keep_workspace;
    int64_t deadline = in_haste ? clock_monotonic() + HASTY_REPORT_MS * NS_PER_MS : CLOCK_NEVER;
    size_t changes = changes_report(&watch->workspaces, settings, watch->init->channel, deadline);
    struct event event = {
        .head = { .type = EVENT_EXIT,
                  .exit = { watch->status, milliseconds(usage.ru_utime),
                            milliseconds(usage.ru_stime), usage.ru_maxrss, (int64_t)changes } },
    };
    event_send(watch->init->channel, &event);
}

_Noreturn void init_main(struct init *init)
{
    struct watch watch = { .init = init };
    struct error err = { 0 };
    if (!build(init, &watch, &err) || !start_server(&watch, &err)) {
        event_send_failure(init->channel, &err);
        _exit(EXIT_FAILURE);
    }
    watch_server(&watch);
    finish(&watch);
    _exit(EXIT_SUCCESS);
}
