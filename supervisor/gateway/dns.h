/* The little of the DNS wire format (RFC 1035) that a resolver which never forwards needs. */
#pragma once

#include "common/buffer.h"
#include "common/host.h"

enum {
    DNS_TYPE_A = 1,
    DNS_TYPE_AAAA = 28,
};

enum dns_code {
    DNS_NO_ERROR = 0,
    DNS_FORMAT_ERROR = 1,
    DNS_SERVER_FAILURE = 2,
    DNS_NO_SUCH_NAME = 3,
};

struct dns_query {
    struct span head;
    struct span question; /* Empty where it cannot be read. */
    size_t type;
    bool is_host_name;
    char name[HOST_NAME_SIZE]; /* As host_name_read gives it, or else its labels joined by dots. */
    size_t name_size;
};

/* False for what is no query at all, and deserves no reply. The query points into `message`. */
bool dns_read(struct span message, struct dns_query *query);

/* Appends the reply. It holds `address`, if there is one and the query asked for an A record. */
void dns_reply(const struct dns_query *query, enum dns_code code, const struct in6_addr *address,
               struct buffer *out);
