#include "supervisor/gateway/gateway.h"

#include "common/io.h"
#include "common/sandbox/event.h"
#include "supervisor/gateway/listeners.h"
#include "supervisor/gateway/service.h"
#include "supervisor/obstacle.h"

#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define STOP_TIME_MS 1000

/*
 * Started by root, the gateway becomes nobody, and the supervisor then gives up CAP_KILL. Even a
 * parent-death signal needs the right to send it, so the gateway gets a user namespace: its owner
 * keeps that right. It stays in every other namespace of the host.
 */
static pid_t fork_service(const struct service_start *start, int other_end)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = start->identity->by_root ? identity_fork(CLONE_NEWUSER) : fork();
    if (pid == 0) {
        close(other_end);
        service_main(start);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

bool gateway_start(struct gateway *gateway, const struct launch *launch,
                   const struct identity *identity, struct error *err)
{
    int ends[2];
    *gateway = (struct gateway){ .socket = -1, .ended = -1 };
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot make a socket pair");
    gateway->socket = ends[0];
    AUTO_CLOSE int inner_end = ends[1];

    gateway->pid =
        fork_service(&(struct service_start){ launch, identity, getpid(), inner_end }, ends[0]);
    if (gateway->pid < 0)
        return error_errno(err, "cannot start the gateway") || obstacle_to_namespaces(err);
    gateway->ended = (int)syscall(SYS_pidfd_open, gateway->pid, 0);
    if (gateway->ended < 0)
        return error_errno(err, "cannot watch the gateway");
    if (identity->by_root && !identity_map(identity, gateway->pid, err))
        return obstacle_to_namespaces(err);
    return io_write_all(gateway->socket, &(char){ LAUNCH_GO }, 1)
        || error_errno(err, "cannot reach the gateway");
}

/* No server starts beside a gateway that could not confine itself. */
static bool await_service(int channel, struct error *err)
{
    AUTO(buffer_free) struct buffer packet = { 0 };
    struct event event;
    io_read_some(channel, &packet, sizeof(event.head) + sizeof(*err));
    struct span bytes = buffer_span(&packet);
    if (event_take(&bytes, &event) != EVENT_TAKEN)
        return error_set(err, ERROR_HOST, "the gateway ended without a word");
    return event.head.type == EVENT_READY || event_error(&event, err);
}

bool gateway_listen(const struct launch *launch, int socket, struct error *err)
{
    AUTO(routes_free) struct routes routes = { 0 };
    AUTO(listeners_close) struct listeners listeners = { 0 };
    return routes_load(&routes, &launch->hosts, err) && listeners_open(&listeners, &routes, err)
        && await_service(socket, err) && listeners_send(&listeners, socket, err);
}

bool gateway_stop(struct gateway *gateway)
{
    close_fd(&gateway->socket);
    if (gateway->pid <= 0)
        return true;
    AUTO_CLOSE int ended = take_fd(&gateway->ended);
    kill(gateway->pid, SERVICE_STOP_SIGNAL);
    struct pollfd end = { ended, POLLIN, 0 };
    bool in_time = TEMP_FAILURE_RETRY(poll(&end, 1, STOP_TIME_MS)) > 0;
    if (!in_time)
        kill(gateway->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(gateway->pid, NULL, 0));
    gateway->pid = 0;
    return in_time;
}
