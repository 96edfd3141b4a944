#include "supervisor/gateway/restrict.h"

#include "common/sandbox/confine.h"
#include "common/sandbox/sieve.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>

/* clang-format off */
#define ANSWERING_CALLS \
    SCMP_SYS(recvmsg), SCMP_SYS(recvfrom), SCMP_SYS(sendto), SCMP_SYS(accept4), \
    SCMP_SYS(getsockname)

static const int answering[] = { ANSWERING_CALLS };

static const int dialling[] = {
    ANSWERING_CALLS,
    /* Connections. */
    SCMP_SYS(socket), SCMP_SYS(connect), SCMP_SYS(shutdown), SCMP_SYS(getsockopt),
    SCMP_SYS(setsockopt),
    /* Threads. */
    SCMP_SYS(clone), SCMP_SYS(clone3), SCMP_SYS(set_robust_list), SCMP_SYS(rseq),
    SCMP_SYS(rt_sigaction), SCMP_SYS(sched_getaffinity),
    /* getaddrinfo, and the modules that nsswitch.conf has it load. */
    SCMP_SYS(openat), SCMP_SYS(lseek), SCMP_SYS(pread64), SCMP_SYS(statx), SCMP_SYS(ioctl),
    SCMP_SYS(bind), SCMP_SYS(sendmsg), SCMP_SYS(sendmmsg), SCMP_SYS(uname), SCMP_SYS(getuid),
    SCMP_SYS(geteuid), SCMP_SYS(getgid), SCMP_SYS(getegid),
};
/* clang-format on */

/* Uses of those calls that stay forbidden: new processes, writing to files, and terminals. */
static const struct sieve_rule exceptions[] = {
    { SCMP_SYS(clone), SIEVE_FAIL(EPERM), { { 1, CLONE_THREAD, 0 } } },
    /* No filter can see its flags. This answer makes the C library fall back to clone. */
    { SCMP_SYS(clone3), SIEVE_FAIL(ENOSYS), { { 0 } } },
    { SCMP_SYS(openat), SECCOMP_RET_ALLOW, { { 3, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY } } },
    { SCMP_SYS(openat), SIEVE_FAIL(EPERM), { { 0 } } },
    { SCMP_SYS(ioctl), SECCOMP_RET_ALLOW, { { 2, UINT64_MAX, FIONREAD } } },
    { SCMP_SYS(ioctl), SIEVE_FAIL(EPERM), { { 0 } } },
};

static bool forbid_exceptions(struct error *err)
{
    AUTO(sieve_free)
    struct sieve sieve = { .otherwise = SECCOMP_RET_ALLOW, .foreign = SECCOMP_RET_KILL_PROCESS };
    for (size_t i = 0; i < COUNT(exceptions); i++)
        sieve_add(&sieve, exceptions[i]);
    return sieve_install(&sieve, 0) == 0
        || error_errno(err, "cannot load the gateway's seccomp filter");
}

bool restrict_gateway(bool dials, struct error *err)
{
    if (!dials)
        return confine_syscalls(answering, COUNT(answering), err);
    return forbid_exceptions(err) && confine_syscalls(dialling, COUNT(dialling), err);
}
