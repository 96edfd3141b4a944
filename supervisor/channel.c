#include "supervisor/channel.h"

#include <sys/socket.h>

bool channel_open(int ends[2], struct error *err)
{
    int on = 1;
    return (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0
            && setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) == 0)
        || error_errno(err, "cannot make a socket pair");
}

bool channel_receive(int fd, struct channel_packet *packet)
{
    struct ucred sender = { 0 };
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(sender))];
    struct iovec room = { packet->bytes, sizeof(packet->bytes) };
    struct msghdr message = {
        .msg_iov = &room,
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof(control),
    };

    /* A peer that ends with a byte unread causes one ECONNRESET, ahead of its last packets. */
    ssize_t size;
    do {
        size = recvmsg(fd, &message, 0);
    } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
    if (size <= 0)
        return false;

    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_CREDENTIALS)
        memcpy(&sender, CMSG_DATA(header), sizeof(sender));
    packet->sender = sender.pid;
    struct span rest = { packet->bytes, (size_t)size };
    return event_take(&rest, &packet->event) == EVENT_TAKEN;
}
