#include "supervisor/gateway/pump.h"

#include "common/io.h"

#include <netinet/tcp.h>
#include <poll.h>

#define READ_SIZE (64 * KIB)
#define PROBE_AFTER_SECONDS 60

/* One direction. It reads only when it has nothing left to write, which bounds its memory. */
struct flow {
    int from;
    int to;
    struct screen *screen;
    _Atomic int64_t *count;
    struct buffer pending;
    size_t written;
    bool over;
};

struct flows {
    struct flow outward;
    struct flow inward;
    struct pump_result result;
};

/* The sender has already chosen its packets. Probes free the place of a peer that has vanished. */
static void tune(int socket)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){ PROBE_AFTER_SECONDS }, sizeof(int));
}

static void break_off(struct flows *flows, enum net_reason reason)
{
    flows->outward.over = flows->inward.over = flows->result.broken = true;
    flows->result.reason = reason;
}

static ssize_t read_screened(struct flow *flow, enum net_reason *refusal)
{
    char bytes[READ_SIZE];
    ssize_t size = read(flow->from, bytes, sizeof(bytes));
    if (size > 0)
        *refusal = screen_pass(flow->screen, (struct span){ bytes, (size_t)size }, &flow->pending);
    return size;
}

static void take(struct flows *flows, struct flow *flow)
{
    enum net_reason refusal = NET_FINE;
    ssize_t size = flow->screen ? read_screened(flow, &refusal)
                                : io_read_some(flow->from, &flow->pending, READ_SIZE);
    if (refusal != NET_FINE) {
        break_off(flows, refusal);
    } else if (size < 0 && errno != EAGAIN) {
        /* Many a client leaves a last TLS alert unread, so the server's own reset is no failure. */
        enum net_reason reason = errno == ETIMEDOUT ? NET_TIMEOUT : NET_CONNECTION_RESET;
        break_off(flows, flow == &flows->inward ? reason : NET_FINE);
    } else if (size == 0) {
        flow->over = true;
        if (!flows->outward.over || !flows->inward.over)
            shutdown(flow->to, SHUT_WR);
    }
}

static void give(struct flows *flows, struct flow *flow)
{
    struct span rest = span_skip(buffer_span(&flow->pending), flow->written);
    ssize_t size = send(flow->to, rest.data, rest.size, MSG_NOSIGNAL);
    if (size >= 0) {
        *flow->count += size;
        flow->written += (size_t)size;
        if (flow->written == flow->pending.size)
            flow->written = flow->pending.size = 0;
    } else if (errno != EAGAIN) {
        /* The other flow goes on, to deliver what this peer said before it left. */
        flow->over = flows->result.broken = true;
        if (flow == &flows->outward)
            flows->result.reason = NET_CONNECTION_RESET;
    }
}

static void advance(struct flows *flows, struct flow *flow)
{
    if (!flow->over && flow->pending.size == 0)
        take(flows, flow);
    if (!flow->over && flow->pending.size > 0)
        give(flows, flow);
}

static struct pollfd watch(const struct flow *flow)
{
    if (flow->over)
        return (struct pollfd){ -1, 0, 0 };
    return flow->pending.size > 0 ? (struct pollfd){ flow->to, POLLOUT, 0 }
                                  : (struct pollfd){ flow->from, POLLIN, 0 };
}

static void step(struct flows *flows, int ending)
{
    /* A server that has finished sending is not read again, so only an error shows it has gone. */
    bool half_closed = flows->outward.over && !flows->result.broken;
    struct pollfd watches[] = {
        watch(&flows->outward),
        watch(&flows->inward),
        { flows->inward.over ? -1 : ending, POLLIN, 0 },
        { half_closed ? flows->outward.from : -1, 0, 0 },
    };
    if (poll(watches, COUNT(watches), -1) < 0)
        return;
    if (watches[0].revents)
        advance(flows, &flows->outward);
    if (watches[1].revents)
        advance(flows, &flows->inward);
    if (watches[2].revents)
        flows->inward.over = true;
    if (watches[3].revents)
        break_off(flows, flows->result.reason);
}

struct pump_result pump_run(const struct pump *pump)
{
    struct flows flows = {
        .outward = { pump->server, pump->remote, pump->screen, .count = &pump->counts->sent },
        .inward = { pump->remote, pump->server, .count = &pump->counts->received },
    };
    tune(pump->server);
    tune(pump->remote);
    while (!flows.outward.over || !flows.inward.over)
        step(&flows, pump->ending);
    buffer_free(&flows.outward.pending);
    buffer_free(&flows.inward.pending);
    return flows.result;
}
