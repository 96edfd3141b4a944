#include "supervisor/supervise.h"

#include "common/io.h"
#include "common/sandbox/confine.h"
#include "supervisor/cgroup.h"
#include "supervisor/channel.h"
#include "supervisor/gateway/gateway.h"
#include "supervisor/init.h"
#include "supervisor/landlock.h"
#include "supervisor/obstacle.h"
#include "supervisor/tracer/tracee.h"
#include "supervisor/tracer/tracer.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define NAMESPACES                                                                                 \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS       \
     | CLONE_NEWCGROUP)

struct supervisor {
    const struct launch *launch;
    struct identity identity;
    struct cgroup cgroup;
    struct gateway gateway;
    struct tracer tracer;
    struct channel_packet packet;
    pid_t init;
    int channel;
    bool finished;
};

/* Each grant is a descriptor until it is placed. */
static bool raise_open_files(struct rlimit *before, struct error *err)
{
    return (getrlimit(RLIMIT_NOFILE, before) == 0
            && setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before->rlim_max, before->rlim_max })
                == 0)
        || error_errno(err, "cannot raise the limit on open files");
}

/* So that the server may open /dev/stdout, although it is not the user who made the pipes. */
static void lend_streams(const struct identity *identity)
{
    struct stat status;
    for (int fd = STDIN_FILENO; identity->by_root && fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))
            fchmod(fd, 0666);
}

static bool fork_init(struct supervisor *supervisor, struct init *init, struct error *err)
{
    int ends[2];
    if (!channel_open(ends, err))
        return false;
    supervisor->channel = ends[0];
    AUTO_CLOSE int inner_end = ends[1];
    init->channel = inner_end;

    supervisor->init = identity_fork(NAMESPACES);
    if (supervisor->init == 0) {
        close(supervisor->channel);
        for (int fd = LAUNCH_FD_CONTROL; fd < LAUNCH_FD_COUNT; fd++)
            close(fd);
        init_main(init);
    }
    if (supervisor->init < 0)
        return error_errno(err, "cannot make the sandbox's namespaces")
            || obstacle_to_namespaces(err);
    if (!identity_map(&supervisor->identity, supervisor->init, err))
        return obstacle_to_namespaces(err);
    return io_write_all(supervisor->channel, &(char){ LAUNCH_GO }, 1)
        || error_errno(err, "cannot reach the sandbox");
}

static bool make_sandbox(struct supervisor *supervisor, struct error *err)
{
    const struct identity *identity = &supervisor->identity;
    struct init init = { supervisor->launch, identity, supervisor->cgroup, .sources.scratch = -1,
                         .gateway = supervisor->gateway.socket };
    lend_streams(identity);
    bool made = raise_open_files(&init.open_files, err)
        && (!identity->by_root || sources_open(&init.sources, init.launch, identity, err))
        && fork_init(supervisor, &init, err);
    sources_close(&init.sources);
    close_fd(&supervisor->gateway.socket);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    close(LAUNCH_FD_NET_EVENTS);
    if (supervisor->launch->settings.bridge)
        close(LAUNCH_FD_BRIDGE);
    return made;
}

/*
 * The owner of a user namespace has every right over it without holding any capability. That is
 * all that tracing needs, so root's supervisor gives up root's files as well.
 */
static bool confine(const struct supervisor *supervisor, struct error *err)
{
    static const int needed[] = {
        SCMP_SYS(ioctl),
        SCMP_SYS(process_vm_readv),
        SCMP_SYS(readlink),
        SCMP_SYS(readlinkat),
        SCMP_SYS(pidfd_open),
        SCMP_SYS(pidfd_getfd),
        SCMP_SYS(openat),
        SCMP_SYS(recvmsg),
        SCMP_SYS(wait4),
        SCMP_SYS(kill),
        SCMP_SYS(rt_sigaction),
        SCMP_SYS(getdents64),
        SCMP_SYS(pread64),
        SCMP_SYS(sched_yield),
        /* The broker's. */
        SCMP_SYS(openat2),
        SCMP_SYS(statx),
        SCMP_SYS(connect),
        SCMP_SYS(setitimer),
    };
    size_t brokers_own = landlock_protections() & PROTECTION_SOCKET_FENCE ? 4 : 0;

    if (supervisor->identity.by_root) {
        setfsgid(supervisor->identity.outside.gid);
        setfsuid(supervisor->identity.outside.uid);
    }
    return confine_privilege(err)
        && (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 || error_errno(err, "cannot follow the proxy"))
        && confine_syscalls(needed, COUNT(needed) - brokers_own, err);
}

