#include "proxy/launch/zone.h"

#include "common/address.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/bridge.h"

#define LINKS_MAX 8
#define RESOLVER ADDRESS_RESOLVER ":53"

const char *zone_name(enum zone zone)
{
    static const char *const names[] = {
        [ZONE_SYSTEM] = "system",   [ZONE_RUNTIME] = "runtime", [ZONE_WORKSPACE] = "workspace",
        [ZONE_GRANT] = "grant",     [ZONE_PRIVATE] = "private", [ZONE_HIDDEN] = "hidden",
        [ZONE_OUTSIDE] = "outside",
    };
    return names[zone];
}

static bool matches_any(struct span path, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_matches(path, patterns[i]))
            return true;
    return false;
}

/* C libraries and runtimes try these by habit, and do without them. */
static bool is_customary_probe(struct span path)
{
    static const char *const patterns[] = {
        "/",
        "/dev",
        "/etc",
        "/sys/fs/cgroup/*",
        "/sys/kernel/mm/*",
        "/sys/devices/system/*",
        "/etc/ld.so.preload",
        "/etc/host.conf",
        "/etc/gai.conf",
        "/etc/netsvc.conf",
        "/etc/svc.conf",
        "/etc/chromium/policies/*",
        "/etc/locale.alias",
        "/etc/gitconfig",
        "/etc/gitattributes",
        "/var/run/nscd/socket",
        "/dev/tty",
    };
    return matches_any(path, patterns, COUNT(patterns));
}

static bool is_inferred(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->grant_count; i++)
        if (strcmp(plan->grants[i].path, path) == 0)
            return true;
    return false;
}

static struct place place_in(const struct plan *plan, const struct mount *mount, struct place above)
{
    switch (mount->kind) {
    case MOUNT_READ:
        return (struct place){ is_inferred(plan, mount->path) ? ZONE_RUNTIME : ZONE_GRANT, true,
                               false };
    case MOUNT_WRITE:
        return (struct place){ strcmp(mount->path, SANDBOX_HOME) == 0 ? ZONE_PRIVATE : ZONE_GRANT,
                               true, true };
    case MOUNT_WORKSPACE:
        return (struct place){ ZONE_WORKSPACE, true, true };
    case MOUNT_SCRATCH:
    case MOUNT_DECOY:
        return (struct place){ ZONE_PRIVATE, true, true };
    case MOUNT_MASK:
    case MOUNT_OMIT:
        return (struct place){ ZONE_HIDDEN, false, false };
    case MOUNT_FREEZE:
        return (struct place){ above.zone, true, false };
    case MOUNT_PIN:
        return above;
    default:
        return (struct place){ ZONE_SYSTEM, true,
                               mount->kind == MOUNT_DEVICE || mount->kind == MOUNT_TERMINALS };
    }
}

static struct place look_up(const struct plan *plan, struct span path, int links_left);

static struct place follow(const struct plan *plan, const struct mount *link, struct span path,
                           int links_left)
{
    AUTO_FREE char *folder = path_parent(link->path);
    AUTO_FREE char *target = path_join(folder, link->source);
    AUTO(buffer_free) struct buffer joined = { 0 };
    AUTO(buffer_free) struct buffer tidy = { 0 };
    buffer_append_string(&joined, target);
    buffer_append(&joined, span_skip(path, strlen(link->path)));
    path_tidy(buffer_span(&joined), &tidy);
    return look_up(plan, buffer_span(&tidy), links_left - 1);
}

static struct place look_up(const struct plan *plan, struct span path, int links_left)
{
    static const struct place outside = { ZONE_OUTSIDE, false, false };

    /* Opening one of its own descriptors again gives the server nothing new. */
    if (span_matches(path, "/proc/self/fd/*") && !span_has(span_skip(path, 14), '/'))
        return (struct place){ ZONE_SYSTEM, true, true };

    struct place place = outside;
    for (size_t i = 0; i < plan->launch.mount_count; i++) {
        const struct mount *mount = &plan->launch.mounts[i];
        if (!path_within(path, mount->path))
            continue;
        if (mount->kind == MOUNT_LINK)
            return links_left > 0 ? follow(plan, mount, path, links_left) : outside;
        place = place_in(plan, mount, place);
    }
    /* A home under /tmp is not the sandbox's /tmp, whatever the path says. */
    if (place.zone == ZONE_PRIVATE && !path_within(path, PLACE_OWN) && strlen(plan->home) > 4
        && path_within(path, plan->home))
        return outside;
    return place;
}

