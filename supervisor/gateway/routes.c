#include "supervisor/gateway/routes.h"

#include "common/memory.h"

#define RESOLVER_ADDRESS UINT32_C(0x7F000035) /* 127.0.0.53 */
#define RESOLVER_PORT 53
#define FIRST_STAND_IN UINT32_C(0x7F4D0001) /* 127.77.0.1 */

/* Addresses that are the gateway's own inside the sandbox, or that name no single host. */
static const char *const unusable_ranges[] = {
    ADDRESS_STAND_INS, (ADDRESS_RESOLVER "/32"), "0.0.0.0/8", "224.0.0.0/3", "::/128", "fe80::/10",
    "ff00::/8",
};

struct endpoint routes_resolver(void)
{
    return (struct endpoint){ address_from_ipv4(RESOLVER_ADDRESS), RESOLVER_PORT };
}

static bool is_localhost(const char *name)
{
    return strcmp(name, ADDRESS_LOCALHOST) == 0;
}

static bool find_stand_in(const struct routes *routes, const char *name, struct in6_addr *address)
{
    if (is_localhost(name)) {
        *address = address_from_ipv4(INADDR_LOOPBACK);
        return true;
    }
    for (size_t i = 0; i < routes->names.count; i++) {
        if (strcmp(routes->names.items[i], name) == 0) {
            *address = address_from_ipv4(FIRST_STAND_IN + (uint32_t)i);
            return true;
        }
    }
    return false;
}

bool routes_stand_in(struct routes *routes, const char *name, struct in6_addr *address)
{
    if (find_stand_in(routes, name, address))
        return true;
    if (routes->names.count == ROUTES_NAMES_MAX)
        return false;
    *address = address_from_ipv4(FIRST_STAND_IN + (uint32_t)routes->names.count);
    list_add(&routes->names, name);
    return true;
}

static bool add_rule(struct routes *routes, const char *host, struct error *err)
{
    struct host_rule rule;
    struct in6_addr stand_in;
    if (!host_rule_parse(host, &rule))
        return error_set(err, ERROR_USAGE, "cannot allow %s: it is not HOST:PORT", host);
    if (rule.kind == HOST_NAME && !routes_stand_in(routes, rule.name, &stand_in))
        return error_set(err, ERROR_USAGE, "cannot allow more than %d names", ROUTES_NAMES_MAX);

    for (size_t i = 0; rule.kind == HOST_ADDRESS && i < COUNT(unusable_ranges); i++) {
        if (address_within(&rule.address, span_of(unusable_ranges[i]))) {
            error_store(err, ERROR_USAGE, "cannot allow %s: the gateway serves no address in %s",
                        host, unusable_ranges[i]);
            return error_advise(err, "For a service on this machine, allow localhost:%u.",
                                rule.port);
        }
    }
    *ARRAY_PUSH(routes->rules, routes->rule_count) = rule;
    return true;
}

bool routes_load(struct routes *routes, const struct list *hosts, struct error *err)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (!add_rule(routes, hosts->items[i], err))
            return false;
    return true;
}

void routes_free(struct routes *routes)
{
    free(routes->rules);
    list_free(&routes->names);
    *routes = (struct routes){ 0 };
}

static void add_listener(struct endpoints *listeners, struct endpoint wanted)
{
    struct endpoint wildcard = { address_from_ipv4(INADDR_ANY), wanted.port };
    for (size_t i = 0; i < listeners->count; i++) {
        const struct endpoint *present = &listeners->items[i];
        if (endpoint_equals(present, &wanted)
            || (endpoint_equals(present, &wildcard) && address_is_ipv4(&wanted.address)))
            return;
    }
    *ARRAY_PUSH(listeners->items, listeners->count) = wanted;
}

struct endpoints routes_listeners(const struct routes *routes)
{
    /* A pattern's names are not known yet, so it takes its port on every IPv4 address. */
    struct endpoints listeners = { 0 };
    const struct host_rule *rules = routes->rules;
    for (size_t i = 0; i < routes->rule_count; i++)
        if (rules[i].kind == HOST_PATTERN)
            add_listener(&listeners,
                         (struct endpoint){ address_from_ipv4(INADDR_ANY), rules[i].port });

    add_listener(&listeners, routes_resolver());
    for (size_t i = 0; i < routes->rule_count; i++) {
        struct endpoint endpoint = { rules[i].address, rules[i].port };
        if (rules[i].kind == HOST_ADDRESS
            || (rules[i].kind == HOST_NAME
                && find_stand_in(routes, rules[i].name, &endpoint.address)))
            add_listener(&listeners, endpoint);
        if (rules[i].kind == HOST_NAME && is_localhost(rules[i].name))
            add_listener(&listeners, (struct endpoint){ in6addr_loopback, rules[i].port });
    }
    return listeners;
}

bool routes_know(const struct routes *routes, const char *name)
{
    for (size_t i = 0; i < routes->rule_count; i++)
        if (host_rule_covers(&routes->rules[i], name))
            return true;
    return is_localhost(name);
}

struct destination routes_destination(const struct routes *routes, const struct endpoint *local)
{
    struct destination localhost = { ADDRESS_LOCALHOST, *local };
    if (address_is_localhost(&local->address) && routes_allow(routes, &localhost))
        return localhost;

    struct destination destination = { .endpoint = *local };
    uint32_t index = address_to_ipv4(&local->address) - FIRST_STAND_IN;
    if (address_is_ipv4(&local->address) && index < routes->names.count) {
        const char *name = routes->names.items[index];
        memcpy(destination.name, name, strlen(name) + 1);
    }
    return destination;
}

static bool rule_allows(const struct host_rule *rule, const struct destination *destination)
{
    const struct endpoint *endpoint = &destination->endpoint;
    if (rule->port != endpoint->port)
        return false;
    if (destination->name[0])
        return host_rule_covers(rule, destination->name);
    if (rule->kind == HOST_ADDRESS)
        return address_equals(&rule->address, &endpoint->address);
    return address_is_localhost(&endpoint->address) && host_rule_covers(rule, ADDRESS_LOCALHOST);
}

bool routes_allow(const struct routes *routes, const struct destination *destination)
{
    for (size_t i = 0; i < routes->rule_count; i++)
        if (rule_allows(&routes->rules[i], destination))
            return true;
    return false;
}

bool routes_may_dial(const struct routes *routes, const struct endpoint *endpoint)
{
    return address_is_public(&endpoint->address)
        || routes_allow(routes, &(struct destination){ .endpoint = *endpoint });
}

bool routes_may_name(const struct routes *routes, const struct destination *destination,
                     const struct destination *named)
{
    if (destination_same_host(destination, named)
        || (destination_is_localhost(destination) && destination_is_localhost(named)))
        return true;

    /* A bare address has no name of its own, so it may go by any that is allowed on its port. */
    struct destination alias = *named;
    alias.endpoint.port = destination->endpoint.port;
    return !destination->name[0] && alias.name[0] && routes_allow(routes, &alias);
}
