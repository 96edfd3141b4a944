#include "supervisor/gateway/dial.h"

#include "common/clock.h"
#include "common/io.h"
#include "supervisor/gateway/upstream.h"

#include <netdb.h>
#include <poll.h>
#include <resolv.h>

#define DIAL_TIME (30 * NS_PER_SECOND)
#define HEAD_START (250 * NS_PER_MS) /* Of each address over the next, as RFC 8305 advises. */
#define PROXY_REPLY_MAX (16 * KIB)

struct candidates {
    struct endpoint items[DIAL_CANDIDATES_MAX];
    size_t count;
    struct authority refused; /* An address that was left out as private, or empty. */
};

static struct dial_result failure(enum net_reason reason, struct authority address)
{
    return (struct dial_result){ reason, -1, address };
}

/* Each family gets half of the room, so that a broken one cannot crowd out the other. */
static void offer(struct candidates *candidates, const struct routes *routes,
                  struct endpoint endpoint)
{
    if (routes && !routes_may_dial(routes, &endpoint)) {
        candidates->refused = endpoint_format(&endpoint);
        return;
    }
    size_t kin = 0;
    for (size_t i = 0; i < candidates->count; i++)
        kin += address_is_ipv4(&candidates->items[i].address) == address_is_ipv4(&endpoint.address);
    if (kin < DIAL_CANDIDATES_MAX / 2)
        candidates->items[candidates->count++] = endpoint;
}

/* Without `routes`, any address will do. */
static enum net_reason look_up(const struct routes *routes, const struct destination *destination,
                               struct candidates *candidates)
{
    uint16_t port = destination->endpoint.port;
    if (!destination->name[0]) {
        offer(candidates, routes, destination->endpoint);
        return NET_FINE;
    }
    if (destination_is_localhost(destination)) {
        offer(candidates, routes, (struct endpoint){ address_from_ipv4(INADDR_LOOPBACK), port });
        offer(candidates, routes, (struct endpoint){ in6addr_loopback, port });
        return NET_FINE;
    }

    struct addrinfo *found;
    int status = getaddrinfo(destination->name, NULL,
                             &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (status != 0)
        return status == EAI_NONAME || status == EAI_NODATA ? NET_NAME_NOT_FOUND
                                                            : NET_LOOKUP_FAILED;
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        union socket_name name = { 0 };
        memcpy(&name, each->ai_addr, size_min(each->ai_addrlen, sizeof(name)));
        offer(candidates, routes, (struct endpoint){ endpoint_from_socket(&name).address, port });
    }
    freeaddrinfo(found);
    return NET_FINE;
}

static struct dial_result failure_to_reach(const struct endpoint *endpoint, int number)
{
    enum net_reason reason = NET_UNREACHABLE;
    if (number == ECONNREFUSED)
        reason = NET_CONNECTION_REFUSED;
    if (number == ETIMEDOUT)
        reason = NET_TIMEOUT;
    return failure(reason, endpoint_format(endpoint));
}

/* Attempts on several addresses, started one after another. The first to connect wins. */
struct race {
    const struct candidates *candidates;
    struct pollfd attempts[DIAL_CANDIDATES_MAX];
    size_t started;
    size_t running;
    int64_t next_start;
    struct dial_result result;
};

static void lose(struct race *race, size_t index, int number)
{
    close_fd(&race->attempts[index].fd);
    race->running--;
    race->next_start = 0;

    /* That one family has no route says less than what a host of the other answered. */
    struct dial_result result = failure_to_reach(&race->candidates->items[index], number);
    if (index == 0 || race->result.reason == NET_UNREACHABLE)
        race->result = result;
}