static bool take_over(struct supervisor *supervisor, struct error *err)
{
    struct event *ready = &supervisor->packet.event;
    pid_t server = supervisor->packet.sender;
    struct tracer *tracer = &supervisor->tracer;
    struct channel_handover handover;
    if (ready->detail.size != sizeof(handover) || tracer->listener >= 0)
        return error_set(err, ERROR_HOST, "the sandbox sent a malformed handover");
    memcpy(&handover, ready->detail.data, sizeof(handover));
    ready->detail.size = 0;
    ready->head.ready.pid = server;
    if (!cgroup_admit(&supervisor->cgroup, supervisor->launch, server, err))
        return false;

    tracer->brokers = ready->head.ready.protections & PROTECTION_SOCKET_BROKER;
    tracer->listener = tracee_descriptor(server, handover.listener);
    if (tracer->listener < 0)
        return error_errno(err, "cannot watch the server's syscalls") || obstacle_to_tracing(err);
    if (!tracer_start(tracer, server, err))
        return false;
    return !tracer->brokers
        || broker_open(&tracer->broker, supervisor->launch, server, handover.diagnostics, err);
}

static bool report(const struct event *event, struct error *err)
{
    return event_send(LAUNCH_FD_EVENTS, event) || error_errno(err, "cannot reach the proxy");
}

static bool end_gateway(struct supervisor *supervisor, struct error *err)
{
    struct event gap = { .head = { .type = EVENT_GAP, .gap = { 1 } },
                         .name = span_of("gateway-killed") };
    return gateway_stop(&supervisor->gateway) || report(&gap, err);
}

static bool hear_inside(struct supervisor *supervisor, struct error *err)
{
    const struct event *event = &supervisor->packet.event;
    if (!channel_receive(supervisor->channel, &supervisor->packet))
        return error_set(err, ERROR_HOST, "the sandbox's init ended without a word");
    if (event->head.type == EVENT_FAILED)
        return event_error(event, err);
    if (event->head.type == EVENT_READY && !take_over(supervisor, err))
        return false;
    if (!tracer_flush(&supervisor->tracer, err))
        return false;
    supervisor->finished = event->head.type == EVENT_EXIT;
    /* The gateway goes first, so that the exit is the last event of all. */
    return (!supervisor->finished || end_gateway(supervisor, err)) && report(event, err);
}

static bool pass_order(struct supervisor *supervisor, struct error *err)
{
    char order;
    if (!io_read_all(LAUNCH_FD_CONTROL, &order, 1))
        return error_set(err, ERROR_HOST, "the proxy has gone");
    if (order == LAUNCH_SYNC)
        return tracer_sync(&supervisor->tracer, err);
    io_write_all(supervisor->channel, &order, 1); /* If init has ended, the channel says so. */
    return true;
}

static bool serve(struct supervisor *supervisor, struct error *err)
{
    bool filter_in_use = true;
    while (!supervisor->finished) {
        struct pollfd ready[] = {
            { filter_in_use ? supervisor->tracer.listener : -1, POLLIN, 0 },
            { supervisor->channel, POLLIN, 0 },
            { LAUNCH_FD_CONTROL, POLLIN, 0 },
            { supervisor->tracer.listener >= 0 ? supervisor->gateway.ended : -1, POLLIN, 0 },
            { tracer_descriptor(&supervisor->tracer), POLLIN, 0 },
        };
        if (poll(ready, COUNT(ready), tracer_timeout(&supervisor->tracer)) < 0 && errno != EINTR)
            return error_errno(err, "cannot wait for the sandbox");
        if (ready[3].revents)
            return error_set(err, ERROR_HOST, "the gateway ended, so the network has no record");
        if (ready[0].revents & POLLHUP)
            filter_in_use = false;
        if (((ready[0].revents & POLLIN) && !tracer_step(&supervisor->tracer, err))
            || (ready[1].revents && !hear_inside(supervisor, err))
            || (ready[2].revents && !pass_order(supervisor, err))
            || !tracer_collect(&supervisor->tracer, err))
            return false;
    }
    return true;
}

bool supervise(const struct launch *launch, struct error *err)
{
    static struct supervisor supervisor;
    supervisor =
        (struct supervisor){ launch, .gateway.socket = -1, .tracer.listener = -1, .channel = -1 };
    bool served = identity_choose(&supervisor.identity, err)
        && gateway_start(&supervisor.gateway, launch, &supervisor.identity, err)
        && cgroup_make(&supervisor.cgroup, launch, err) && make_sandbox(&supervisor, err)
        && tracer_prepare(&supervisor.tracer, &launch->settings, err) /* No child inherits it. */
        && confine(&supervisor, err) && serve(&supervisor, err);

    /* The proxy closes its trace while the kernel takes the namespaces down. */
    if (served)
        close(LAUNCH_FD_EVENTS);

    /* Init is reaped only after every other process of its namespace has gone. */
    if (supervisor.init > 0) {
        kill(supervisor.init, SIGKILL);
        waitpid(supervisor.init, NULL, 0);
    }
    gateway_stop(&supervisor.gateway);
    return served;
}
