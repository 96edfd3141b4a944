#include "supervisor/tracer/tracee.h"

#include "common/io.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* No read crosses a multiple of this, so none runs into a page that is not mapped. */
#define PIECE ((size_t)512)

#define PIDFD_OF_THREAD O_EXCL /* Linux 6.9. */

struct proc_path {
    char text[64];
};

static struct proc_path proc_path(pid_t thread, const char *entry)
{
    struct proc_path path;
    snprintf(path.text, sizeof(path.text), "/proc/%d/%s", (int)thread, entry);
    return path;
}

bool tracee_read(pid_t thread, uint64_t address, void *data, size_t size)
{
    struct iovec local = { data, size };
    struct iovec remote = { (void *)(uintptr_t)address,
                            size }; /* NOLINT(performance-no-int-to-ptr) */
    return size == 0 || process_vm_readv(thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool tracee_string(pid_t thread, uint64_t address, size_t limit, struct buffer *out)
{
    for (size_t done = 0; done < limit;) {
        size_t size = size_min(PIECE - (address + done) % PIECE, limit - done);
        char *room = buffer_reserve(out, size);
        if (!tracee_read(thread, address + done, room, size))
            return false;
        size_t text_size = strnlen(room, size);
        out->size += text_size;
        if (text_size < size)
            return true;
        done += size;
    }
    return false;
}

bool tracee_strings(pid_t thread, uint64_t address, size_t limit, struct buffer *out)
{
    for (uint64_t string; address && out->size < limit; address += sizeof(string)) {
        if (!tracee_read(thread, address, &string, sizeof(string)))
            return false;
        if (!string)
            return true;
        bool whole = tracee_string(thread, string, limit - out->size, out);
        buffer_append_byte(out, '\0');
        if (!whole)
            return false;
    }
    return !address;
}

static bool append_link(struct proc_path link, struct buffer *out)
{
    ssize_t size = readlink(link.text, buffer_reserve(out, PATH_MAX), PATH_MAX);
    if (size > 0)
        out->size += (size_t)size;
    return size > 0;
}

bool tracee_path(pid_t thread, int fd, struct buffer *out)
{
    if (fd == AT_FDCWD)
        return append_link(proc_path(thread, "cwd"), out);
    char entry[24];
    snprintf(entry, sizeof(entry), "fd/%d", fd);
    if (append_link(proc_path(thread, entry), out))
        return true;

    /* A process that is not dumpable closes its fd folder, but cannot refuse a copy. */
    AUTO_CLOSE int copy = errno == EACCES ? tracee_descriptor(thread, fd) : -1;
    snprintf(entry, sizeof(entry), "fd/%d", copy);
    return copy >= 0 && append_link(proc_path(getpid(), entry), out);
}

static pid_t process_of(pid_t thread)
{
    static const char label[] = "\nTgid:";

    AUTO(buffer_free) struct buffer status = { 0 };
    struct error ignored;
    const char *line = io_read_file(proc_path(thread, "status").text, MIB, &status, &ignored)
        ? strstr(buffer_string(&status), label)
        : NULL;
    return line ? (pid_t)strtol(line + strlen(label), NULL, 10) : thread;
}

int tracee_descriptor(pid_t thread, int fd)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, thread, PIDFD_OF_THREAD);
    if (process < 0 && errno == EINVAL)
        process = (int)syscall(SYS_pidfd_open, process_of(thread), 0);
    return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

int tracee_root(pid_t thread)
{
    return open(proc_path(thread, "root").text, O_PATH | O_CLOEXEC);
}
