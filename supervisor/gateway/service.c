#include "supervisor/gateway/service.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/sandbox/confine.h"
#include "supervisor/gateway/listeners.h"
#include "supervisor/gateway/resolver.h"
#include "supervisor/gateway/restrict.h"
#include "supervisor/gateway/tunnels.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#define SHORTAGE_PAUSE_MS 50

struct service {
    struct routes routes;
    struct listeners listeners;
    struct resolver resolver;
    struct tunnels tunnels;
    int stop; /* A signalfd. */
};

/* /dev/null takes the place of the server's streams, so that no socket can become stderr. */
static void shed_descriptors(const struct launch *launch)
{
    if (launch->settings.bridge)
        close(LAUNCH_FD_BRIDGE);
    for (int fd = STDIN_FILENO; fd < LAUNCH_FD_NET_EVENTS; fd++)
        close(fd);
    io_secure_standard_streams();
}

static bool await_maps(int channel, struct error *err)
{
    char order;
    return io_read_all(channel, &order, 1) || error_errno(err, "the supervisor has gone");
}

/* After the change of user, which would undo it. A death before this shows in the parent's id. */
static bool follow_supervisor(pid_t supervisor, struct error *err)
{
    return (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor
            && prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NAME, "bellglass-net") == 0)
        || error_errno(err, "cannot tie the gateway to the supervisor");
}

static bool prepare(struct service *service, const struct launch *launch, struct error *err)
{
    struct rlimit files;
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SERVICE_STOP_SIGNAL);
    if (getrlimit(RLIMIT_NOFILE, &files) < 0
        || setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max }) < 0
        || (service->stop = signalfd(-1, &stop, SFD_CLOEXEC)) < 0)
        return error_errno(err, "cannot prepare the gateway");
    return routes_load(&service->routes, &launch->hosts, err)
        && tunnels_prepare(&service->tunnels, &service->routes, &launch->gateway_variables, err);
}

static void admit(struct service *service, int listener)
{
    AUTO_CLOSE int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0 && errno != EAGAIN && errno != ECONNABORTED)
        poll(NULL, 0, SHORTAGE_PAUSE_MS); /* The listener stays ready until the shortage ends. */
    union socket_name name = { 0 };
    if (socket < 0 || getsockname(socket, &name.any, &(socklen_t){ sizeof(name) }) < 0)
        return;

    struct endpoint local = endpoint_from_socket(&name);
    struct endpoint resolver = routes_resolver();
    if (endpoint_equals(&local, &resolver))
        resolver_adopt(&service->resolver, take_fd(&socket));
    else
        tunnels_adopt(&service->tunnels, take_fd(&socket), &local);
}

/* The server is dead when the stop comes, so what it left waiting has an end, and is served too. */
static void serve(struct service *service)
{
    const int *tcp_sockets = service->listeners.sockets + 1;
    size_t tcp_count = service->listeners.count - 1;
    size_t count = RESOLVER_WATCHES + tcp_count + 1;
    AUTO_FREE struct pollfd *watches = memory_new(count, sizeof(*watches));
    struct pollfd *listeners = watches + RESOLVER_WATCHES;
    struct pollfd *stop = listeners + tcp_count;
    for (size_t i = 0; i < tcp_count; i++)
        listeners[i] = (struct pollfd){ tcp_sockets[i], POLLIN, 0 };
    *stop = (struct pollfd){ service->stop, POLLIN, 0 };

    resolver_open(&service->resolver, &service->routes, service->listeners.sockets[0]);
    for (;;) {
        resolver_watch(&service->resolver, watches);
        int ready = (int)TEMP_FAILURE_RETRY(poll(watches, count, -1));
        if (ready < 0 || (ready == 1 && stop->revents))
            return;
        resolver_step(&service->resolver, watches);
        for (size_t i = 0; i < tcp_count; i++)
            if (listeners[i].revents)
                admit(service, listeners[i].fd);
    }
}

_Noreturn void service_main(const struct service_start *start)
{
    static struct service service;
    struct error err = { 0 };
    shed_descriptors(start->launch);
    bool confined = await_maps(start->channel, &err) && identity_assume(start->identity, &err)
        && confine_privilege(&err) && follow_supervisor(start->supervisor, &err)
        && prepare(&service, start->launch, &err)
        && restrict_gateway(service.routes.rule_count > 0, &err);
    if (!confined) {
        event_send_failure(start->channel, &err);
        _exit(EXIT_FAILURE);
    }
    if (!event_send(start->channel, &(struct event){ .head.type = EVENT_READY })
        || !listeners_receive(&service.listeners, start->channel))
        _exit(EXIT_FAILURE);
    close(start->channel);

    serve(&service);
    tunnels_finish(&service.tunnels);
    _exit(EXIT_SUCCESS);
}
