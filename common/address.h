/* Addresses and destinations: reading, writing and classifying them. Nothing here does I/O. */
#pragma once

#include "common/host.h"

#include <sys/socket.h>

#define ADDRESS_LOCALHOST "localhost"

/* Inside a sandbox: where its resolver listens, and the addresses that stand in for names. */
#define ADDRESS_RESOLVER "127.0.0.53"
#define ADDRESS_STAND_INS "127.77.0.0/16"

struct endpoint {
    struct in6_addr address; /* IPv4 in its mapped form, as in a host_rule. */
    uint16_t port;
};

/* Where a connection is headed: a name, or else the endpoint's address, and the endpoint's port. */
struct destination {
    char name[HOST_NAME_SIZE];
    struct endpoint endpoint;
};

/* HOST:PORT, with an IPv6 address in brackets. */
struct authority {
    char text[HOST_NAME_SIZE + sizeof(":65535")];
};

/* An endpoint as the kernel takes it. */
union socket_name {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* These two have the number in the host's byte order. */
struct in6_addr address_from_ipv4(uint32_t number);
uint32_t address_to_ipv4(const struct in6_addr *address);

bool address_is_ipv4(const struct in6_addr *address);
bool address_equals(const struct in6_addr *a, const struct in6_addr *b);
bool address_is_loopback(const struct in6_addr *address);

/* Whether it is one of the two that `localhost` means. */
bool address_is_localhost(const struct in6_addr *address);

/* Whether it lies in a range such as 10.0.0.0/8 or fc00::/7. A bad range holds nothing. */
bool address_within(const struct in6_addr *address, struct span range);

/* Whether it leads to the internet at large, and to nothing on this host or its networks. */
bool address_is_public(const struct in6_addr *address);

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b);
struct authority endpoint_format(const struct endpoint *endpoint);
socklen_t endpoint_to_socket(const struct endpoint *endpoint, union socket_name *name);
struct endpoint endpoint_from_socket(const union socket_name *name);

/* Reads HOST or HOST:PORT. The port is 0 where none is given. */
bool destination_read(struct span text, struct destination *destination);
struct authority destination_format(const struct destination *destination);
bool destination_same_host(const struct destination *a, const struct destination *b);
bool destination_is_localhost(const struct destination *destination);
