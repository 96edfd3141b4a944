#include "supervisor/gateway/restrict.h"

#include "common/sandbox/confine.h"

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

#define HAS(argument, bit)                                                                         \
    {                                                                                              \
        argument, SCMP_CMP_MASKED_EQ, bit, bit                                                     \
    }
#define LACKS(argument, bit)                                                                       \
    {                                                                                              \
        argument, SCMP_CMP_MASKED_EQ, bit, 0                                                       \
    }

/* Uses of those calls that stay forbidden: new processes, writing to files, and terminals. */
static const struct {
    int call;
    struct scmp_arg_cmp when;
} exceptions[] = {
    { SCMP_SYS(clone), LACKS(0, CLONE_THREAD) },
    { SCMP_SYS(openat), HAS(2, O_WRONLY) },
    { SCMP_SYS(openat), HAS(2, O_RDWR) },
    { SCMP_SYS(openat), HAS(2, O_CREAT) },
    { SCMP_SYS(openat), HAS(2, O_TRUNC) },
    { SCMP_SYS(ioctl), { 1, SCMP_CMP_NE, FIONREAD, 0 } },
};

static bool forbid_exceptions(struct error *err)
{
    AUTO(confine_release) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    /* No filter can see the flags of clone3. This answer makes the C library fall back to clone. */
    int status =
        filter ? seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0) : -ENOMEM;
    for (size_t i = 0; status == 0 && i < COUNT(exceptions); i++)
        status = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPERM), exceptions[i].call, 1,
                                        &exceptions[i].when);
    errno = -(status == 0 ? seccomp_load(filter) : status);
    return errno == 0 || error_errno(err, "cannot load the gateway's seccomp filter");
}

bool restrict_gateway(bool dials, struct error *err)
{
    if (!dials)
        return confine_syscalls(answering, COUNT(answering), err);
    return forbid_exceptions(err) && confine_syscalls(dialling, COUNT(dialling), err);
}
