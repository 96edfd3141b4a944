#include "common/address.h"

#include <arpa/inet.h>
#include <stdio.h>

#define ADDRESS_BITS 128
#define IPV4_OFFSET 12

/* IANA's special-purpose blocks that are not globally reachable, and multicast. */
static const char *const special_ranges[] = {
    "0.0.0.0/8",        /* Unspecified; Linux connects it to this host. */
    "10.0.0.0/8",       /* Private. */
    "100.64.0.0/10",    /* Carriers' NAT and mesh VPNs. */
    "127.0.0.0/8",      /* Loopback. */
    "168.63.129.16/32", /* Not IANA's, but how an Azure machine reaches its own host. */
    "169.254.0.0/16",   /* Link-local, where clouds serve credentials. */
    "172.16.0.0/12",    /* Private. */
    "192.0.0.0/24",     /* Protocol assignments. */
    "192.0.2.0/24",     /* Documentation. */
    "192.88.99.0/24",   /* 6to4 relays. */
    "192.168.0.0/16",   /* Private. */
    "198.18.0.0/15",    /* Benchmarking. */
    "198.51.100.0/24",  /* Documentation. */
    "203.0.113.0/24",   /* Documentation. */
    "224.0.0.0/3",      /* Multicast, reserved and broadcast. */
    "2001::/23",        /* Protocol assignments, Teredo among them. */
    "2001:db8::/32",    /* Documentation. */
    "3fff::/20",        /* Documentation. */
};

static struct in6_addr ipv4_at(const uint8_t *bytes)
{
    struct in6_addr address = { .s6_addr = { [10] = 0xFF, [11] = 0xFF } };
    memcpy(&address.s6_addr[IPV4_OFFSET], bytes, sizeof(struct in_addr));
    return address;
}

struct in6_addr address_from_ipv4(uint32_t number)
{
    uint32_t bytes = htonl(number);
    return ipv4_at((const uint8_t *)&bytes);
}

uint32_t address_to_ipv4(const struct in6_addr *address)
{
    uint32_t bytes;
    memcpy(&bytes, &address->s6_addr[IPV4_OFFSET], sizeof(bytes));
    return ntohl(bytes);
}

bool address_is_ipv4(const struct in6_addr *address)
{
    return IN6_IS_ADDR_V4MAPPED(address);
}

bool address_equals(const struct in6_addr *a, const struct in6_addr *b)
{
    return memcmp(a->s6_addr, b->s6_addr, sizeof(a->s6_addr)) == 0;
}

bool address_is_loopback(const struct in6_addr *address)
{
    return address_within(address, span_of("127.0.0.0/8")) || IN6_IS_ADDR_LOOPBACK(address);
}

bool address_is_localhost(const struct in6_addr *address)
{
    return address_is_ipv4(address) ? address_to_ipv4(address) == INADDR_LOOPBACK
                                    : IN6_IS_ADDR_LOOPBACK(address);
}

bool address_within(const struct in6_addr *address, struct span range)
{
    struct span first;
    struct in6_addr base;
    int64_t length;
    if (!span_split(&range, '/', &first) || !host_address_read(first, &base)
        || !span_to_count(range, &length))
        return false;
    size_t bits = (size_t)length + (span_has(first, ':') ? 0 : IPV4_OFFSET * 8);
    if (bits > ADDRESS_BITS || memcmp(address->s6_addr, base.s6_addr, bits / 8) != 0)
        return false;
    return bits % 8 == 0
        || (address->s6_addr[bits / 8] ^ base.s6_addr[bits / 8]) >> (8 - bits % 8) == 0;
}

static bool carries_public_ipv4(const struct in6_addr *address, size_t offset)
{
    struct in6_addr carried = ipv4_at(&address->s6_addr[offset]);
    return address_is_public(&carried);
}

static bool is_isatap(const struct in6_addr *address)
{
    const uint8_t *interface = &address->s6_addr[8];
    return (interface[0] & ~3) == 0 && memcmp(&interface[1], "\x00\x5e\xfe", 3) == 0;
}

