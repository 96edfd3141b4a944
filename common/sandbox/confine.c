#include "common/sandbox/confine.h"

#include <sys/prctl.h>

bool confine_holds(cap_value_t capability)
{
    cap_flag_value_t value = CAP_CLEAR;
    cap_t held = cap_get_proc();
    if (held)
        cap_get_flag(held, capability, CAP_EFFECTIVE, &value);
    cap_free(held);
    return value == CAP_SET;
}

bool confine_privilege(struct error *err)
{
    /* This mode also empties the bounding set, and locks the bits that make uid 0 ordinary. */
    if (confine_holds(CAP_SETPCAP) && cap_set_mode(CAP_MODE_NOPRIV) < 0)
        return error_errno(err, "cannot drop capabilities");

    cap_t none = cap_init();
    bool dropped = none && cap_set_proc(none) == 0;
    cap_free(none);
    if (!dropped)
        return error_errno(err, "cannot drop capabilities");
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        || error_errno(err, "cannot set no_new_privs");
}

void confine_release(scmp_filter_ctx *filter)
{
    if (*filter)
        seccomp_release(*filter);
}

bool confine_add(scmp_filter_ctx filter, uint32_t action, const int *calls, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int status = calls[i] < 0 ? 0 : seccomp_rule_add(filter, action, calls[i], 0);
        if (status < 0) {
            errno = -status;
            return false;
        }
    }
    return true;
}

bool confine_syscalls(const int *calls, size_t count, struct error *err)
{
    static const int basics[] = {
        SCMP_SYS(read),         SCMP_SYS(write),          SCMP_SYS(close),
        SCMP_SYS(poll),         SCMP_SYS(ppoll),          SCMP_SYS(fcntl),
        SCMP_SYS(fstat),        SCMP_SYS(newfstatat),     SCMP_SYS(brk),
        SCMP_SYS(mmap),         SCMP_SYS(mremap),         SCMP_SYS(munmap),
        SCMP_SYS(mprotect),     SCMP_SYS(madvise),        SCMP_SYS(futex),
        SCMP_SYS(getrandom),    SCMP_SYS(clock_gettime),  SCMP_SYS(restart_syscall),
        SCMP_SYS(rt_sigreturn), SCMP_SYS(rt_sigprocmask), SCMP_SYS(sigaltstack),
        SCMP_SYS(getpid),       SCMP_SYS(gettid),         SCMP_SYS(sysinfo),
        SCMP_SYS(exit),         SCMP_SYS(exit_group),
    };

    AUTO(confine_release) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (!filter || !confine_add(filter, SCMP_ACT_ALLOW, basics, COUNT(basics))
        || !confine_add(filter, SCMP_ACT_ALLOW, calls, count))
        return error_errno(err, "cannot build bellglass's own seccomp filter");
    seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    errno = -seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    if (errno == 0)
        errno = -seccomp_load(filter);
    return errno == 0 || error_errno(err, "cannot load bellglass's own seccomp filter");
}
