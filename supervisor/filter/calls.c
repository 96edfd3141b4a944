#include "supervisor/filter/calls.h"

#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/socket.h>

/* clang-format off */
static const int plain[] = {
    /* Descriptors that are already open. */
    SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(readv), SCMP_SYS(writev), SCMP_SYS(pread64),
    SCMP_SYS(pwrite64), SCMP_SYS(preadv), SCMP_SYS(pwritev), SCMP_SYS(preadv2), SCMP_SYS(pwritev2),
    SCMP_SYS(lseek), SCMP_SYS(close), SCMP_SYS(close_range), SCMP_SYS(dup), SCMP_SYS(dup2),
    SCMP_SYS(dup3), SCMP_SYS(fcntl), SCMP_SYS(flock), SCMP_SYS(ioctl), SCMP_SYS(pipe),
    SCMP_SYS(pipe2), SCMP_SYS(sendfile), SCMP_SYS(splice), SCMP_SYS(tee), SCMP_SYS(vmsplice),
    SCMP_SYS(copy_file_range), SCMP_SYS(fsync), SCMP_SYS(fdatasync), SCMP_SYS(sync_file_range),
    SCMP_SYS(fadvise64), SCMP_SYS(readahead),
    /* Looking at files. */
    SCMP_SYS(fstat), SCMP_SYS(fstatfs), SCMP_SYS(getdents), SCMP_SYS(getdents64), SCMP_SYS(getcwd),
    SCMP_SYS(fchdir), SCMP_SYS(umask), SCMP_SYS(fgetxattr), SCMP_SYS(flistxattr),
    SCMP_SYS(inotify_init), SCMP_SYS(inotify_init1), SCMP_SYS(inotify_rm_watch),
    /* Waiting. */
    SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(select), SCMP_SYS(pselect6), SCMP_SYS(epoll_create),
    SCMP_SYS(epoll_create1), SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait),
    SCMP_SYS(epoll_pwait2), SCMP_SYS(eventfd), SCMP_SYS(eventfd2), SCMP_SYS(futex),
    SCMP_SYS(set_robust_list), SCMP_SYS(sched_yield), SCMP_SYS(pause),
    /* Memory. System V objects live in the sandbox's own IPC namespace. */
    SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(mremap), SCMP_SYS(munmap), SCMP_SYS(mprotect),
    SCMP_SYS(madvise), SCMP_SYS(msync), SCMP_SYS(mincore), SCMP_SYS(mlock), SCMP_SYS(mlock2),
    SCMP_SYS(munlock), SCMP_SYS(mlockall), SCMP_SYS(munlockall), SCMP_SYS(membarrier),
    SCMP_SYS(pkey_alloc), SCMP_SYS(pkey_free), SCMP_SYS(pkey_mprotect), SCMP_SYS(get_mempolicy),
    SCMP_SYS(set_mempolicy), SCMP_SYS(mbind), SCMP_SYS(shmget), SCMP_SYS(shmat), SCMP_SYS(shmdt),
    SCMP_SYS(shmctl), SCMP_SYS(semget), SCMP_SYS(semop), SCMP_SYS(semtimedop), SCMP_SYS(semctl),
    /* Processes. */
    SCMP_SYS(fork), SCMP_SYS(vfork), SCMP_SYS(exit), SCMP_SYS(exit_group), SCMP_SYS(wait4),
    SCMP_SYS(waitid), SCMP_SYS(arch_prctl), SCMP_SYS(prctl), SCMP_SYS(rseq),
    SCMP_SYS(set_tid_address), SCMP_SYS(restart_syscall), SCMP_SYS(pidfd_open), SCMP_SYS(getpid),
    SCMP_SYS(getppid), SCMP_SYS(gettid), SCMP_SYS(getpgid), SCMP_SYS(getpgrp), SCMP_SYS(getsid),
    SCMP_SYS(setpgid), SCMP_SYS(setsid), SCMP_SYS(getrlimit), SCMP_SYS(setrlimit),
    SCMP_SYS(getrusage), SCMP_SYS(times), SCMP_SYS(getpriority), SCMP_SYS(ioprio_get),
    SCMP_SYS(getcpu), SCMP_SYS(sched_getaffinity), SCMP_SYS(sched_getattr),
    SCMP_SYS(sched_getparam), SCMP_SYS(sched_getscheduler), SCMP_SYS(sched_get_priority_max),
    SCMP_SYS(sched_get_priority_min), SCMP_SYS(sched_rr_get_interval),
    SCMP_SYS(landlock_create_ruleset), SCMP_SYS(landlock_add_rule),
    SCMP_SYS(landlock_restrict_self),
    /* Identity. With one id mapped and no capability, none of these gains anything. */
    SCMP_SYS(getuid), SCMP_SYS(geteuid), SCMP_SYS(getgid), SCMP_SYS(getegid), SCMP_SYS(getresuid),
    SCMP_SYS(getresgid), SCMP_SYS(getgroups), SCMP_SYS(setuid), SCMP_SYS(setgid),
    SCMP_SYS(setreuid), SCMP_SYS(setregid), SCMP_SYS(setresuid), SCMP_SYS(setresgid),
    SCMP_SYS(setfsuid), SCMP_SYS(setfsgid), SCMP_SYS(setgroups), SCMP_SYS(capget), SCMP_SYS(capset),
    SCMP_SYS(uname), SCMP_SYS(sysinfo), SCMP_SYS(getrandom),
    /* Signals, which the PID namespace keeps inside. */
    SCMP_SYS(kill), SCMP_SYS(tkill), SCMP_SYS(tgkill), SCMP_SYS(pidfd_send_signal),
    SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
    SCMP_SYS(rt_sigpending), SCMP_SYS(rt_sigsuspend), SCMP_SYS(rt_sigtimedwait),
    SCMP_SYS(rt_sigqueueinfo), SCMP_SYS(rt_tgsigqueueinfo), SCMP_SYS(sigaltstack),
    SCMP_SYS(signalfd), SCMP_SYS(signalfd4),
    /* Time. */
    SCMP_SYS(time), SCMP_SYS(gettimeofday), SCMP_SYS(clock_gettime), SCMP_SYS(clock_getres),
    SCMP_SYS(nanosleep), SCMP_SYS(clock_nanosleep), SCMP_SYS(alarm), SCMP_SYS(getitimer),
    SCMP_SYS(setitimer), SCMP_SYS(timer_create), SCMP_SYS(timer_settime), SCMP_SYS(timer_gettime),
    SCMP_SYS(timer_getoverrun), SCMP_SYS(timer_delete), SCMP_SYS(timerfd_create),
    SCMP_SYS(timerfd_settime), SCMP_SYS(timerfd_gettime),
    /* Sockets, which the network namespace keeps inside. */
    SCMP_SYS(listen), SCMP_SYS(accept), SCMP_SYS(accept4), SCMP_SYS(shutdown),
    SCMP_SYS(getsockname), SCMP_SYS(getpeername), SCMP_SYS(getsockopt), SCMP_SYS(setsockopt),
    SCMP_SYS(recvfrom), SCMP_SYS(recvmsg), SCMP_SYS(recvmmsg),
};

