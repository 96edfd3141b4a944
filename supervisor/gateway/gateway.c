#include "supervisor/gateway/gateway.h"

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

bool gateway_start(struct gateway *gateway, const struct launch *launch, struct error *err)
{
    *gateway = (struct gateway){ .socket = -1 };
    return launch->hosts.count == 0
        || error_set(err, ERROR_HOST, "this version of bellglass cannot allow hosts");
}

bool gateway_listen(const struct launch *launch, int channel, struct error *err)
{
    (void)launch, (void)channel;
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING };
    return (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0)
        || error_errno(err, "cannot bring up the sandbox's loopback");
}

void gateway_stop(struct gateway *gateway)
{
    close_fd(&gateway->socket);
}
