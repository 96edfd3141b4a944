#include "supervisor/identity.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/sandbox/confine.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Whatever a user namespace calls it, the owner of procfs's own files is the host's root. */
static bool is_host_root(void)
{
    struct stat status;
    bool unmapped = geteuid() == IDENTITY_NOBODY; /* Which is how a foreign owner shows. */
    return stat("/proc/version", &status) == 0 && status.st_uid == geteuid() && !unmapped;
}

bool identity_choose(struct identity *identity, struct error *err)
{
    struct owner user = { geteuid(), getegid() };
    *identity = (struct identity){ user, user, is_host_root() };
    if (!identity->by_root)
        return true;

    identity->outside = (struct owner){ IDENTITY_NOBODY, IDENTITY_NOBODY };
    if (confine_holds(CAP_SETUID) && confine_holds(CAP_SETGID) && confine_holds(CAP_SYS_ADMIN))
        return true;
    error_store(err, ERROR_HOST,
                "the server would be the host's root: bellglass runs as root, but "
                "without CAP_SYS_ADMIN, CAP_SETUID and CAP_SETGID to change that");
    return error_advise(err,
                        "Run it as an ordinary user. In Docker, pass --user, "
                        "--security-opt seccomp=unconfined and "
                        "--security-opt systempaths=unconfined.");
}

static bool write_map(pid_t child, const char *file, const char *text, struct error *err)
{
    AUTO_FREE char *path = string_format("/proc/%d/%s", (int)child, file);
    return io_write_setting(path, text, err);
}

static bool write_maps(pid_t child, struct owner inside, struct owner outside, struct error *err)
{
    AUTO_FREE char *users = string_format("%u %u 1", inside.uid, outside.uid);
    AUTO_FREE char *groups = string_format("%u %u 1", inside.gid, outside.gid);
    return write_map(child, "uid_map", users, err) && write_map(child, "gid_map", groups, err);
}

bool identity_map(const struct identity *identity, pid_t child, struct error *err)
{
    if (!identity->by_root)
        return write_map(child, "setgroups", "deny", err)
            && write_maps(child, identity->inside, identity->outside, err);
    if (write_maps(child, identity->inside, identity->outside, err))
        return true;
    return error_advise(err,
                        "Started by root, the server must become user %d, which this user "
                        "namespace lacks. Run bellglass as an ordinary user.",
                        IDENTITY_NOBODY);
}

bool identity_assume(const struct identity *identity, struct error *err)
{
    struct owner id = identity->inside;
    if (!identity->by_root
        || (setgroups(0, NULL) == 0 && setresgid(id.gid, id.gid, id.gid) == 0
            && setresuid(id.uid, id.uid, id.uid) == 0))
        return true;
    return error_errno(err, "cannot become an unprivileged user");
}

pid_t identity_fork(unsigned long namespaces)
{
    return (pid_t)syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
}

int identity_idmap(struct owner owner)
{
    /* A namespace needs a process to be born with. This one lives until the pipe closes. */
    int hold[2];
    if (pipe2(hold, O_CLOEXEC) < 0)
        return -1;
    pid_t child = identity_fork(CLONE_NEWUSER);
    if (child == 0) {
        char byte;
        close(hold[1]);
        _exit(read(hold[0], &byte, 1) != 0);
    }

    struct error err;
    AUTO_FREE char *path = string_format("/proc/%d/ns/user", (int)child);
    bool mapped = child > 0
        && write_maps(child, owner, (struct owner){ IDENTITY_NOBODY, IDENTITY_NOBODY }, &err);
    int fd = mapped ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    close_fd(&hold[0]);
    close_fd(&hold[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return fd;
}