static const int absent[] = {
    /* Their flags and modes lie in memory, where no filter can see them. */
    SCMP_SYS(clone3), SCMP_SYS(openat2),
    /* Its pages would count toward no limit. Programs fall back to /dev/shm, which has one. */
    SCMP_SYS(memfd_create),
};

static const int forbidden[] = {
    /* Mounts and namespaces, and what calls_conditional did not allow. */
    SCMP_SYS(mount), SCMP_SYS(umount2), SCMP_SYS(pivot_root), SCMP_SYS(chroot), SCMP_SYS(fsopen),
    SCMP_SYS(fsconfig), SCMP_SYS(fsmount), SCMP_SYS(fspick), SCMP_SYS(open_tree),
    SCMP_SYS(move_mount), SCMP_SYS(mount_setattr), SCMP_SYS(setns), SCMP_SYS(unshare),
    SCMP_SYS(clone), SCMP_SYS(socket), SCMP_SYS(socketpair), SCMP_SYS(seccomp),
    SCMP_SYS(personality),
    /* Other processes. */
    SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv), SCMP_SYS(process_vm_writev),
    SCMP_SYS(process_madvise), SCMP_SYS(pidfd_getfd), SCMP_SYS(kcmp), SCMP_SYS(migrate_pages),
    SCMP_SYS(move_pages), SCMP_SYS(ioprio_set),
    /* Large surfaces of the kernel that no server needs. */
    SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register), SCMP_SYS(bpf),
    SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(fanotify_init), SCMP_SYS(modify_ldt),
    SCMP_SYS(add_key), SCMP_SYS(request_key), SCMP_SYS(keyctl), SCMP_SYS(name_to_handle_at),
    SCMP_SYS(open_by_handle_at),
    /* The machine. */
    SCMP_SYS(init_module), SCMP_SYS(finit_module), SCMP_SYS(delete_module), SCMP_SYS(kexec_load),
    SCMP_SYS(kexec_file_load), SCMP_SYS(reboot), SCMP_SYS(swapon), SCMP_SYS(swapoff),
    SCMP_SYS(acct), SCMP_SYS(quotactl), SCMP_SYS(syslog), SCMP_SYS(iopl), SCMP_SYS(ioperm),
    SCMP_SYS(vhangup), SCMP_SYS(sethostname), SCMP_SYS(setdomainname), SCMP_SYS(settimeofday),
    SCMP_SYS(clock_settime), SCMP_SYS(clock_adjtime), SCMP_SYS(adjtimex),
};

