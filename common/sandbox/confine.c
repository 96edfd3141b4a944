#include "common/sandbox/confine.h"

#include "common/memory.h"
#include "common/sandbox/sieve.h"

#include <linux/securebits.h>
#include <sys/prctl.h>

bool confine_holds(cap_value_t capability)
{
    cap_flag_value_t value = CAP_CLEAR;
    cap_t held = cap_get_proc();
    if (!held)
        memory_fail();
    cap_get_flag(held, capability, CAP_EFFECTIVE, &value);
    cap_free(held);
    return value == CAP_SET;
}

/* libcap's cap_set_mode would do this, but says nothing of a capability that it fails to drop. */
static bool close_ways_back(void)
{
    unsigned long root_is_ordinary = SECBIT_NOROOT | SECBIT_NOROOT_LOCKED | SECBIT_NO_SETUID_FIXUP
        | SECBIT_NO_SETUID_FIXUP_LOCKED | SECBIT_KEEP_CAPS_LOCKED | SECBIT_NO_CAP_AMBIENT_RAISE
        | SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED;
    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0;)
        capability++;
    bool past_the_last = errno == EINVAL;
    return past_the_last && prctl(PR_SET_SECUREBITS, root_is_ordinary) == 0;
}

bool confine_privilege(struct error *err)
{
    if (confine_holds(CAP_SETPCAP) && !close_ways_back())
        return error_errno(err, "cannot drop capabilities");

    cap_t none = cap_init();
    bool dropped = none && cap_set_proc(none) == 0;
    cap_free(none);
    if (!dropped)
        return error_errno(err, "cannot drop capabilities");
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        || error_errno(err, "cannot set no_new_privs");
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

    AUTO(sieve_free)
    struct sieve sieve = { .otherwise = SIEVE_FAIL(EPERM), .foreign = SECCOMP_RET_KILL_PROCESS };
    sieve_add_calls(&sieve, SECCOMP_RET_ALLOW, basics, COUNT(basics));
    sieve_add_calls(&sieve, SECCOMP_RET_ALLOW, calls, count);
    return sieve_install(&sieve, SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH) == 0
        || error_errno(err, "cannot load bellglass's own seccomp filter");
}
