#include "replay/report/sink.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define DRAIN_BYTES (256 * KIB)

static bool refuse(const struct sink *sink, struct error *err)
{
    error_store_errno(err, "cannot write %s", sink->path ? sink->path : "the report");
    return error_advise(err, "Name a file in a folder that you can write to, with -o FILE.");
}

bool sink_open(struct sink *sink, const char *path, struct error *err)
{
    *sink = (struct sink){ .fd = -1 };
    if (!path)
        return true;
    struct stat old;
    char *real = disk_real_path(path);
    sink->path = real ? real : string_copy(path);
    /* A pipe or a device must not be replaced. */
    if (disk_stat(path, &old) && (!S_ISREG(old.st_mode) || !real)) {
        sink->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        sink->draft = string_format("%s.XXXXXX", sink->path);
        sink->fd = mkostemp(sink->draft, O_CLOEXEC);
    }
    if (sink->fd >= 0)
        return true;
    refuse(sink, err);
    string_replace(&sink->draft, NULL);
    return false;
}

static void write_out(struct sink *sink)
{
    struct span text = buffer_span(&sink->text);
    int fd = sink->path ? sink->fd : STDOUT_FILENO;
    if (!sink->failure && !io_write_all(fd, text.data, text.size))
        sink->failure = errno;
    sink->text.size = 0;
}

void sink_drain(struct sink *sink)
{
    if (sink->text.size >= DRAIN_BYTES)
        write_out(sink);
}

bool sink_finish(struct sink *sink, struct error *err)
{
    write_out(sink);
    errno = sink->failure;
    if (sink->failure || (sink->draft && (fsync(sink->fd) < 0 || rename(sink->draft, sink->path))))
        return refuse(sink, err);
    string_replace(&sink->draft, NULL);
    return true;
}

void sink_free(struct sink *sink)
{
    if (sink->draft)
        unlink(sink->draft);
    close_fd(&sink->fd);
    free(sink->draft);
    free(sink->path);
    buffer_free(&sink->text);
}
