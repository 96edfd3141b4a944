#include "common/sandbox/parcel.h"

#include <string.h>
#include <sys/socket.h>

struct parcel {
    char more;
    struct iovec content;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *wrap(struct parcel *parcel)
{
    parcel->content = (struct iovec){ &parcel->more, sizeof(parcel->more) };
    parcel->message = (struct msghdr){ .msg_iov = &parcel->content,
                                       .msg_iovlen = 1,
                                       .msg_control = parcel->control,
                                       .msg_controllen = sizeof(parcel->control) };
    return &parcel->message;
}

bool parcel_send(int channel, int fd, bool more)
{
    struct parcel parcel = { .more = (char)more };
    struct msghdr *message = wrap(&parcel);
    struct cmsghdr *rights = message->msg_control;
    *rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(int)),
                                .cmsg_level = SOL_SOCKET,
                                .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(rights), &fd, sizeof(int));
    return sendmsg(channel, message, MSG_NOSIGNAL) >= 0;
}

int parcel_receive(int channel, bool *more)
{
    struct parcel parcel = { 0 };
    struct msghdr *message = wrap(&parcel);
    if (recvmsg(channel, message, MSG_CMSG_CLOEXEC) <= 0)
        return -1;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(message);
    if (!rights || rights->cmsg_type != SCM_RIGHTS || (message->msg_flags & MSG_CTRUNC))
        return -1;
    int fd;
    memcpy(&fd, CMSG_DATA(rights), sizeof(int));
    *more = parcel.more;
    return fd;
}
