#include "supervisor/tracer/notice.h"

#include "common/clock.h"
#include "supervisor/tracer/tracee.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>

static pid_t thread_of(const struct capture *capture)
{
    return (pid_t)capture->facts.pid;
}

static void read_text(struct capture *capture, uint64_t address, struct buffer *out)
{
    if (address && !tracee_string(thread_of(capture), address, PATH_MAX, out)
        && out->size < PATH_MAX) {
        out->size = 0;
        capture->facts.memory_unread = true;
    }
}

static void read_folder(struct capture *capture, int fd, struct buffer *out)
{
    if (!tracee_path(thread_of(capture), fd, CAPTURE_FOLDER_MAX, out))
        capture->facts.folder_unread = true;
}

static void read_path(struct capture *capture, const struct seccomp_data *call,
                      struct path_argument argument, struct captured_path *path)
{
    if (argument.path)
        read_text(capture, call_argument(call, argument.path), &path->text);
    if (span_starts_with(buffer_span(&path->text), "/")
        || (path->text.size == 0 && capture->facts.row->effect == EFFECT_PROBE))
        return;
    read_folder(capture, argument.folder ? (int)call_argument(call, argument.folder) : AT_FDCWD,
                &path->folder);
}

static bool read_memory(struct capture *capture, uint64_t address, void *data, size_t size)
{
    bool done = tracee_read(thread_of(capture), address, data, size);
    capture->facts.memory_unread |= !done;
    return done;
}

static void read_address(struct capture *capture, uint64_t address, socklen_t size)
{
    char bytes[sizeof(struct sockaddr_storage)];
    struct span name = { bytes, size_min(size, sizeof(bytes)) };
    if (!address || size == 0 || !read_memory(capture, address, bytes, name.size))
        return;
    capture_add_address(capture, name);
    struct span path = socket_address_path(&capture->addresses[capture->address_count - 1]);
    if (path.size > 0 && !span_starts_with(path, "/") && capture->target.folder.size == 0)
        read_folder(capture, AT_FDCWD, &capture->target.folder);
}

static void read_messages(struct capture *capture, uint64_t address, size_t count)
{
    struct msghdr message;
    for (size_t i = 0; i < size_min(count, UIO_MAXIOV); i++) {
        if (!read_memory(capture, address + i * sizeof(struct mmsghdr), &message,
                         offsetof(struct msghdr, msg_iov)))
            return;
        read_address(capture, (uintptr_t)message.msg_name, message.msg_namelen);
    }
}

static void read_argv(struct capture *capture, uint64_t address)
{
    struct buffer *argv = &capture->source.text;
    capture->facts.argv_cut = !tracee_strings(thread_of(capture), address, CAPTURE_ARGV_MAX, argv);
    capture->facts.memory_unread |= capture->facts.argv_cut && argv->size < CAPTURE_ARGV_MAX;
}

static void read_arguments(struct capture *capture, const struct seccomp_data *call,
                           const struct judged_call *row)
{
    if (row->open_flags)
        capture->facts.open_flags = call_argument(call, row->open_flags);
    if (row->target.folder || row->target.path)
        read_path(capture, call, row->target, &capture->target);
    if (row->source.path)
        read_path(capture, call, row->source, &capture->source);
    if (row->link_text)
        read_text(capture, call_argument(call, row->link_text), &capture->source.text);
    if (row->argv)
        read_argv(capture, call_argument(call, row->argv));
    if (row->address)
        read_address(capture, call_argument(call, row->address),
                     (socklen_t)call_argument(call, row->address + 1));
    if (row->message)
        read_messages(capture, call_argument(call, row->message),
                      row->message_count ? (unsigned)call_argument(call, row->message_count) : 1);
}

void notice_capture(const struct seccomp_notif *notice, struct call_ruling ruling,
                    struct capture *capture)
{
    capture_reset(capture,
                  (struct call_facts){ ruling.row, clock_monotonic(), notice->pid,
                                       .refusal = ruling.refusal });
    if (ruling.row)
        read_arguments(capture, &notice->data, ruling.row);
    else
        call_name(&notice->data, &capture->name);
}
