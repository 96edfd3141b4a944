#include "supervisor/tracer/tracer.h"

#include "supervisor/tracer/tracee.h"

#include <sys/ioctl.h>

/* Linux 6.6. */
#define IOCTL_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SYNC_WAKE_UP 1UL

void tracer_tune(const struct tracer *tracer)
{
    ioctl(tracer->listener, IOCTL_SET_FLAGS, SYNC_WAKE_UP);
}

bool tracer_step(struct tracer *tracer, struct error *err)
{
    struct seccomp_notif notice = { 0 };
    if (ioctl(tracer->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return errno == ENOENT || errno == EINTR || error_errno(err, "cannot receive a syscall");

    struct call_ruling ruling = call_judge(&notice.data);
    struct decoded *decoded = &tracer->decoded;
    bool brokered = tracer->brokers && ruling.row && ruling.row->effect == EFFECT_CONNECT;
    bool reported = ruling.refusal || (tracer->trace && ruling.row && call_is_traced(ruling.row));
    if (reported || brokered)
        decode_call(&notice, ruling, decoded);
    AUTO_CLOSE int socket =
        brokered ? tracee_descriptor((pid_t)notice.pid, (int)notice.data.args[0]) : -1;

    /* If the caller has died, its id may now be a stranger's, and so may what was just read. */
    if (ioctl(tracer->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id) < 0)
        return true;
    if (reported && !event_send(LAUNCH_FD_EVENTS, &decoded->event))
        return error_errno(err, "cannot report a syscall");

    struct seccomp_notif_resp response = { .id = notice.id, .error = -ruling.refusal };
    if (brokered)
        response.error = -broker_connect(&tracer->broker, socket, &decoded->address,
                                         buffer_string(&decoded->target));
    else if (!ruling.refusal)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    return ioctl(tracer->listener, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0 || errno == ENOENT
        || error_errno(err, "cannot answer a syscall");
}