bool address_is_public(const struct in6_addr *address)
{
    for (size_t i = 0; i < COUNT(special_ranges); i++)
        if (address_within(address, span_of(special_ranges[i])))
            return false;
    if (address_is_ipv4(address))
        return true;

    /* NAT64, 6to4 and ISATAP deliver to the IPv4 address that they carry. */
    if (address_within(address, span_of("64:ff9b::/96")))
        return carries_public_ipv4(address, IPV4_OFFSET);
    if (address_within(address, span_of("2002::/16")) && !carries_public_ipv4(address, 2))
        return false;
    if (is_isatap(address) && !carries_public_ipv4(address, IPV4_OFFSET))
        return false;
    return address_within(address, span_of("2000::/3"));
}

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b)
{
    return a->port == b->port && address_equals(&a->address, &b->address);
}

struct authority endpoint_format(const struct endpoint *endpoint)
{
    struct authority authority;
    char host[INET6_ADDRSTRLEN];
    if (address_is_ipv4(&endpoint->address)) {
        inet_ntop(AF_INET, &endpoint->address.s6_addr[IPV4_OFFSET], host, sizeof(host));
        snprintf(authority.text, sizeof(authority.text), "%s:%u", host, endpoint->port);
    } else {
        inet_ntop(AF_INET6, &endpoint->address, host, sizeof(host));
        snprintf(authority.text, sizeof(authority.text), "[%s]:%u", host, endpoint->port);
    }
    return authority;
}

socklen_t endpoint_to_socket(const struct endpoint *endpoint, union socket_name *name)
{
    if (address_is_ipv4(&endpoint->address)) {
        name->v4 =
            (struct sockaddr_in){ .sin_family = AF_INET,
                                  .sin_port = htons(endpoint->port),
                                  .sin_addr = { htonl(address_to_ipv4(&endpoint->address)) } };
        return sizeof(name->v4);
    }
    name->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
                                      .sin6_port = htons(endpoint->port),
                                      .sin6_addr = endpoint->address };
    return sizeof(name->v6);
}

struct endpoint endpoint_from_socket(const union socket_name *name)
{
    if (name->any.sa_family == AF_INET)
        return (struct endpoint){ address_from_ipv4(ntohl(name->v4.sin_addr.s_addr)),
                                  ntohs(name->v4.sin_port) };
    return (struct endpoint){ name->v6.sin6_addr, ntohs(name->v6.sin6_port) };
}

bool destination_read(struct span text, struct destination *destination)
{
    *destination = (struct destination){ 0 };
    struct endpoint *endpoint = &destination->endpoint;
    if (host_address_read(text, &endpoint->address))
        return true;

    const char *colon = text.size ? memrchr(text.data, ':', text.size) : NULL;
    if (colon && !span_ends_with(text, "]")) {
        struct span host = span_head(text, (size_t)(colon - text.data));
        int64_t port;
        if (!span_to_count(span_skip(text, host.size + 1), &port) || port > UINT16_MAX)
            return false;
        endpoint->port = (uint16_t)port;
        text = host;
    }
    if (span_starts_with(text, "[") && span_ends_with(text, "]"))
        return host_address_read(span_skip(span_head(text, text.size - 1), 1), &endpoint->address);
    return host_address_read(text, &endpoint->address) || host_name_read(text, destination->name);
}

struct authority destination_format(const struct destination *destination)
{
    if (!destination->name[0])
        return endpoint_format(&destination->endpoint);
    struct authority authority;
    snprintf(authority.text, sizeof(authority.text), "%s:%u", destination->name,
             destination->endpoint.port);
    return authority;
}

bool destination_same_host(const struct destination *a, const struct destination *b)
{
    return strcmp(a->name, b->name) == 0
        && (a->name[0] || address_equals(&a->endpoint.address, &b->endpoint.address));
}

bool destination_is_localhost(const struct destination *destination)
{
    return destination->name[0] ? strcmp(destination->name, ADDRESS_LOCALHOST) == 0
                                : address_is_localhost(&destination->endpoint.address);
}
