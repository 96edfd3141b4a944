#include "supervisor/gateway/resolver.h"

#include "common/clock.h"
#include "common/io.h"
#include "supervisor/gateway/cursor.h"
#include "supervisor/gateway/report.h"

#include <arpa/inet.h>

#define READ_SIZE (4 * KIB)
#define TWIN_WITHIN NS_PER_SECOND

void resolver_open(struct resolver *resolver, struct routes *routes, int datagrams)
{
    *resolver = (struct resolver){ .routes = routes, .datagrams = datagrams };
    for (size_t i = 0; i < RESOLVER_STREAMS; i++)
        resolver->streams[i].socket = -1;
}

/* One look-up is usually two queries, for A and for AAAA. Only the first of them is news. */
static bool is_news(struct resolver *resolver, const struct dns_query *query)
{
    if (!query->is_host_name || (query->type != DNS_TYPE_A && query->type != DNS_TYPE_AAAA))
        return true;
    int64_t now = clock_monotonic();
    for (size_t i = 0; i < RESOLVER_LOOKUPS; i++) {
        struct resolver_lookup *twin = &resolver->lookups[i];
        if (twin->type != query->type && now - twin->at < TWIN_WITHIN
            && strcmp(twin->name, query->name) == 0) {
            twin->name[0] = '\0';
            return false;
        }
    }
    struct resolver_lookup *first = &resolver->lookups[resolver->lookup_count++ % RESOLVER_LOOKUPS];
    *first = (struct resolver_lookup){ .type = query->type, .at = now };
    memcpy(first->name, query->name, sizeof(first->name));
    return true;
}

/* Appends the reply, if the message deserves one. */
static void answer(struct resolver *resolver, struct span message, struct buffer *reply)
{
    struct dns_query query;
    if (!dns_read(message, &query))
        return;
    if (query.question.size == 0) {
        dns_reply(&query, DNS_FORMAT_ERROR, NULL, reply);
        return;
    }

    struct net_report report = { .effect = EFFECT_RESOLVE,
                                 .target = { query.name, query.name_size } };
    struct in6_addr stand_in;
    char text[INET_ADDRSTRLEN];
    if (!query.is_host_name || !routes_know(resolver->routes, query.name)) {
        report.reason = NET_HOST_NOT_AUTHORIZED;
        dns_reply(&query, DNS_NO_SUCH_NAME, NULL, reply);
    } else if (!routes_stand_in(resolver->routes, query.name, &stand_in)) {
        report.reason = NET_TOO_MANY_NAMES;
        dns_reply(&query, DNS_SERVER_FAILURE, NULL, reply);
    } else {
        report.address = span_of(inet_ntop(AF_INET, &stand_in.s6_addr32[3], text, sizeof(text)));
        dns_reply(&query, DNS_NO_ERROR, &stand_in, reply);
    }
    if (is_news(resolver, &query))
        net_report_send(&report);
}

static void serve_datagram(struct resolver *resolver)
{
    char message[READ_SIZE];
    union socket_name client;
    socklen_t client_size = sizeof(client);
    ssize_t size =
        recvfrom(resolver->datagrams, message, sizeof(message), 0, &client.any, &client_size);
    if (size < 0)
        return;
    AUTO(buffer_free) struct buffer reply = { 0 };
    answer(resolver, (struct span){ message, (size_t)size }, &reply);
    if (reply.size > 0)
        sendto(resolver->datagrams, reply.data, reply.size, 0, &client.any, client_size);
}

/* False once the stream is over. So is that of a client which lets its replies pile up unread. */
static bool serve_stream(struct resolver *resolver, struct resolver_stream *stream)
{
    ssize_t size = io_read_some(stream->socket, &stream->unread, READ_SIZE);
    if (size <= 0)
        return size < 0 && errno == EAGAIN;

    for (;;) {
        struct cursor cursor = { .rest = buffer_span(&stream->unread) };
        struct span message = cursor_counted(&cursor, sizeof(uint16_t));
        if (cursor.overrun)
            return true;

        uint16_t length = 0;
        AUTO(buffer_free) struct buffer reply = { 0 };
        buffer_append(&reply, (struct span){ (const char *)&length, sizeof(length) });
        answer(resolver, message, &reply);
        length = htons((uint16_t)(reply.size - sizeof(length)));
        memcpy(reply.data, &length, sizeof(length));
        if (length == 0 || !io_write_all(stream->socket, reply.data, reply.size))
            return false;
        buffer_consume(&stream->unread, sizeof(length) + message.size);
    }
}

static void close_stream(struct resolver_stream *stream)
{
    close_fd(&stream->socket);
    buffer_free(&stream->unread);
}

void resolver_adopt(struct resolver *resolver, int socket)
{
    size_t place = 0;
    while (place < RESOLVER_STREAMS && resolver->streams[place].socket >= 0)
        place++;
    if (place == RESOLVER_STREAMS)
        place = resolver->evictions++ % RESOLVER_STREAMS;
    close_stream(&resolver->streams[place]);
    resolver->streams[place].socket = socket;
}

void resolver_watch(const struct resolver *resolver, struct pollfd watches[RESOLVER_WATCHES])
{
    watches[0] = (struct pollfd){ resolver->datagrams, POLLIN, 0 };
    for (size_t i = 0; i < RESOLVER_STREAMS; i++)
        watches[1 + i] = (struct pollfd){ resolver->streams[i].socket, POLLIN, 0 };
}

void resolver_step(struct resolver *resolver, const struct pollfd watches[RESOLVER_WATCHES])
{
    if (watches[0].revents)
        serve_datagram(resolver);
    for (size_t i = 0; i < RESOLVER_STREAMS; i++)
        if (watches[1 + i].revents && !serve_stream(resolver, &resolver->streams[i]))
            close_stream(&resolver->streams[i]);
}
