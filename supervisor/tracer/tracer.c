#include "supervisor/tracer/tracer.h"

#include "common/clock.h"
#include "common/io.h"
#include "supervisor/tracer/notice.h"
#include "supervisor/tracer/tracee.h"

#include <poll.h>
#include <sys/ioctl.h>

/* Linux 6.6: switch straight between the server and the supervisor. */
#define IOCTL_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SYNC_WAKE_UP 1UL

/* Then the supervisor looks at its other duties, however fast the calls come. */
#define CALLS_IN_A_ROW 32

bool tracer_prepare(struct tracer *tracer, const struct launch_settings *settings,
                    struct error *err)
{
    tracer->tracing = tracing_of(settings);
    return !tracer->tracing.by_bpf || observer_open(&tracer->observer, tracer->tracing, err);
}

bool tracer_start(struct tracer *tracer, pid_t server, struct error *err)
{
    ioctl(tracer->listener, IOCTL_SET_FLAGS, SYNC_WAKE_UP);
    return !tracer->tracing.by_bpf || observer_aim(&tracer->observer, server, err);
}

static bool send_events(struct tracer *tracer, struct error *err)
{
    bool sent = io_write_all(LAUNCH_FD_EVENTS, tracer->events.data, tracer->events.size);
    buffer_clear(&tracer->events);
    return sent || error_errno(err, "cannot report a syscall");
}

/* Sends the calls that have returned, and those that began by then although they have not. */
static bool catch_up(struct tracer *tracer, int64_t begun_by, struct error *err)
{
    for (bool done = !tracer->tracing.by_bpf; !done;) {
        done = observer_read(&tracer->observer, begun_by, &tracer->events);
        if (!send_events(tracer, err))
            return false;
    }
    return true;
}

int tracer_descriptor(const struct tracer *tracer)
{
    return tracer->tracing.by_bpf ? observer_descriptor(&tracer->observer) : -1;
}

int tracer_timeout(const struct tracer *tracer)
{
    return tracer->tracing.by_bpf ? observer_timeout(&tracer->observer) : -1;
}

bool tracer_collect(struct tracer *tracer, struct error *err)
{
    return !tracer->tracing.by_bpf || catch_up(tracer, clock_monotonic() - OBSERVER_PATIENCE, err);
}

bool tracer_flush(struct tracer *tracer, struct error *err)
{
    return catch_up(tracer, CLOCK_NEVER, err);
}

bool tracer_sync(struct tracer *tracer, struct error *err)
{
    if (!tracer_flush(tracer, err))
        return false;
    event_append(&tracer->events, &(struct event){ .head.type = EVENT_SYNCED });
    return send_events(tracer, err);
}

/* Under the bpf tracer, a call that is going to run is held back for its result. */
static bool report(struct tracer *tracer, struct error *err)
{
    if (!tracer_collect(tracer, err))
        return false;
    if (tracer->tracing.by_bpf && !tracer->capture.facts.refusal)
        flights_adopt(&tracer->observer.flights, &tracer->capture, &tracer->events);
    else
        decode_call(&tracer->capture, &tracer->events);
    return send_events(tracer, err);
}

/* The kernel never runs the server's own call, so no tracepoint has its result. */
static bool connect_for(struct tracer *tracer, int socket, bool reported, int *failure,
                        struct error *err)
{
    const struct capture *capture = &tracer->capture;
    struct socket_address address = { 0 };
    AUTO(buffer_free) struct buffer path = { 0 };
    if (capture->address_count > 0) {
        address = capture->addresses[0];
        decode_address(capture, &address, &path);
    }
    int64_t pid = capture->facts.pid;
    if (reported && !report(tracer, err))
        return false;
    *failure = broker_connect(&tracer->broker, socket, &address, buffer_string(&path));
    flights_land(&tracer->observer.flights, pid, -*failure, &tracer->events);
    return send_events(tracer, err);
}

static bool answer(struct tracer *tracer, struct error *err)
{
    struct seccomp_notif notice = { 0 };
    if (ioctl(tracer->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return errno == ENOENT || errno == EINTR || error_errno(err, "cannot receive a syscall");

    struct call_ruling ruling = call_judge(&notice.data);
    bool brokered = tracer->brokers && ruling.row && call_is_connect(ruling.row);
    bool reported = ruling.refusal || (brokered && tracer->tracing.on)
        || (ruling.row && call_waits(ruling.row, tracer->tracing));
    if (reported || brokered)
        notice_capture(&notice, ruling, &tracer->capture);
    AUTO_CLOSE int socket =
        brokered ? tracee_descriptor((pid_t)notice.pid, (int)notice.data.args[0]) : -1;

    /* If the caller has died, its id may now be a stranger's, and so may what was just read. */
    if (ioctl(tracer->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id) < 0)
        return true;
    int failure = ruling.refusal;
    if (brokered ? !connect_for(tracer, socket, reported, &failure, err)
                 : reported && !report(tracer, err))
        return false;

    struct seccomp_notif_resp response = { .id = notice.id, .error = -failure };
    if (!brokered && !failure)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    return ioctl(tracer->listener, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0 || errno == ENOENT
        || error_errno(err, "cannot answer a syscall");
}

/* A look that cannot sleep joins no wait queue, which is most of what a poll costs. */
static bool another_waits(const struct tracer *tracer)
{
    struct pollfd listener = { tracer->listener, POLLIN, 0 };
    return poll(&listener, 1, 0) > 0 && (listener.revents & POLLIN);
}

/* A brokered connect may take a second, so those are not answered in a row. */
bool tracer_step(struct tracer *tracer, struct error *err)
{
    for (int answered = 1; answer(tracer, err); answered++)
        if (answered == CALLS_IN_A_ROW || tracer->brokers || !another_waits(tracer))
            return true;
    return false;
}
