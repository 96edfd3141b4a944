#include "supervisor/gateway/listeners.h"

#include "common/memory.h"
#include "common/sandbox/bridge.h"
#include "common/sandbox/parcel.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/ioctl.h>

#define LOOPBACK_INDEX 1 /* In every network namespace. */

/* getaddrinfo with AI_ADDRCONFIG asks for no IPv4 address on a host that has only 127.0.0.1. */
#define SECOND_LOOPBACK_ADDRESS (INADDR_LOOPBACK + 1)

static bool raise_loopback(int any_socket)
{
    struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING };
    return ioctl(any_socket, SIOCSIFFLAGS, &request) == 0;
}

static bool assign_to_loopback(int netlink, struct in6_addr address)
{
    size_t size = address_is_ipv4(&address) ? sizeof(struct in_addr) : sizeof(address);
    struct {
        struct nlmsghdr head;
        struct ifaddrmsg body;
        struct rtattr attribute;
        uint8_t address[sizeof(address)];
    } request = {
        .head = { .nlmsg_len = (uint32_t)(sizeof(request) - sizeof(address) + size),
                  .nlmsg_type = RTM_NEWADDR,
                  .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_REPLACE },
        .body = { .ifa_family = address_is_ipv4(&address) ? AF_INET : AF_INET6,
                  .ifa_prefixlen = (uint8_t)(size * 8),
                  .ifa_flags = IFA_F_NODAD,
                  .ifa_index = LOOPBACK_INDEX },
        .attribute = { (uint16_t)RTA_LENGTH(size), IFA_LOCAL },
    };
    memcpy(request.address, &address.s6_addr[sizeof(address) - size], size);

    struct {
        struct nlmsghdr head;
        struct nlmsgerr body;
    } reply;
    if (write(netlink, &request, request.head.nlmsg_len) < 0
        || read(netlink, &reply, sizeof(reply)) != (ssize_t)sizeof(reply))
        return false;
    errno = -reply.body.error;
    return reply.body.error == 0;
}

/* An allowed address becomes the sandbox's own, so that a plain connect finds the gateway. */
static bool prepare_loopback(const struct routes *routes, struct error *err)
{
    AUTO_CLOSE int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (netlink < 0 || !raise_loopback(netlink)
        || !assign_to_loopback(netlink, address_from_ipv4(SECOND_LOOPBACK_ADDRESS)))
        return error_errno(err, "cannot bring up the sandbox's loopback");

    for (size_t i = 0; i < routes->rule_count; i++) {
        const struct host_rule *rule = &routes->rules[i];
        struct authority host = endpoint_format(&(struct endpoint){ rule->address, rule->port });
        if (rule->kind == HOST_ADDRESS && !address_is_loopback(&rule->address)
            && !assign_to_loopback(netlink, rule->address))
            return error_errno(err, "cannot route %s to the gateway", host.text);
    }
    return true;
}

static bool bind_one(struct listeners *listeners, struct endpoint endpoint, int type,
                     struct error *err)
{
    struct authority where = endpoint_format(&endpoint);
    union socket_name name;
    socklen_t size = endpoint_to_socket(&endpoint, &name);
    AUTO_CLOSE int fd = socket(name.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 && errno == EAFNOSUPPORT && name.any.sa_family == AF_INET6)
        return true; /* Without IPv6, `localhost` still has its other address. */

    /* The kernel finishes with a new IPv6 address in the background. */
    if (fd < 0 || setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){ 1 }, sizeof(int)) < 0
        || bind(fd, &name.any, size) < 0 || (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0))
        return error_errno(err, "cannot listen on %s inside the sandbox", where.text);
    *ARRAY_PUSH(listeners->sockets, listeners->count) = take_fd(&fd);
    return true;
}

bool listeners_open(struct listeners *listeners, const struct routes *routes, struct error *err)
{
    struct endpoints wanted = routes_listeners(routes);
    bool bound =
        prepare_loopback(routes, err) && bind_one(listeners, routes_resolver(), SOCK_DGRAM, err);
    for (size_t i = 0; bound && i < wanted.count; i++)
        bound = bind_one(listeners, wanted.items[i], SOCK_STREAM, err);
    free(wanted.items);
    return bound;
}

bool listeners_send(const struct listeners *listeners, int channel, struct error *err)
{
    for (size_t i = 0; i < listeners->count; i++)
        if (!parcel_send(channel, listeners->sockets[i], i + 1 < listeners->count))
            return error_errno(err, "cannot hand a listener out of the sandbox");
    return true;
}

bool listeners_receive(struct listeners *listeners, int channel)
{
    for (bool more = true; more;) {
        int fd = parcel_receive(channel, &more);
        if (fd < 0)
            return false;
        *ARRAY_PUSH(listeners->sockets, listeners->count) = fd;
    }
    return true;
}

bool listeners_offer_bridge(int channel, struct error *err)
{
    AUTO_CLOSE int used_once = channel;
    AUTO(listeners_close) struct listeners bridge = { 0 };
    return bind_one(&bridge, bridge_endpoint(), SOCK_STREAM, err)
        && listeners_send(&bridge, used_once, err);
}

void listeners_close(struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count; i++)
        close_fd(&listeners->sockets[i]);
    free(listeners->sockets);
    *listeners = (struct listeners){ 0 };
}
