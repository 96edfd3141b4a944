#include "supervisor/tracer/decode.h"

#include "supervisor/tracer/tracee.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/un.h>

#define ARGV_MAX (128 * KIB)

/* A path whose start cannot be found stays relative, and so is never taken as allowed. */
static void append_absolute(pid_t thread, int folder, struct span path, struct buffer *out)
{
    if (!span_starts_with(path, "/") && tracee_path(thread, folder, out) && path.size > 0)
        buffer_append_byte(out, '/');
    buffer_append(out, path);
}

static void decode_path(const struct seccomp_notif *notice, struct path_argument argument,
                        struct buffer *out)
{
    pid_t thread = (pid_t)notice->pid;
    uint64_t address = argument.path ? call_argument(&notice->data, argument.path) : 0;
    if (address
        && (!tracee_string(thread, address, PATH_MAX, out)
            || span_starts_with(buffer_span(out), "/")))
        return;
    AUTO(buffer_free) struct buffer relative = *out;
    *out = (struct buffer){ 0 };
    int folder = argument.folder ? (int)call_argument(&notice->data, argument.folder) : AT_FDCWD;
    append_absolute(thread, folder, buffer_span(&relative), out);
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

static void append_address(pid_t thread, const struct socket_address *address, struct buffer *out)
{
    const struct sockaddr_in *v4 = (const void *)&address->bytes;
    const struct sockaddr_in6 *v6 = (const void *)&address->bytes;
    char text[INET6_ADDRSTRLEN];

    if (address->bytes.ss_family == AF_INET) {
        buffer_format(out, "%s:%u", inet_ntop(AF_INET, &v4->sin_addr, text, sizeof(text)),
                      ntohs(v4->sin_port));
    } else if (address->bytes.ss_family == AF_INET6) {
        buffer_format(out, "[%s]:%u", inet_ntop(AF_INET6, &v6->sin6_addr, text, sizeof(text)),
                      ntohs(v6->sin6_port));
    } else if (socket_address_path(address).size > 0) {
        append_absolute(thread, AT_FDCWD, socket_address_path(address), out);
    } else if (address->bytes.ss_family == AF_UNIX) {
        buffer_append_byte(out, '@');
        buffer_append(out, span_skip(unix_name(address), 1));
    } else if (address->size > 0) {
        buffer_format(out, "family %u", address->bytes.ss_family);
    }
}

static void decode_address(const struct seccomp_notif *notice, unsigned char position,
                           struct decoded *decoded)
{
    struct socket_address *address = &decoded->address;
    *address = (struct socket_address){ .size = (socklen_t)notice->data.args[position] };
    if (address->size > sizeof(address->bytes)
        || !tracee_read((pid_t)notice->pid, call_argument(&notice->data, position), &address->bytes,
                        address->size))
        *address = (struct socket_address){ 0 };
    append_address((pid_t)notice->pid, address, &decoded->target);
}

static void decode_arguments(const struct seccomp_notif *notice, const struct judged_call *row,
                             struct decoded *decoded)
{
    pid_t thread = (pid_t)notice->pid;
    const struct seccomp_data *call = &notice->data;
    struct event_head *head = &decoded->event.head;

    head->syscall.effect = row->effect;
    if (row->open_flags && (call_argument(call, row->open_flags) & (O_ACCMODE | O_CREAT | O_TRUNC)))
        head->syscall.effect = EFFECT_WRITE;
    if (row->address)
        decode_address(notice, row->address, decoded);
    else
        decode_path(notice, row->target, &decoded->target);
    if (row->source.path)
        decode_path(notice, row->source, &decoded->detail);
    if (row->link_text)
        tracee_string(thread, call_argument(call, row->link_text), PATH_MAX, &decoded->detail);
    if (row->argv)
        head->syscall.truncated =
            !tracee_strings(thread, call_argument(call, row->argv), ARGV_MAX, &decoded->detail);
}

void decode_call(const struct seccomp_notif *notice, struct call_ruling ruling,
                 struct decoded *decoded)
{
    decoded->name.size = decoded->target.size = decoded->detail.size = 0;
    decoded->event.head = (struct event_head){
        .type = EVENT_SYSCALL,
        .syscall = { .effect = EFFECT_SYSCALL, .pid = notice->pid, .refusal = ruling.refusal },
    };
    if (ruling.row)
        buffer_append_string(&decoded->name, ruling.row->name);
    else
        call_name(&notice->data, &decoded->name);

    if (ruling.row && call_is_traced(ruling.row))
        decode_arguments(notice, ruling.row, decoded);
    else
        buffer_append(&decoded->target, buffer_span(&decoded->name));

    decoded->event.name = buffer_span(&decoded->name);
    decoded->event.target = buffer_span(&decoded->target);
    decoded->event.detail = buffer_span(&decoded->detail);
}
