#include "supervisor/tracer/decode.h"

#include "common/memory.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/un.h>

void capture_reset(struct capture *capture, struct call_facts facts)
{
    capture->facts = facts;
    capture->name.size = 0;
    capture->target.text.size = capture->target.folder.size = 0;
    capture->source.text.size = capture->source.folder.size = 0;
    capture->address_count = 0;
}

void capture_add_address(struct capture *capture, struct span bytes)
{
    struct socket_address *address = ARRAY_PUSH(capture->addresses, capture->address_count);
    bytes = span_head(bytes, sizeof(address->bytes));
    *address = (struct socket_address){ .size = (socklen_t)bytes.size };
    memcpy(&address->bytes, bytes.data, bytes.size);
}

void decode_climbed(struct span names, struct buffer *out)
{
    for (const char *slash; (slash = memrchr(names.data, '/', names.size));) {
        size_t before = (size_t)(slash - names.data);
        buffer_append(out, span_skip(names, before));
        names.size = before;
    }
}

/* A path whose start is unknown stays relative, and so is never taken as allowed. */
static void append_absolute(const struct buffer *folder, struct span path, struct buffer *out)
{
    if (!span_starts_with(path, "/") && folder->size > 0) {
        buffer_append(out, buffer_span(folder));
        if (path.size > 0)
            buffer_append_byte(out, '/');
    }
    buffer_append(out, path);
}

/* Text that could not be read is empty, which must not pass for the folder itself. */
static struct span decode_path(const struct capture *capture, const struct captured_path *path,
                               struct buffer *room)
{
    if (path->folder.size == 0 || (path->text.size == 0 && capture->facts.memory_unread))
        return buffer_span(&path->text);
    append_absolute(&path->folder, buffer_span(&path->text), room);
    return buffer_span(room);
}

static struct span unix_name(const struct socket_address *address)
{
    size_t offset = offsetof(struct sockaddr_un, sun_path);
    struct span all = { (const char *)&address->bytes, address->size };
    return span_skip(
        span_head(all, address->bytes.ss_family == AF_UNIX ? sizeof(struct sockaddr_un) : 0),
        offset);
}

struct span socket_address_path(const struct socket_address *address)
{
    struct span name = unix_name(address);
    return span_head(name, strnlen(name.data, name.size));
}

void decode_address(const struct capture *capture, const struct socket_address *address,
                    struct buffer *out)
{
    const struct sockaddr_in *v4 = (const void *)&address->bytes;
    const struct sockaddr_in6 *v6 = (const void *)&address->bytes;
    sa_family_t family = address->bytes.ss_family;
    char text[INET6_ADDRSTRLEN];

    /* UDP sends to an address without a family as if it were IPv4. */
    if (family == AF_UNSPEC && capture->facts.row->sends && address->size >= sizeof(*v4))
        family = AF_INET;

    if (family == AF_INET) {
        buffer_format(out, "%s:%u", inet_ntop(AF_INET, &v4->sin_addr, text, sizeof(text)),
                      ntohs(v4->sin_port));
    } else if (family == AF_INET6) {
        buffer_format(out, "[%s]:%u", inet_ntop(AF_INET6, &v6->sin6_addr, text, sizeof(text)),
                      ntohs(v6->sin6_port));
    } else if (socket_address_path(address).size > 0) {
        append_absolute(&capture->target.folder, socket_address_path(address), out);
    } else if (family == AF_UNIX) {
        buffer_append_byte(out, '@');
        buffer_append(out, span_skip(unix_name(address), 1));
    } else {
        buffer_format(out, "family %u", family);
    }
}

static bool is_unread(const struct call_facts *facts)
{
    return facts->memory_unread || facts->folder_unread;
}

static enum event_effect effect_of(const struct call_facts *facts)
{
    if (!facts->row || !call_is_traced(facts->row))
        return EFFECT_SYSCALL;
    return facts->open_flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? EFFECT_WRITE : facts->row->effect;
}

static void append_event(const struct capture *capture, struct span target, struct span detail,
                         struct buffer *events)
{
    const struct call_facts *facts = &capture->facts;
    struct event event = {
        .head = { .type = EVENT_SYSCALL, .at = facts->at },
        .name = facts->row ? span_of(facts->row->name) : buffer_span(&capture->name),
        .target = target,
        .detail = detail,
    };
    event.head.syscall.effect = effect_of(facts);
    event.head.syscall.pid = facts->pid;
    event.head.syscall.refusal = facts->refusal;
    event.head.syscall.truncated =
        facts->argv_cut || is_unread(facts) || capture->target.text.size >= PATH_MAX;
    event.head.syscall.returned = facts->returned;
    event.head.syscall.result = facts->result;
    event_append(events, &event);
}

/* A run of messages to one address makes one event. */
static void decode_addresses(const struct capture *capture, struct buffer *events)
{
    const struct call_facts *facts = &capture->facts;
    for (size_t i = 0; i < capture->address_count; i++) {
        const struct socket_address *address = &capture->addresses[i];
        if (i > 0 && address->size == address[-1].size
            && memcmp(&address->bytes, &address[-1].bytes, address->size) == 0)
            continue;
        AUTO(buffer_free) struct buffer target = { 0 };
        decode_address(capture, address, &target);
        append_event(capture, buffer_span(&target), span_of(""), events);
    }
    if (capture->address_count == 0 && (!facts->row->sends || is_unread(facts)))
        append_event(capture, span_of(""), span_of(""), events);
}

/* A look at a descriptor that is already open finds nothing new, and a pipe is in no folder. */
static bool names_no_path(const struct capture *capture)
{
    const struct call_facts *facts = &capture->facts;
    return capture->target.text.size == 0 && !facts->refusal && !is_unread(facts)
        && (facts->row->effect == EFFECT_PROBE || capture->target.folder.size == 0);
}

static void decode_paths(const struct capture *capture, struct buffer *events)
{
    if (names_no_path(capture))
        return;
    AUTO(buffer_free) struct buffer target = { 0 };
    AUTO(buffer_free) struct buffer source = { 0 };
    append_event(capture, decode_path(capture, &capture->target, &target),
                 decode_path(capture, &capture->source, &source), events);
}

void decode_call(const struct capture *capture, struct buffer *events)
{
    const struct call_facts *facts = &capture->facts;
    if (!facts->row)
        append_event(capture, buffer_span(&capture->name), span_of(""), events);
    else if (!call_is_traced(facts->row))
        append_event(capture, span_of(facts->row->name), span_of(""), events);
    else if (call_has_address(facts->row))
        decode_addresses(capture, events);
    else
        decode_paths(capture, events);

    /* The kernel can read memory that a tracer cannot, so the call may well have worked. */
    bool did_nothing = facts->refusal || (facts->returned && facts->result == -EFAULT);
    if (is_unread(facts) && !did_nothing)
        decode_gap("unreadable", 1, events);
}

void decode_gap(const char *reason, uint64_t lost, struct buffer *events)
{
    event_append(events,
                 &(struct event){ .head = { .type = EVENT_GAP, .gap = { (int64_t)lost } },
                                  .name = span_of(reason) });
}
