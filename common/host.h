/* An entry of a policy's `hosts`: a name, a `*.` pattern or an address, with a TCP port. */
#pragma once

#include "common/span.h"

#include <netinet/in.h>

#define HOST_NAME_SIZE 254

enum host_kind {
    HOST_NAME,
    HOST_PATTERN, /* Any name below `name`, but not `name` itself. */
    HOST_ADDRESS,
};

struct host_rule {
    enum host_kind kind;
    char name[HOST_NAME_SIZE]; /* In lower case, without the `*.` or a final dot. */
    struct in6_addr address;   /* IPv4 in its mapped form, ::ffff:a.b.c.d. */
    uint16_t port;
};

bool host_rule_parse(const char *text, struct host_rule *rule);

/* Copies a valid host name in lower case and without a final dot. False for anything else. */
bool host_name_read(struct span text, char name[HOST_NAME_SIZE]);

/* Reads a.b.c.d or an IPv6 address without brackets. */
bool host_address_read(struct span text, struct in6_addr *address);

/* Whether the rule covers a name that host_name_read gave, on whichever port. */
bool host_rule_covers(const struct host_rule *rule, const char *name);
