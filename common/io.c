#include "common/io.h"

#include "common/disk.h"
#include "common/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

bool io_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool io_read_all(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));
        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

ssize_t io_read_some(int fd, struct buffer *into, size_t size)
{
    char *room = buffer_reserve(into, size);
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, room, size));
    if (count > 0)
        into->size += (size_t)count;
    return count;
}

bool io_read_rest(int fd, size_t limit, struct buffer *into)
{
    for (size_t start = into->size; into->size - start <= limit;) {
        ssize_t count = io_read_some(fd, into, 32 * KIB);
        if (count <= 0)
            return count == 0;
    }
    errno = EFBIG;
    return false;
}

bool io_refuse_size(const char *path, size_t limit, struct error *err)
{
    errno = EFBIG;
    error_store_errno(err, "cannot read %s, which may have at most %zu bytes", path, limit);
    return error_advise(err, "If it is the right file, make a smaller one. No flag raises this.");
}

bool io_read_file(const char *path, size_t limit, struct buffer *into, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
        && (size_t)status.st_size > limit)
        errno = EFBIG;
    else if (fd >= 0 && io_read_rest(fd, limit, into))
        return true;
    return errno == EFBIG ? io_refuse_size(path, limit, err)
                          : error_errno(err, "cannot read %s", path);
}

bool io_write_setting(const char *path, const char *text, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || !io_write_all(fd, text, strlen(text)))
        return error_errno(err, "cannot write %s", path);
    return true;
}

bool io_replace_file(const char *path, struct span content, struct error *err)
{
    AUTO_FREE char *real = disk_real_path(path);
    AUTO_FREE char *draft = string_format("%s.XXXXXX", real ? real : path);
    struct stat old = { .st_uid = (uid_t)-1, .st_gid = (gid_t)-1 };
    mode_t mask = umask(0);
    umask(mask);
    if (!real || !disk_stat(real, &old))
        old.st_mode = 0666 & ~mask;
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd >= 0 && (fchown(fd, old.st_uid, old.st_gid) == 0 || errno == EPERM)
        && fchmod(fd, old.st_mode & 0777) == 0 && io_write_all(fd, content.data, content.size)
        && fsync(fd) == 0 && rename(draft, real ? real : path) == 0)
        return true;
    error_store_errno(err, "cannot write %s", path);
    if (fd >= 0)
        unlink(draft);
    return false;
}

bool io_make_folders(const char *path, struct error *err)
{
    AUTO_FREE char *partial = string_format("%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0700) < 0 && errno != EEXIST)
            return error_errno(err, "cannot make the folder %s", partial);
        *slash = '/';
    }
    return true;
}

void io_secure_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            abort();
}