const struct call_numbers calls_plain = { plain, COUNT(plain) };
const struct call_numbers calls_absent = { absent, COUNT(absent) };
const struct call_numbers calls_forbidden = { forbidden, COUNT(forbidden) };

#define CALL(call, kind) .number = SCMP_SYS(call), .name = #call, .effect = EFFECT_##kind

const struct judged_call calls_judged[] = {
    { CALL(openat, READ),        .target = { 1, 2 }, .open_flags = 3, .mode = 4 },
    { CALL(open, READ),          .target = { 0, 1 }, .open_flags = 2, .mode = 3 },
    { CALL(creat, WRITE),        .target = { 0, 1 }, .mode = 2 },
    { CALL(execve, EXEC),        .target = { 0, 1 }, .argv = 2 },
    { CALL(execveat, EXEC),      .target = { 1, 2 }, .argv = 3 },
    { CALL(connect, CONNECT),    .address = 2 },
    { CALL(sendto, CONNECT),     .address = 5, .sends = true },
    { CALL(sendmsg, CONNECT),    .message = 2, .sends = true },
    { CALL(sendmmsg, CONNECT),   .message = 2, .message_count = 3, .sends = true },
    { CALL(bind, SYSCALL),       .address = 2 },
    { CALL(mkdir, WRITE),        .target = { 0, 1 } },
    { CALL(mkdirat, WRITE),      .target = { 1, 2 } },
    { CALL(mknod, WRITE),        .target = { 0, 1 }, .mode = 2 },
    { CALL(mknodat, WRITE),      .target = { 1, 2 }, .mode = 3 },
    { CALL(link, WRITE),         .target = { 0, 2 }, .source = { 0, 1 } },
    { CALL(linkat, WRITE),       .target = { 3, 4 }, .source = { 1, 2 } },
    { CALL(symlink, WRITE),      .target = { 0, 2 }, .link_text = 1 },
    { CALL(symlinkat, WRITE),    .target = { 2, 3 }, .link_text = 1 },
    { CALL(truncate, WRITE),     .target = { 0, 1 } },
    { CALL(ftruncate, WRITE),    .target = { 1, 0 } },
    { CALL(fallocate, WRITE),    .target = { 1, 0 } },
    { CALL(chmod, WRITE),        .target = { 0, 1 }, .mode = 2 },
    { CALL(fchmod, WRITE),       .target = { 1, 0 }, .mode = 2 },
    { CALL(fchmodat, WRITE),     .target = { 1, 2 }, .mode = 3 },
    { CALL(chown, WRITE),        .target = { 0, 1 } },
    { CALL(lchown, WRITE),       .target = { 0, 1 } },
    { CALL(fchown, WRITE),       .target = { 1, 0 } },
    { CALL(fchownat, WRITE),     .target = { 1, 2 } },
    { CALL(utime, WRITE),        .target = { 0, 1 } },
    { CALL(utimes, WRITE),       .target = { 0, 1 } },
    { CALL(futimesat, WRITE),    .target = { 1, 2 } },
    { CALL(utimensat, WRITE),    .target = { 1, 2 } },
    { CALL(setxattr, WRITE),     .target = { 0, 1 } },
    { CALL(lsetxattr, WRITE),    .target = { 0, 1 } },
    { CALL(fsetxattr, WRITE),    .target = { 1, 0 } },
    { CALL(removexattr, WRITE),  .target = { 0, 1 } },
    { CALL(lremovexattr, WRITE), .target = { 0, 1 } },
    { CALL(fremovexattr, WRITE), .target = { 1, 0 } },
    { CALL(rename, RENAME),      .target = { 0, 2 }, .source = { 0, 1 } },
    { CALL(renameat, RENAME),    .target = { 3, 4 }, .source = { 1, 2 } },
    { CALL(renameat2, RENAME),   .target = { 3, 4 }, .source = { 1, 2 } },
    { CALL(unlink, DELETE),      .target = { 0, 1 } },
    { CALL(unlinkat, DELETE),    .target = { 1, 2 } },
    { CALL(rmdir, DELETE),       .target = { 0, 1 } },

    /* Whatever tells whether a path exists. */
    { CALL(newfstatat, PROBE),        .target = { 1, 2 } },
    { CALL(statx, PROBE),             .target = { 1, 2 } },
    { CALL(stat, PROBE),              .target = { 0, 1 } },
    { CALL(lstat, PROBE),             .target = { 0, 1 } },
    { CALL(access, PROBE),            .target = { 0, 1 } },
    { CALL(faccessat, PROBE),         .target = { 1, 2 } },
    { CALL(faccessat2, PROBE),        .target = { 1, 2 } },
    { CALL(readlink, PROBE),          .target = { 0, 1 } },
    { CALL(readlinkat, PROBE),        .target = { 1, 2 } },
    { CALL(statfs, PROBE),            .target = { 0, 1 } },
    { CALL(chdir, PROBE),             .target = { 0, 1 } },
    { CALL(getxattr, PROBE),          .target = { 0, 1 } },
    { CALL(lgetxattr, PROBE),         .target = { 0, 1 } },
    { CALL(listxattr, PROBE),         .target = { 0, 1 } },
    { CALL(llistxattr, PROBE),        .target = { 0, 1 } },
    { CALL(inotify_add_watch, PROBE), .target = { 0, 2 } },

    { CALL(prlimit64, SYSCALL),          .pid = 1 },
    { CALL(sched_setaffinity, SYSCALL),  .pid = 1 },
    { CALL(sched_setattr, SYSCALL),      .pid = 1 },
    { CALL(sched_setparam, SYSCALL),     .pid = 1 },
    { CALL(sched_setscheduler, SYSCALL), .pid = 1 },
    { CALL(setpriority, SYSCALL),        .pid = 2, .which = 1 },
    { 0 },
};

