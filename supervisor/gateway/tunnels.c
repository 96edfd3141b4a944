#include "supervisor/gateway/tunnels.h"

#include "common/clock.h"
#include "common/memory.h"
#include "supervisor/gateway/dial.h"

#include <sys/eventfd.h>

#define STACK_SIZE (512 * KIB)
#define LAST_BYTES_TIME (200 * NS_PER_MS)

bool tunnels_prepare(struct tunnels *tunnels, const struct routes *routes,
                     const struct list *variables, struct error *err)
{
    *tunnels =
        (struct tunnels){ routes, variables, eventfd(0, EFD_CLOEXEC),
                          .lock = PTHREAD_MUTEX_INITIALIZER, .emptied = PTHREAD_COND_INITIALIZER };
    return tunnels->ending >= 0 || error_errno(err, "cannot prepare the gateway");
}

static void report(const struct tunnel *tunnel, enum event_effect effect, enum net_reason reason)
{
    struct authority target = destination_format(&tunnel->destination);
    net_report_send(&(struct net_report){
        .effect = effect,
        .reason = reason,
        .target = span_of(target.text),
        .address = span_of(tunnel->address.text),
        .at = effect == EFFECT_CONNECT ? tunnel->started : 0,
        .connection = tunnel->number,
        .sent = tunnel->counts.sent,
        .received = tunnel->counts.received,
    });
}

static void report_end(const struct tunnel *tunnel, enum net_reason reason)
{
    report(tunnel, tunnel->connected ? EFFECT_CLOSE : EFFECT_CONNECT, reason);
}

/* A refused request is an attempt of its own, on the host that it names. */
static void report_request(const struct tunnel *tunnel, const struct screen *screen,
                           enum net_reason reason)
{
    struct tunnel attempt = { .number = tunnel->number, .address = tunnel->address };
    attempt.destination = reason == NET_HOST_MISMATCH ? screen->named : tunnel->destination;
    report(&attempt, EFFECT_CONNECT, reason);
}

static void hang_up(int socket, bool reset)
{
    if (socket >= 0 && reset)
        setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
    close_fd(&socket);
}

static void forget(struct tunnels *tunnels, struct tunnel *tunnel)
{
    size_t place = 0;
    while (tunnels->open[place] != tunnel)
        place++;
    tunnels->open[place] = tunnels->open[--tunnels->open_count];
    free(tunnel);
    if (tunnels->open_count == 0)
        pthread_cond_signal(&tunnels->emptied);
}

static void *run(void *argument)
{
    struct tunnel *tunnel = argument;
    struct tunnels *all = tunnel->all;
    struct dial_result dialled =
        dial_destination(all->routes, all->variables, &tunnel->destination);

    pthread_mutex_lock(&all->lock);
    tunnel->address = dialled.address;
    tunnel->connected = dialled.reason == NET_FINE;
    if (tunnel->connected)
        report(tunnel, EFFECT_CONNECT, NET_FINE);
    pthread_mutex_unlock(&all->lock);

    AUTO(screen_free) struct screen screen = { all->routes, .destination = &tunnel->destination };
    struct pump pump = { tunnel->server, dialled.socket, all->ending, &screen, &tunnel->counts };
    struct pump_result end =
        tunnel->connected ? pump_run(&pump) : (struct pump_result){ dialled.reason, true };

    pthread_mutex_lock(&all->lock);
    if (end.reason == NET_HOST_MISMATCH || end.reason == NET_INVALID_REQUEST)
        report_request(tunnel, &screen, end.reason);
    report_end(tunnel, end.reason);
    hang_up(pump.server, end.broken);
    hang_up(pump.remote, end.broken);
    forget(all, tunnel);
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

static bool start_thread(struct tunnel *tunnel)
{
    pthread_t thread;
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, STACK_SIZE);
    pthread_attr_setdetachstate(&settings, PTHREAD_CREATE_DETACHED);
    bool started = pthread_create(&thread, &settings, run, tunnel) == 0;
    pthread_attr_destroy(&settings);
    return started;
}

void tunnels_adopt(struct tunnels *tunnels, int socket, const struct endpoint *local)
{
    struct tunnel *tunnel = memory_new(1, sizeof(*tunnel));
    tunnel->all = tunnels;
    tunnel->destination = routes_destination(tunnels->routes, local);
    tunnel->server = socket;
    tunnel->number = ++tunnels->last_number;
    tunnel->started = clock_monotonic();
    bool allowed = routes_allow(tunnels->routes, &tunnel->destination);

    pthread_mutex_lock(&tunnels->lock);
    if (allowed && tunnels->open_count < TUNNELS_MAX && start_thread(tunnel)) {
        tunnels->open[tunnels->open_count++] = tunnel;
    } else {
        report_end(tunnel, allowed ? NET_TOO_MANY_CONNECTIONS : NET_HOST_NOT_AUTHORIZED);
        hang_up(socket, true);
        free(tunnel);
    }
    pthread_mutex_unlock(&tunnels->lock);
}

void tunnels_finish(struct tunnels *tunnels)
{
    int64_t deadline = clock_monotonic() + LAST_BYTES_TIME;
    struct timespec until = { deadline / NS_PER_SECOND, deadline % NS_PER_SECOND };
    eventfd_write(tunnels->ending, 1);

    pthread_mutex_lock(&tunnels->lock); /* For good. */
    int status = 0;
    while (tunnels->open_count > 0 && status == 0)
        status = pthread_cond_clockwait(&tunnels->emptied, &tunnels->lock, CLOCK_MONOTONIC, &until);
    for (size_t i = 0; i < tunnels->open_count; i++)
        report_end(tunnels->open[i], NET_SANDBOX_ENDED);
}
