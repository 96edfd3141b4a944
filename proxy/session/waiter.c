#include "proxy/session/waiter.h"

#include "common/clock.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#define TIMER_PLACE WAITER_WATCHES_MAX

_Static_assert(POLLIN == EPOLLIN && POLLOUT == EPOLLOUT, "the two name events alike");

static bool enlist(const struct waiter *waiter, struct pollfd watch, size_t place)
{
    struct epoll_event event = { .events = (uint32_t)watch.events, .data.u64 = place };
    return epoll_ctl(waiter->epoll, EPOLL_CTL_ADD, watch.fd, &event) == 0;
}

void waiter_open(struct waiter *waiter)
{
    *waiter = (struct waiter){
        .open = true,
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
        .rings_at = CLOCK_NEVER,
    };
    for (size_t i = 0; i < WAITER_WATCHES_MAX; i++)
        waiter->known[i].fd = -1;
    if (!enlist(waiter, (struct pollfd){ waiter->timer, POLLIN, 0 }, TIMER_PLACE))
        waiter_close(waiter);
}

void waiter_close(struct waiter *waiter)
{
    if (!waiter->open)
        return;
    close_fd(&waiter->epoll);
    close_fd(&waiter->timer);
    waiter->open = false;
}

static bool update_list(struct waiter *waiter, const struct pollfd *watches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct pollfd *known = &waiter->known[i];
        if (known->fd == watches[i].fd)
            continue;
        if ((known->fd >= 0 && epoll_ctl(waiter->epoll, EPOLL_CTL_DEL, known->fd, NULL) < 0)
            || (watches[i].fd >= 0 && !enlist(waiter, watches[i], i)))
            return false;
        *known = watches[i];
    }
    return true;
}

/* Deadlines that fall in one millisecond are met together. */
static bool set_timer(struct waiter *waiter, int64_t deadline)
{
    int64_t at = deadline == CLOCK_NEVER ? 0 : (deadline / NS_PER_MS + 1) * NS_PER_MS;
    struct itimerspec setting = { .it_value = { at / NS_PER_SECOND, at % NS_PER_SECOND } };
    waiter->rings_at = deadline;
    return timerfd_settime(waiter->timer, TFD_TIMER_ABSTIME, &setting, NULL) == 0;
}

/* Setting a timer is dear under a hypervisor, so one that will ring too early is left to. */
static bool wait_on_list(struct waiter *waiter, struct pollfd *watches, size_t count,
                         int64_t deadline)
{
    if (!update_list(waiter, watches, count)
        || (deadline < waiter->rings_at && !set_timer(waiter, deadline)))
        return false;
    struct epoll_event ready[WAITER_WATCHES_MAX + 1];
    int found = epoll_wait(waiter->epoll, ready, COUNT(ready), -1);
    for (int i = 0; i < found; i++) {
        if (ready[i].data.u64 != TIMER_PLACE)
            watches[ready[i].data.u64].revents = (short)ready[i].events;
        else if (!set_timer(waiter, CLOCK_NEVER))
            return false;
    }
    return found >= 0 || errno == EINTR;
}

void waiter_wait(struct waiter *waiter, struct pollfd *watches, size_t count, int64_t deadline)
{
    for (size_t i = 0; i < count; i++)
        watches[i].revents = 0;
    if (waiter->open && wait_on_list(waiter, watches, count, deadline))
        return;
    waiter_close(waiter);
    poll(watches, count, clock_poll_timeout(clock_monotonic(), deadline));
}