static void start_next(struct race *race)
{
    size_t index = race->started++;
    union socket_name name;
    socklen_t size = endpoint_to_socket(&race->candidates->items[index], &name);
    int fd = socket(name.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    race->attempts[index] = (struct pollfd){ fd, POLLOUT, 0 };
    race->running++;
    race->next_start = clock_monotonic() + HEAD_START;
    if (fd < 0 || (connect(fd, &name.any, size) < 0 && errno != EINPROGRESS))
        lose(race, index, errno);
}

static void await_attempts(struct race *race, int64_t until)
{
    poll(race->attempts, race->started, clock_poll_timeout(clock_monotonic(), until));
    for (size_t i = 0; i < race->started && race->result.socket < 0; i++) {
        int number = 0;
        if (!race->attempts[i].revents)
            continue;
        getsockopt(race->attempts[i].fd, SOL_SOCKET, SO_ERROR, &number,
                   &(socklen_t){ sizeof(number) });

        /* A reset means that it did connect, and what the remote said before is still there. */
        if (number != 0 && number != ECONNRESET && number != EPIPE)
            lose(race, i, number);
        else
            race->result = (struct dial_result){ NET_FINE, take_fd(&race->attempts[i].fd),
                                                 endpoint_format(&race->candidates->items[i]) };
    }
}

static struct dial_result reach_any(const struct candidates *candidates, int64_t deadline)
{
    struct race race = { candidates, .result = { .reason = NET_UNREACHABLE, .socket = -1 } };
    while (race.result.socket < 0 && (race.running > 0 || race.started < candidates->count)) {
        int64_t now = clock_monotonic();
        int64_t next_start = race.started < candidates->count ? race.next_start : CLOCK_NEVER;
        if (now >= deadline) {
            race.result = failure_to_reach(&candidates->items[0], ETIMEDOUT);
            break;
        }
        if (now >= next_start)
            start_next(&race);
        else
            await_attempts(&race, clock_earlier(next_start, deadline));
    }
    for (size_t i = 0; i < race.started; i++)
        close_fd(&race.attempts[i].fd);
    return race.result;
}

static struct dial_result reach(const struct routes *routes, const struct destination *destination)
{
    struct candidates candidates = { 0 };
    enum net_reason reason = look_up(routes, destination, &candidates);
    if (candidates.count == 0)
        return failure(reason == NET_FINE ? NET_PRIVATE_ADDRESS : reason, candidates.refused);
    return reach_any(&candidates, clock_monotonic() + DIAL_TIME);
}

/* Byte by byte, because what follows the reply's head is the remote's own greeting. */
static enum net_reason await_verdict(int proxy)
{
    int64_t deadline = clock_monotonic() + DIAL_TIME;
    AUTO(buffer_free) struct buffer reply = { 0 };
    while (!span_ends_with(buffer_span(&reply), "\n\r\n")
           && !span_ends_with(buffer_span(&reply), "\n\n")) {
        struct pollfd readable = { proxy, POLLIN, 0 };
        if (poll(&readable, 1, clock_poll_timeout(clock_monotonic(), deadline)) == 0)
            return NET_TIMEOUT;
        if (reply.size == PROXY_REPLY_MAX || io_read_some(proxy, &reply, 1) <= 0)
            return NET_PROXY_REFUSED;
    }
    return upstream_verdict(buffer_span(&reply));
}

/* Behind a proxy, DNS often answers for no outside name. This affects only the calling thread. */
static void shorten_look_ups(void)
{
    if (res_init() == 0)
        _res.retrans = _res.retry = 1;
}

/*
 * The proxy is given the name, which is what proxies filter by, and picks the address itself. All
 * that can be done here is to refuse a name for which this host sees any private address.
 */
static struct dial_result reach_through(const struct upstream *upstream,
                                        const struct routes *routes,
                                        const struct destination *destination)
{
    struct candidates seen = { 0 };
    shorten_look_ups();
    look_up(routes, destination, &seen);
    if (seen.refused.text[0])
        return failure(NET_PRIVATE_ADDRESS, seen.refused);

    struct dial_result result = reach(NULL, &upstream->proxy);
    AUTO_CLOSE int proxy = result.socket;
    AUTO(buffer_free) struct buffer request = { 0 };
    upstream_request(upstream, destination, &request);
    if (proxy < 0 || !io_write_all(proxy, request.data, request.size))
        return failure(NET_PROXY_UNREACHABLE, result.address);
    result.reason = await_verdict(proxy);
    result.socket = result.reason == NET_FINE ? take_fd(&proxy) : -1;
    return result;
}

struct dial_result dial_destination(const struct routes *routes, const struct list *variables,
                                    const struct destination *destination)
{
    struct upstream upstream;
    switch (upstream_choose(variables, destination, &upstream)) {
    case UPSTREAM_NONE:
        return reach(routes, destination);
    case UPSTREAM_CHOSEN:
        return reach_through(&upstream, routes, destination);
    default:
        return failure(NET_PROXY_UNSUPPORTED, (struct authority){ "" });
    }
}