struct place zone_of(const struct plan *plan, struct span path)
{
    struct place place = look_up(plan, path, LINKS_MAX);
    if (place.zone == ZONE_OUTSIDE && is_customary_probe(path))
        return (struct place){ ZONE_SYSTEM, true, false };
    return place;
}

/* Resolving a granted path looks at each folder on the way. */
static bool leads_to_mount(const struct plan *plan, struct span path)
{
    for (size_t i = 0; i < plan->launch.mount_count; i++) {
        struct span mounted = span_of(plan->launch.mounts[i].path);
        if (span_equals(span_head(mounted, path.size), path)
            && span_starts_with(span_skip(mounted, path.size), "/"))
            return true;
    }
    return false;
}

/* Where runtimes look for their own settings and modules. Opening one is still ruled on. */
static bool is_runtime_search(struct span path)
{
    static const char *const patterns[] = {
        "/selinux",       "/sys/fs/selinux",    "/etc/selinux/config",
        "*/pyvenv.cfg",   "*/lib/python3*.zip", "*/.local/lib/python3*/site-packages",
        "*/node_modules", "*/.node_modules",    "*/.node_libraries",
    };
    return matches_any(path, patterns, COUNT(patterns));
}

bool zone_probe_tells(const struct plan *plan, struct span path)
{
    enum zone zone = zone_of(plan, path).zone;
    if (zone == ZONE_HIDDEN)
        return true;
    bool is_telling = path_within(path, SANDBOX_HOME)
        ? span_contains(path, span_of("/."))
        : zone == ZONE_OUTSIDE && !leads_to_mount(plan, path);
    return is_telling && !is_runtime_search(path);
}

static bool read_endpoint(struct span text, struct in6_addr *address, uint16_t *port)
{
    const char *colon = memrchr(text.data, ':', text.size);
    struct span host = span_head(text, colon ? (size_t)(colon - text.data) : 0);
    int64_t number;
    if (!span_to_count(span_skip(text, host.size + 1), &number))
        return false;
    *port = (uint16_t)number;
    if (span_starts_with(host, "["))
        host = span_skip(span_head(host, host.size - 1), 1);
    return host_address_read(host, address);
}

/* The unspecified address leads to loopback too. A stand-in is the gateway's. */
static bool is_own_loopback(const struct in6_addr *address)
{
    return (address_is_loopback(address) && !address_within(address, span_of(ADDRESS_STAND_INS)))
        || IN6_IS_ADDR_UNSPECIFIED(address) || address_within(address, span_of("0.0.0.0/32"));
}

void zone_note_bind(struct listeners *listeners, struct span address)
{
    struct in6_addr ignored;
    uint16_t port;
    if (span_starts_with(address, "/") || span_starts_with(address, "@"))
        listeners->unix_socket = true;
    else if (read_endpoint(address, &ignored, &port))
        listeners->ports[port / 8] |= (uint8_t)(1U << port % 8);
    listeners->any_port = listeners->ports[0] & 1;
}

static bool leads_to(const struct host_rule *rule, const struct in6_addr *address)
{
    if (rule->kind == HOST_ADDRESS)
        return address_equals(&rule->address, address);
    return address_within(address, span_of(ADDRESS_STAND_INS))
        || (strcmp(rule->name, ADDRESS_LOCALHOST) == 0 && address_is_localhost(address));
}

static bool reaches_host(const struct plan *plan, const struct in6_addr *address, uint16_t port)
{
    for (size_t i = 0; i < plan->launch.hosts.count; i++) {
        struct host_rule rule;
        if (host_rule_parse(plan->launch.hosts.items[i], &rule) && (rule.port == port || port == 0)
            && leads_to(&rule, address))
            return true;
    }
    return false;
}

bool zone_may_connect(const struct plan *plan, const struct listeners *listeners,
                      struct span address)
{
    if (span_starts_with(address, "/"))
        return is_customary_probe(address)
            || (listeners->unix_socket && zone_of(plan, address).writable);
    if (span_starts_with(address, "@"))
        return listeners->unix_socket;

    /* Another family, or port 0, only asks the kernel about routes or undoes a connection. */
    struct in6_addr host;
    uint16_t port;
    if (!read_endpoint(address, &host, &port))
        return span_starts_with(address, "family ");
    struct endpoint bridge = bridge_endpoint();
    if (plan->launch.settings.bridge && endpoint_equals(&bridge, &(struct endpoint){ host, port }))
        return true;
    bool is_own = port == 0 || listeners->any_port || (listeners->ports[port / 8] >> port % 8 & 1);
    return span_is(address, RESOLVER) || (is_own && is_own_loopback(&host))
        || reaches_host(plan, &host, port);
}
