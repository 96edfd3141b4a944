#include "supervisor/tracer/broker.h"

#include "common/memory.h"
#include "supervisor/tracer/tracee.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/openat2.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>

/* A connect on loopback waits only for a full backlog. The supervisor waits this long. */
#define CONNECT_SECONDS 1

/* A path with `..` gives EAGAIN if anything on the host was mounted or renamed meanwhile. */
#define RESOLVE_TRIES 64

#define KERNEL_MINOR_BITS 20

int broker_diagnostics(void)
{
    return socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

/* Resolves a path as the server would, links included, without ever leaving its root. */
static int open_inside(const struct broker *broker, const char *path, struct statx *status)
{
    struct open_how how = { .flags = O_PATH | O_CLOEXEC,
                            .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
    AUTO_CLOSE int fd = -1;
    int tries = 0;
    do
        fd = (int)syscall(SYS_openat2, broker->root, path, &how, sizeof(how));
    while (fd < 0 && errno == EAGAIN && ++tries < RESOLVE_TRIES);
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, status) < 0)
        return -1;
    return take_fd(&fd);
}

static void interrupt(int signal)
{
    (void)signal;
}

bool broker_open(struct broker *broker, const struct launch *launch, pid_t server, int diagnostics,
                 struct error *err)
{
    *broker =
        (struct broker){ tracee_root(server), tracee_descriptor(server, diagnostics), NULL, 0 };
    if (broker->root < 0
        || sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL) < 0)
        return error_errno(err, "cannot start the broker for Unix sockets");

    /* No socket of the host can lie in these: an overlay shows its name, but not its listener. */
    for (size_t i = 0; i < launch->mount_count; i++) {
        const struct mount *mount = &launch->mounts[i];
        if (mount->kind != MOUNT_SCRATCH && !mount_is_copy(launch, mount->kind))
            continue;
        struct statx status;
        AUTO_CLOSE int fd = open_inside(broker, mount->path, &status);
        if (fd < 0)
            return error_errno(err, "cannot find %s in the sandbox", mount->path);
        *ARRAY_PUSH(broker->private_mounts, broker->private_count) = status.stx_mnt_id;
    }
    return true;
}

static bool describes(struct nlmsghdr *message, const struct statx *file)
{
    size_t offset = NLMSG_LENGTH(sizeof(struct unix_diag_msg));
    while (offset + RTA_LENGTH(sizeof(struct unix_diag_vfs)) <= message->nlmsg_len) {
        struct rtattr *attribute = (void *)((char *)message + offset);
        const struct unix_diag_vfs *bound = RTA_DATA(attribute);
        if (attribute->rta_type == UNIX_DIAG_VFS)
            return bound->udiag_vfs_ino == file->stx_ino
                && bound->udiag_vfs_dev
                == (file->stx_dev_major << KERNEL_MINOR_BITS | file->stx_dev_minor);
        offset += RTA_ALIGN(attribute->rta_len > 0 ? attribute->rta_len : 1U);
    }
    return false;
}

/* Whether a listener of the sandbox's own network namespace is bound to this very file. */
static bool is_bound_inside(const struct broker *broker, const struct statx *file)
{
    struct {
        struct nlmsghdr head;
        struct unix_diag_req body;
    } request = {
        { .nlmsg_len = sizeof(request),
          .nlmsg_type = SOCK_DIAG_BY_FAMILY,
          .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
        { .sdiag_family = AF_UNIX, .udiag_states = 1U << TCP_LISTEN, .udiag_show = UDIAG_SHOW_VFS },
    };
    if (write(broker->diagnostics, &request, sizeof(request)) != (ssize_t)sizeof(request))
        return false;

    bool found = false;
    _Alignas(struct nlmsghdr) char replies[32 * KIB];
    for (ssize_t size; (size = read(broker->diagnostics, replies, sizeof(replies))) > 0;) {
        for (size_t offset = 0; offset + sizeof(struct nlmsghdr) <= (size_t)size;) {
            struct nlmsghdr *message = (void *)(replies + offset);
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return found;
            found |= describes(message, file);
            offset += NLMSG_ALIGN(message->nlmsg_len);
        }
    }
    return false;
}

static bool is_servers_own(const struct broker *broker, const struct statx *file)
{
    for (size_t i = 0; i < broker->private_count; i++)
        if (broker->private_mounts[i] == file->stx_mnt_id)
            return true;
    return is_bound_inside(broker, file);
}

static int connect_briefly(int socket, const void *address, socklen_t size)
{
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_sec = CONNECT_SECONDS }, NULL);
    int failure = connect(socket, address, size) < 0 ? errno : 0;
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    return failure == EINTR ? ETIMEDOUT : failure;
}

int broker_connect(const struct broker *broker, int socket, const struct socket_address *address,
                   const char *path)
{
    /* Any address but a file's is looked up in the socket's own network namespace. */
    if (socket_address_path(address).size == 0)
        return connect_briefly(socket, &address->bytes, address->size);

    struct statx status;
    AUTO_CLOSE int file = open_inside(broker, path, &status);
    if (file < 0)
        return errno;
    if (!is_servers_own(broker, &status))
        return EACCES;
    struct sockaddr_un checked = { .sun_family = AF_UNIX };
    snprintf(checked.sun_path, sizeof(checked.sun_path), "/proc/self/fd/%d", file);
    return connect_briefly(socket, &checked, sizeof(checked));
}
