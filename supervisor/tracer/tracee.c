#include "supervisor/tracer/tracee.h"

#include "common/io.h"
#include "supervisor/tracer/decode.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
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
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    struct iovec remote = { (void *)(uintptr_t)address, size };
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

static struct proc_path descriptor_link(pid_t thread, int fd)
{
    char entry[24];
    snprintf(entry, sizeof(entry), "fd/%d", fd);
    return proc_path(thread, fd == AT_FDCWD ? "cwd" : entry);
}

/* A link such as pipe:[7] adds nothing. */
static bool append_link(struct proc_path link, struct buffer *out)
{
    char *room = buffer_reserve(out, PATH_MAX);
    ssize_t size = readlink(link.text, room, PATH_MAX);
    if (size >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    if (size > 0 && room[0] == '/')
        out->size += (size_t)size;
    return size > 0;
}

/* Each entry is asked, because an overlay may list other inode numbers than it gives to stat. */
static bool append_name_in(int parent, const struct stat *child, struct buffer *out)
{
    _Alignas(struct dirent64) char entries[8 * KIB];
    for (ssize_t size; (size = getdents64(parent, entries, sizeof(entries))) > 0;) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            offset += entry->d_reclen;
            struct stat status;
            if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
                && fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0
                && status.st_dev == child->st_dev && status.st_ino == child->st_ino) {
                buffer_append_byte(out, '/');
                buffer_append_string(out, entry->d_name);
                return true;
            }
        }
    }
    return false;
}

/* The kernel names nothing longer than PATH_MAX, so this climbs to a folder that it does name. */
static bool append_deep(struct proc_path link, size_t limit, struct buffer *out)
{
    AUTO_CLOSE int folder = open(link.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO(buffer_free) struct buffer climbed = { 0 };
    size_t start = out->size;
    do {
        struct stat status;
        AUTO_CLOSE int child = take_fd(&folder);
        folder = openat(child, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0 || climbed.size > limit || fstat(child, &status) < 0
            || !append_name_in(folder, &status, &climbed))
            return false;
    } while (!append_link(descriptor_link(getpid(), folder), out));

    if (out->size - start + climbed.size > limit) {
        out->size = start;
        return false;
    }
    decode_climbed(buffer_span(&climbed), out);
    return true;
}

bool tracee_path(pid_t thread, int fd, size_t limit, struct buffer *out)
{
    struct proc_path link = descriptor_link(thread, fd);
    if (append_link(link, out))
        return true;

    /* A process that is not dumpable closes its fd folder, but cannot refuse a copy. */
    AUTO_CLOSE int copy = errno == EACCES && fd != AT_FDCWD ? tracee_descriptor(thread, fd) : -1;
    if (copy >= 0) {
        link = descriptor_link(getpid(), copy);
        if (append_link(link, out))
            return true;
    }
    return errno == ENAMETOOLONG ? append_deep(link, limit, out)
                                 : errno == ENOENT || errno == EBADF;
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

int tracee_pid_namespace(pid_t thread)
{
    return open(proc_path(thread, "ns/pid").text, O_RDONLY | O_CLOEXEC);
}
