#include "supervisor/obstacle.h"

#include "common/io.h"

#include <sys/prctl.h>

static bool setting_is(const char *path, const char *value)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error ignored;
    return io_read_file(path, KIB, &text, &ignored) && span_is(buffer_span(&text), value);
}

static bool under_seccomp(void)
{
    return prctl(PR_GET_SECCOMP) > 0;
}

bool obstacle_to_namespaces(struct error *err)
{
    if (err->recovery[0])
        return false;
    if (err->number == ENOSYS && !under_seccomp())
        return error_advise(err, "bellglass needs Linux 5.15 or later.");
    if (err->number == ENOSPC)
        return error_advise(err,
                            "User namespaces are switched off, or used up. Run: "
                            "sudo sysctl user.max_user_namespaces=15000");
    if (setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0\n"))
        return error_advise(err,
                            "User namespaces are switched off. Run: "
                            "sudo sysctl kernel.unprivileged_userns_clone=1");
    if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"))
        return error_advise(err,
                            "AppArmor limits user namespaces here, as on Ubuntu 24.04. Allow "
                            "them for bellglass-supervisor alone. In bellglass's source "
                            "folder, run: sudo contrib/apparmor/install");
    if (under_seccomp())
        return error_advise(err,
                            "A seccomp filter around bellglass forbids it, as Docker's default "
                            "profile does. Start the container with --security-opt "
                            "seccomp=unconfined --security-opt apparmor=unconfined "
                            "--security-opt systempaths=unconfined");
    return error_advise(err,
                        "bellglass needs user namespaces. They cannot be made in a chroot, or "
                        "on a kernel without CONFIG_USER_NS.");
}

bool obstacle_to_proc(struct error *err)
{
    return error_advise(err,
                        "Parts of /proc are masked here, as in Docker, so the kernel allows no "
                        "fresh one. Start the container with --security-opt "
                        "systempaths=unconfined (Podman: --security-opt unmask=ALL)");
}

bool obstacle_to_tracing(struct error *err)
{
    if (setting_is("/proc/sys/kernel/yama/ptrace_scope", "3\n"))
        return error_advise(err,
                            "kernel.yama.ptrace_scope is 3, so no process may watch another. "
                            "Set it to 2 or less in /etc/sysctl.d, and reboot.");
    return under_seccomp() ? obstacle_to_namespaces(err)
                           : error_advise(err,
                                          "A security module keeps bellglass from watching its "
                                          "own children. Look in the audit log.");
}
