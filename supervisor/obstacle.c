#include "supervisor/obstacle.h"

#include "common/io.h"
#include "common/path.h"
#include "common/text.h"

#include <sched.h>
#include <sys/prctl.h>

#define UNSHARE_NO_SUCH_FLAG 1

#define DOCKER_OPTIONS                                                                             \
    "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "                        \
    "--security-opt systempaths=unconfined"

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

/* The kernel rejects the flag before it weighs any right, so another answer is a filter's. */
static bool filter_forbids_namespaces(void)
{
    return unshare(CLONE_NEWUSER | UNSHARE_NO_SUCH_FLAG) < 0 && errno != EINVAL;
}

static bool blame_filter(struct error *err)
{
    return error_advise(err,
                        "A seccomp filter around bellglass forbids it, as Docker's default "
                        "profile does. Start the container with " DOCKER_OPTIONS);
}

static bool blame_apparmor(struct error *err)
{
    AUTO_FREE char *installed = path_installed_script("apparmor/install");
    AUTO(buffer_free) struct buffer script = { 0 };
    text_append_shell_word(&script, span_of(installed ? installed : "contrib/apparmor/install"));
    return error_advise(err,
                        "AppArmor limits user namespaces here, as on Ubuntu 24.04. Allow them for "
                        "bellglass-supervisor alone. %s: sudo %s",
                        installed ? "Run" : "In bellglass's source folder, run",
                        buffer_string(&script));
}

bool obstacle_to_namespaces(struct error *err)
{
    if (err->recovery[0])
        return false;
    /* First, because a container shows its host's settings, and changing those would not help. */
    if (filter_forbids_namespaces())
        return blame_filter(err);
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
        return blame_apparmor(err);
    if (under_seccomp())
        return blame_filter(err);
    return error_advise(err,
                        "bellglass needs user namespaces. They cannot be made in a chroot, or "
                        "on a kernel without CONFIG_USER_NS.");
}

bool obstacle_to_mounts(struct error *err)
{
    if (under_seccomp())
        return blame_filter(err);
    if (err->number == ENOSYS)
        return obstacle_to_namespaces(err);
    return error_advise(err,
                        "A security module forbids mounts here, or the root is an initramfs. In "
                        "Docker, pass " DOCKER_OPTIONS);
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
    return error_advise(err,
                        "A seccomp filter or a security module keeps bellglass from watching its "
                        "own children. Look in the audit log. In Docker, pass " DOCKER_OPTIONS);
}