#define NAMESPACES (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC \
                    | CLONE_NEWUTS | CLONE_NEWCGROUP)
#define CLONE_TIME_NAMESPACE 0x80
#define IS(argument, value) { argument, UINT32_MAX, value }
#define TYPE_IS(type) { 2, 0xF, type }
#define LACKS(argument, bits) { argument, bits, 0 }
#define NETLINK_ROUTES 0

const struct conditional_call calls_conditional[] = {
    { SCMP_SYS(clone), false, { LACKS(1, NAMESPACES) } },
    { SCMP_SYS(unshare), false, { LACKS(1, NAMESPACES | CLONE_TIME_NAMESPACE) } },
    { SCMP_SYS(personality), false, { IS(1, 0) } },
    { SCMP_SYS(personality), false, { IS(1, UINT32_MAX) } },
    /* With a listener of its own, the server could answer for the supervisor once that is gone. */
    { SCMP_SYS(seccomp), false, { LACKS(2, SECCOMP_FILTER_FLAG_NEW_LISTENER) } },

    /* Other families, such as vsock, do not stop at the network namespace. */
    { SCMP_SYS(socket), false, { IS(1, AF_INET), IS(3, 0) } },
    { SCMP_SYS(socket), false, { IS(1, AF_INET), IS(3, IPPROTO_TCP) } },
    { SCMP_SYS(socket), false, { IS(1, AF_INET), IS(3, IPPROTO_UDP) } },
    { SCMP_SYS(socket), false, { IS(1, AF_INET6), IS(3, 0) } },
    { SCMP_SYS(socket), false, { IS(1, AF_INET6), IS(3, IPPROTO_TCP) } },
    { SCMP_SYS(socket), false, { IS(1, AF_INET6), IS(3, IPPROTO_UDP) } },
    { SCMP_SYS(socket), false, { IS(1, AF_NETLINK), IS(3, NETLINK_ROUTES) } },
    { SCMP_SYS(socket), false, { IS(1, AF_UNIX), TYPE_IS(SOCK_STREAM) } },
    { SCMP_SYS(socket), false, { IS(1, AF_UNIX), TYPE_IS(SOCK_SEQPACKET) } },
    { SCMP_SYS(socketpair), false, { IS(1, AF_UNIX), TYPE_IS(SOCK_STREAM) } },
    { SCMP_SYS(socketpair), false, { IS(1, AF_UNIX), TYPE_IS(SOCK_SEQPACKET) } },
    /* A datagram can be addressed to a host's socket without any connect. */
    { SCMP_SYS(socket), true, { IS(1, AF_UNIX), TYPE_IS(SOCK_DGRAM) } },
    { SCMP_SYS(socketpair), true, { IS(1, AF_UNIX), TYPE_IS(SOCK_DGRAM) } },
    { 0 },
};
/* clang-format on */
